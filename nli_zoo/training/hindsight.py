"""Softens each training label with what the model made of that pair in past epochs."""

import dataclasses

import keras
import numpy as np

from nli_zoo.backend import tf
from nli_zoo.data import EncodedPairs

_FADE = 0.6  # An epoch's answer counts for this much of the next one's.
_MOST_PAIRS = 2**24  # In float32, a greater number would be rounded.


class Hindsight:
    """Temporal ensembling (Laine and Aila, 2017), at no cost of another pass.

    A training label carries its pair's number in one more column, by which the loss
    files the answer that it is given. Make this in the model's strategy's scope.

    Attributes:
        past: `float[pairs, labels]`: each pair's answers so far, faded and summed.
    """

    def __init__(self, pairs: EncodedPairs, num_labels: int) -> None:
        if len(pairs) > _MOST_PAIRS:
            raise ValueError(
                f"`hindsight` takes at most {_MOST_PAIRS:,} pairs, not {len(pairs):,}. "
                "Set it to 0."
            )
        self._pairs, self._num_labels = pairs, num_labels
        self.past = np.zeros((len(pairs), num_labels), np.float32)
        # Row 0 takes the fillers. Each replica has its own copy, and a read adds them.
        self._answers = tf.Variable(
            tf.zeros((len(pairs) + 1, num_labels)),
            trainable=False,
            synchronization=tf.VariableSynchronization.ON_READ,
            aggregation=tf.VariableAggregation.SUM,
        )

    def lessons(self, share: float) -> EncodedPairs:
        """Returns the pairs, with that share of each label given over to the past."""
        given = self._pairs.distributions(self._num_labels)
        total = self.past.sum(axis=1, keepdims=True)
        answers = np.divide(self.past, total, out=given.astype("f4"), where=total > 0)
        numbers = np.arange(len(given)) + 1
        labels = np.column_stack([given + share * (answers - given), numbers])
        return dataclasses.replace(self._pairs, labels=labels.astype(np.float32))

    def end_epoch(self) -> None:
        """Moves this epoch's answers into the past. Every worker calls this."""
        self.past[:] = _FADE * self.past + self._answers.numpy()[1:]
        self._answers.assign(tf.zeros(self._answers.shape))

    def loss(self, labels: tf.Tensor, answers: tf.Tensor) -> tf.Tensor:
        """Cross-entropy. It keeps the answers whose labels are numbered."""
        # Under a strategy, Keras first traces the loss outside any replica.
        in_replica = not tf.distribute.in_cross_replica_context()
        if in_replica and labels.shape[-1] > self._num_labels:
            tf.raw_ops.ResourceScatterAdd(
                resource=self._answers.handle,
                indices=tf.cast(labels[:, -1], tf.int32),
                updates=tf.stop_gradient(answers),
            )
        targets = labels[:, : self._num_labels]
        return keras.losses.categorical_crossentropy(targets, answers)

    def accuracy(self, labels: tf.Tensor, answers: tf.Tensor) -> tf.Tensor:
        """Keras's own, on labels that may be numbered."""
        targets = labels[:, : self._num_labels]
        return keras.metrics.categorical_accuracy(targets, answers)
