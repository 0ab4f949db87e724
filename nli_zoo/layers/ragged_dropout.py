"""A tensor in, the same with random elements dropped out."""

from typing import Any

import keras
import tensorflow as tf

from nli_zoo.layers.layout import Batch, like

_LEVELS = 256


@keras.saving.register_keras_serializable(package="nli_zoo")
class RaggedDropout(keras.layers.Layer):
    """Dropout that takes ragged inputs, and draws one random byte for each element.

    On a CPU, the random floats of Keras's own dropout cost as much as a dense layer.

    Args:
        rate: The share of elements to drop in training, to the nearest 1/256.

    Call arguments:
        inputs: `float[...]`, dense or ragged.

    Example:
        >>> dropped = RaggedDropout(0.5)(tf.ones(1_000), training=True)
        >>> sorted(set(dropped.numpy().tolist()))
        [0.0, 2.0]
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 <= round(rate * _LEVELS) < _LEVELS:
            raise ValueError(f"`rate` must be from 0 to below 1. Received: {rate!r}.")
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()
        self.supports_masking = True

    def call(self, inputs: Batch, training: bool = False) -> Batch:
        if training and self.rate:
            return tf.ragged.map_flat_values(self._drop, inputs)
        return inputs

    def _drop(self, values: tf.Tensor) -> tf.Tensor:
        size, dropped = tf.size(values), round(self.rate * _LEVELS)
        seed = tf.cast(self.seed_generator.next(), tf.int32)
        words = tf.random.stateless_uniform([size // 4 + 1], seed, None, None, tf.int32)
        draws = tf.reshape(tf.bitcast(words, tf.uint8), [-1])[:size]
        kept = tf.cast(tf.reshape(draws, tf.shape(values)) >= dropped, values.dtype)
        return values * (kept * (_LEVELS / (_LEVELS - dropped)))

    def compute_output_spec(
        self, inputs: keras.KerasTensor, training: bool = False
    ) -> keras.KerasTensor:
        return like(inputs, inputs.shape[-1], self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate}
