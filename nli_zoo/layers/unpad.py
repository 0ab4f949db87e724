"""Padded tensors in, ragged or masked tensors out."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.backend import tf
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
)
from nli_zoo.layers.modes import (
    needs_fixed_shapes,
)


@keras.saving.register_keras_serializable(package="nli_zoo")
class Unpad(SentenceLayer):
    """Drops padding at a model's edge, so that it costs nothing further in.

    Where shapes have to be fixed (under XLA, on a TPU or on JAX) it masks the padding
    instead. This package's layers take either, so one model serves both.

    Call arguments:
        inputs: A list of `[batch, words, ...]`. The first holds word ids, and the
            places where it is 0 are padding in all of them.

    Returns:
        A list of `[batch, words, ...]`, ragged or masked.

    Example:
        >>> import tensorflow as tf
        >>> ids, heads = Unpad()([tf.constant([[4, 9, 0]]), tf.constant([[1, -1, 0]])])
        >>> heads.to_list()
        [[1, -1]]
    """

    def call(self, inputs: Sequence[Tensor]) -> list[Batch]:
        if needs_fixed_shapes():
            # New tensors, since a mask is set on the very object that is returned.
            return [each + 0 for each in inputs]
        real = inputs[0] != 0
        places, lengths = tf.where(real), tf.reduce_sum(tf.cast(real, tf.int32), axis=1)
        splits = tf.concat([[0], tf.cumsum(lengths)], axis=0)
        rows = tf.RaggedTensor.from_row_splits(places, splits, validate=False)
        return [rows.with_values(tf.gather_nd(each, places)) for each in inputs]

    def compute_mask(self, inputs: Sequence[Tensor], mask: Any = None) -> Any:
        if needs_fixed_shapes():
            return [ops.not_equal(inputs[0], 0)] * len(inputs)
        return None

    def compute_output_spec(
        self, inputs: Sequence[keras.KerasTensor]
    ) -> list[keras.KerasTensor]:
        return [
            keras.KerasTensor((each.shape[0], None, *each.shape[2:]), each.dtype)
            for each in inputs
        ]
