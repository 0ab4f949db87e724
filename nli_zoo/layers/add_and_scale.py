"""Vectors for each word in, their sum at a fixed length out."""

from typing import Any

import keras
import tensorflow as tf

from nli_zoo.layers.layout import Batch, first_mask, like


@keras.saving.register_keras_serializable(package="nli_zoo")
class AddAndScale(keras.layers.Layer):
    """A residual connection: adds its inputs, and scales each vector of the sum.

    Args:
        scale: The root mean square of each output vector.

    Call arguments:
        inputs: A list of `float[..., width]`, dense or ragged.

    Example:
        >>> AddAndScale(2.0)([tf.ones((1, 2)), tf.ones((1, 2))]).numpy().round(3)
        array([[2., 2.]], dtype=float32)
    """

    def __init__(self, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale = scale
        self.supports_masking = True

    def call(self, inputs: list[Batch]) -> Batch:
        return tf.ragged.map_flat_values(self._add, *inputs)

    def _add(self, *parts: tf.Tensor) -> tf.Tensor:
        # TensorFlow's own gradient would take twice as many passes over the words.
        @tf.custom_gradient
        def scaled(total: tf.Tensor) -> Any:
            width = total.shape[-1]
            squares = tf.reduce_sum(total * total, -1, keepdims=True)
            factor = self.scale * tf.math.rsqrt(squares / width + 1e-5)
            outputs = total * factor

            def gradient(upstream: tf.Tensor) -> tf.Tensor:
                along = tf.reduce_sum(upstream * outputs, -1, keepdims=True)
                return (upstream - outputs * (along / width / self.scale**2)) * factor

            return outputs, gradient

        return scaled(tf.add_n(parts))

    def compute_mask(self, inputs: list[Batch], mask: Any = None) -> Any:
        return first_mask(mask)

    def compute_output_spec(self, inputs: list[Any]) -> keras.KerasTensor:
        return like(inputs[0], inputs[0].shape[-1], self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}
