"""A vector for each word in, its projection out."""

from typing import Any

import keras
import tensorflow as tf

from nli_zoo.arguments import check_positive
from nli_zoo.layers.layout import Batch, as_shapes, first_mask, like


def affine(rows: tf.Tensor, kernel: Any, bias: Any) -> tf.Tensor:
    """Returns `rows @ kernel + bias`."""
    # Written as an addition, this is fused into a oneDNN op that is slow whenever the
    # number of rows changes, as it does in every batch.
    return tf.matmul(rows, kernel) - tf.negative(bias)[None]


@keras.saving.register_keras_serializable(package="nli_zoo")
class RaggedDense(keras.layers.Layer):
    """A dense layer that takes ragged inputs, and is fast as their size varies.

    Args:
        units: The output width.
        activation: Any Keras activation.

    Call arguments:
        inputs: `float[..., in]`, dense or ragged. A list of them acts as their
            concatenation, which is never made.

    Returns:
        `float[..., units]`.

    Example:
        >>> words = tf.RaggedTensor.from_row_lengths(tf.ones((5, 8)), [3, 2])
        >>> RaggedDense(4, "relu")(words).shape
        TensorShape([2, None, 4])
    """

    def __init__(self, units: int, activation: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.activation = keras.activations.get(activation)
        self.supports_masking = True

    def build(self, input_shape: Any) -> None:
        self._widths = [shape[-1] for shape in as_shapes(input_shape)]
        self.kernel = self.add_weight(
            name="kernel", shape=(sum(self._widths), self.units)
        )
        self.bias = self.add_weight(
            name="bias", shape=(self.units,), initializer="zeros"
        )

    def call(self, inputs: Any) -> Batch:
        parts = inputs if isinstance(inputs, list | tuple) else [inputs]
        return tf.ragged.map_flat_values(self._project, *parts)

    def _project(self, *parts: tf.Tensor) -> tf.Tensor:
        kernels = tf.split(self.kernel, self._widths)
        first = affine(parts[0], kernels[0], self.bias)
        others = map(tf.matmul, parts[1:], kernels[1:])
        return self.activation(tf.add_n([first, *others]))

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return first_mask(mask)

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        return like(keras.tree.flatten(inputs)[0], self.units, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "activation": keras.activations.serialize(self.activation),
        }
