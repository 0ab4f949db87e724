"""The paper's model written twice more, the usual ways, to time `nli_zoo` against.

Both start from the weights of an `nli_zoo` model. Both are spared the input pipeline:
they take batches that were flattened beforehand.
"""

from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
import torch
from torch_geometric.nn import RGCNConv, global_max_pool

from nli_zoo.data.pairs import SIDES

DROPOUT = 0.2


class FlatBatch(NamedTuple):
    """The premises and then the hypotheses of a batch, as one graph."""

    tokens: Any
    sentences: Any
    children: Any
    parents: Any
    relations: Any
    labels: Any

    @classmethod
    def of(cls, inputs: dict[str, tf.Tensor], labels: tf.Tensor) -> "FlatBatch":
        """Flattens one of a model's padded batches into NumPy arrays."""
        real = {side: inputs[f"{side}_tokens"].numpy() > 0 for side in SIDES}
        tokens, heads, relations = (
            np.concatenate(
                [inputs[f"{side}_{name}"].numpy()[real[side]] for side in SIDES]
            )
            for name in ("tokens", "heads", "relations")
        )
        lengths = np.concatenate([real[side].sum(axis=1) for side in SIDES])
        sentences = np.repeat(np.arange(len(lengths)), lengths)
        children = np.flatnonzero(heads >= 0)
        parents = (heads + (np.cumsum(lengths) - lengths)[sentences])[children]
        fields = tokens, sentences, children, parents, relations[children], labels
        return cls(*(np.asarray(field, np.int64) for field in fields))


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
        messages = tf.concat(list(map(tf.matmul, groups, tf.unstack(kernels))), 0)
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


class Geometric:
    """PyTorch Geometric's `RGCNConv`, as pip installs it, and PyTorch's Adam."""

    convert = staticmethod(torch.tensor)

    def __init__(self, weights: list[np.ndarray]) -> None:
        table, parent, kernels, bias, *dense = (
            torch.nn.Parameter(torch.tensor(each)) for each in weights
        )
        self.table, self.dense = table, dense
        self.convolution = RGCNConv(*parent.shape, len(kernels), aggr="add")
        self.convolution.root = parent
        self.convolution.weight = kernels
        self.convolution.bias = bias
        self.optimizer = torch.optim.Adam(
            [table, *self.convolution.parameters(), *dense]
        )

    def _logits(self, batch: FlatBatch, dropout: float) -> torch.Tensor:
        hidden, hidden_bias, output, output_bias = self.dense
        words = torch.nn.functional.embedding(batch.tokens, self.table)
        edges = torch.stack([batch.children, batch.parents])
        features = self.convolution(words, edges, batch.relations).relu()
        pooled = global_max_pool(features, batch.sentences)
        first, second = (pooled @ hidden + hidden_bias).tanh().chunk(2)
        match = torch.cat([first, second, first - second, first * second], 1)
        return torch.nn.functional.dropout(match, dropout) @ output + output_bias

    def train(self, batch: FlatBatch) -> None:
        self.optimizer.zero_grad()
        logits = self._logits(batch, DROPOUT)
        torch.nn.functional.cross_entropy(logits, batch.labels).backward()
        self.optimizer.step()

    def predict(self, batch: FlatBatch) -> torch.Tensor:
        with torch.inference_mode():
            return self._logits(batch, 0.0).softmax(1)
