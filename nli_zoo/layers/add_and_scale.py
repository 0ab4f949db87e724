"""Vectors for each word in, their sum at a fixed length out."""

from typing import Any

import keras
from keras import ops

from nli_zoo.backend import tf
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
    like,
    map_words,
)
from nli_zoo.layers.functions import widened
from nli_zoo.layers.modes import (
    wants_own_gradients,
)


@keras.saving.register_keras_serializable(package="nli_zoo")
class AddAndScale(SentenceLayer):
    """A residual connection: adds its inputs, and scales each vector of the sum.

    Args:
        scale: The root mean square of each output vector.

    Call arguments:
        inputs: A list of `float[..., width]`, dense or ragged.

    Example:
        >>> import tensorflow as tf
        >>> AddAndScale(2.0)([tf.ones((1, 2)), tf.ones((1, 2))]).numpy().round(3)
        array([[2., 2.]], dtype=float32)
    """

    def __init__(self, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale = scale

    def call(self, inputs: list[Batch]) -> Batch:
        return map_words(self._add, *inputs)

    def _add(self, *parts: Tensor) -> Tensor:
        def scaled(total: Tensor) -> Any:
            width = total.shape[-1]
            squares = ops.sum(total * total, -1, keepdims=True)
            factor = self.scale * ops.rsqrt(squares / width + 1e-5)
            outputs = total * factor

            # TensorFlow's own gradient would take twice as many passes over the words.
            def gradient(upstream: Tensor) -> Tensor:
                along = ops.sum(upstream * outputs, -1, keepdims=True)
                return (upstream - outputs * (along / width / self.scale**2)) * factor

            return outputs, gradient

        total = widened(sum(parts[1:], parts[0]))
        own = wants_own_gradients()
        outputs = tf.custom_gradient(scaled)(total) if own else scaled(total)[0]
        return ops.cast(outputs, self.compute_dtype)

    def compute_output_spec(self, inputs: list[Any]) -> keras.KerasTensor:
        return like(inputs[0], inputs[0].shape[-1], self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "scale": self.scale}
