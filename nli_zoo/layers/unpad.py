"""Padded tensors in, ragged tensors out."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from nli_zoo.layers.layout import Layout


@keras.saving.register_keras_serializable(package="nli_zoo")
class Unpad(keras.layers.Layer):
    """Drops padding at a model's edge, so that it costs nothing further in.

    Call arguments:
        inputs: A list of `[batch, words, ...]`. The first holds word ids, and the
            places where it is 0 are padding in all of them.

    Returns:
        A list of `[batch, (words), ...]`.

    Example:
        >>> ids, heads = Unpad()([tf.constant([[4, 9, 0]]), tf.constant([[1, -1, 0]])])
        >>> heads.to_list()
        [[1, -1]]
    """

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # Shapes depend on the data.

    def call(self, inputs: Sequence[tf.Tensor]) -> list[tf.RaggedTensor]:
        layout = Layout(inputs[0], inputs[0] != 0)
        return [layout.rows.with_values(layout.flatten(each)) for each in inputs]

    def compute_output_spec(
        self, inputs: Sequence[keras.KerasTensor]
    ) -> list[keras.KerasTensor]:
        return [
            keras.KerasTensor(
                (each.shape[0], None, *each.shape[2:]), each.dtype, ragged=True
            )
            for each in inputs
        ]
