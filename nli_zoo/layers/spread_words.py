"""A vector for each distinct word in, a vector for each word out."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from nli_zoo.layers.routing import gather_rows


@keras.saving.register_keras_serializable(package="nli_zoo")
class SpreadWords(keras.layers.Layer):
    """Undoes `DistinctWords`, once the work that depends on the word alone is done.

    Call arguments:
        inputs: `[rows, table]`: ragged `int[batch, (words)]` and
            `float[distinct, width]`.

    Returns:
        `table[rows]`, which is ragged `float[batch, (words), width]`.

    Example:
        >>> rows, table = tf.ragged.constant([[0, 1], [1]]), tf.constant([[5.], [6.]])
        >>> SpreadWords()([rows, table]).to_list()
        [[[5.0], [6.0]], [[6.0]]]
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # Shapes depend on the data.

    def call(self, inputs: Sequence[Any]) -> tf.RaggedTensor:
        rows, table = inputs
        return rows.with_values(gather_rows(table, rows.values))

    def compute_output_spec(self, inputs: Sequence[Any]) -> keras.KerasTensor:
        rows, table = inputs
        shape = (*rows.shape, table.shape[-1])
        return keras.KerasTensor(shape, self.compute_dtype, ragged=True)
