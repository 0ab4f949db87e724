"""A vector for each word in, its projection out."""

import itertools
from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_positive
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
    as_shapes,
    like,
    map_words,
)
from nli_zoo.layers.functions import affine


@keras.saving.register_keras_serializable(package="nli_zoo")
class RaggedDense(SentenceLayer):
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
        >>> import tensorflow as tf
        >>> words = tf.RaggedTensor.from_row_lengths(tf.ones((5, 8)), [3, 2])
        >>> RaggedDense(4, "relu")(words).shape
        TensorShape([2, None, 4])
    """

    def __init__(self, units: int, activation: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.activation = keras.activations.get(activation)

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
        return map_words(self._project, *parts)

    def _project(self, *parts: Tensor) -> Tensor:
        kernels = [self.kernel]
        if len(parts) > 1:
            kernels = ops.split(
                self.kernel, list(itertools.accumulate(self._widths))[:-1]
            )
        first = affine(parts[0], kernels[0], self.bias)
        rest = zip(parts[1:], kernels[1:], strict=True)
        return self.activation(sum(itertools.starmap(ops.matmul, rest), first))

    def compute_output_spec(self, inputs: Any) -> keras.KerasTensor:
        return like(keras.tree.flatten(inputs)[0], self.units, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "activation": keras.activations.serialize(self.activation),
        }
