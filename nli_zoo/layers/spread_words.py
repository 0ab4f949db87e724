"""A vector for each distinct word in, a vector for each word out."""

from collections.abc import Sequence
from typing import Any

import keras

from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    is_ragged,
)
from nli_zoo.layers.routing import gather_rows, take


@keras.saving.register_keras_serializable(package="nli_zoo")
class SpreadWords(SentenceLayer):
    """Undoes `DistinctWords`, once the work that depends on the word alone is done.

    Call arguments:
        inputs: `[rows, table]`: `int[batch, words]`, ragged or padded, and
            `float[distinct, width]`.

    Returns:
        `table[rows]`, which is `float[batch, words, width]`.

    Example:
        >>> import tensorflow as tf
        >>> rows, table = tf.ragged.constant([[0, 1], [1]]), tf.constant([[5.], [6.]])
        >>> SpreadWords()([rows, table]).to_list()
        [[[5.0], [6.0]], [[6.0]]]
    """

    def call(self, inputs: Sequence[Any]) -> Batch:
        rows, table = inputs
        if is_ragged(rows):
            return rows.with_values(gather_rows(table, rows.values))
        return take(table, rows)

    def compute_output_spec(self, inputs: Sequence[Any]) -> keras.KerasTensor:
        rows, table = inputs
        shape = (*rows.shape, table.shape[-1])
        return keras.KerasTensor(shape, self.compute_dtype, ragged=rows.ragged)
