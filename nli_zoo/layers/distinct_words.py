"""A batch of word ids in, its distinct ids and where each word finds its own out."""

from typing import Any

import keras
from keras import ops

from nli_zoo.backend import tf
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
    is_ragged,
)


@keras.saving.register_keras_serializable(package="nli_zoo")
class DistinctWords(SentenceLayer):
    """Lets work that depends on the word alone be done once for each distinct word.

    A large batch holds each word about six times. Embed the distinct ids, and give
    `TreeConv` the result as its table.

    Call arguments:
        inputs: `int[batch, words]`. If it is padded, shapes may not depend on the data,
            and so every word counts as distinct.

    Returns:
        `ids`, which is `int[distinct]`, and `rows`, such that `ids[rows] == inputs`.

    Example:
        >>> import tensorflow as tf
        >>> ids, rows = DistinctWords()(tf.ragged.constant([[7, 9, 7], [9]]))
        >>> ids.numpy().tolist(), rows.to_list()
        ([7, 9], [[0, 1, 0], [1]])
    """

    def call(self, inputs: Batch) -> tuple[Tensor, Batch]:
        if is_ragged(inputs):
            ids, rows = tf.unique(inputs.values)
            return ids, inputs.with_values(rows)
        ids = ops.reshape(inputs, (-1,))
        rows = ops.arange(ops.shape(ids)[0], dtype="int32")
        return ids, ops.reshape(rows, ops.shape(inputs))

    def compute_mask(self, inputs: Batch, mask: Any = None) -> Any:
        return [None, mask]

    def compute_output_spec(
        self, inputs: keras.KerasTensor
    ) -> tuple[keras.KerasTensor, ...]:
        return (
            keras.KerasTensor((None,), inputs.dtype),
            keras.KerasTensor(inputs.shape, "int32", ragged=inputs.ragged),
        )
