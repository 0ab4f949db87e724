"""A batch of word ids in, its distinct ids and where each word finds its own out."""

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="nli_zoo")
class DistinctWords(keras.layers.Layer):
    """Lets work that depends on the word alone be done once for each distinct word.

    A large batch holds each word about six times. Embed the distinct ids, and give
    `TreeConv` the result as its table.

    Call arguments:
        inputs: Ragged `int[batch, (words)]`.

    Returns:
        `ids`, which is `int[distinct]`, and `rows`, such that `ids[rows] == inputs`.

    Example:
        >>> ids, rows = DistinctWords()(tf.ragged.constant([[7, 9, 7], [9]]))
        >>> ids.numpy().tolist(), rows.to_list()
        ([7, 9], [[0, 1, 0], [1]])
    """

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # Shapes depend on the data.

    def call(self, inputs: tf.RaggedTensor) -> tuple[tf.Tensor, tf.RaggedTensor]:
        ids, rows = tf.unique(inputs.values)
        return ids, inputs.with_values(rows)

    def compute_output_spec(
        self, inputs: keras.KerasTensor
    ) -> tuple[keras.KerasTensor, ...]:
        return (
            keras.KerasTensor((None,), inputs.dtype),
            keras.KerasTensor(inputs.shape, "int32", ragged=True),
        )
