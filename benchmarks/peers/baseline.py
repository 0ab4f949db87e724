"""TBCNN-pair, written the usual way in TensorFlow."""

import keras
import numpy as np
import tensorflow as tf

from peers.flat_batch import DROPOUT, FlatBatch


class Baseline:
    """TensorFlow: one matmul for each relation, a segment sum, and Keras's Adam."""

    convert = staticmethod(tf.constant)

    def __init__(self, weights: list[np.ndarray]) -> None:
        self.weights = [keras.Variable(each) for each in weights]
        self.optimizer = keras.optimizers.Adam()
        self.optimizer.build(self.weights)
        signature = [FlatBatch(*[tf.TensorSpec([None], tf.int64)] * 6)]
        self.train = tf.function(self._train, input_signature=signature)
        self.predict = tf.function(
            lambda batch: tf.nn.softmax(self._logits(batch, 0.0)),
            input_signature=signature,
        )

    def _logits(self, batch: FlatBatch, dropout: float) -> tf.Tensor:
        table, parent, kernels, bias, hidden, hidden_bias, output, output_bias = (
            weight.value for weight in self.weights
        )
        words = tf.gather(table, batch.tokens)
        relations = tf.cast(batch.relations, tf.int32)
        groups = tf.dynamic_partition(
            tf.gather(words, batch.children), relations, kernels.shape[0]
        )
        parents = tf.dynamic_partition(batch.parents, relations, kernels.shape[0])
        operands = zip(groups, tf.unstack(kernels), strict=True)
        messages = tf.concat([tf.matmul(*each) for each in operands], 0)
        sums = tf.math.unsorted_segment_sum(
            messages, tf.concat(parents, 0), tf.shape(words)[0]
        )
        pooled = tf.math.segment_max(
            tf.nn.relu(words @ parent + sums + bias), batch.sentences
        )
        first, second = tf.split(tf.tanh(pooled @ hidden + hidden_bias), 2)
        match = tf.concat([first, second, first - second, first * second], 1)
        return tf.nn.dropout(match, dropout) @ output + output_bias

    def _train(self, batch: FlatBatch) -> None:
        with tf.GradientTape() as tape:
            logits = self._logits(batch, DROPOUT)
            loss = tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits(batch.labels, logits)
            )
        self.optimizer.apply(tape.gradient(loss, self.weights), self.weights)
