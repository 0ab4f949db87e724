"""A tensor in, the same with random elements dropped out."""

from typing import Any

import keras

from nli_zoo.backend import tf
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
    like,
    map_words,
)
from nli_zoo.layers.modes import (
    needs_fixed_shapes,
)

_LEVELS = 256


@keras.saving.register_keras_serializable(package="nli_zoo")
class RaggedDropout(SentenceLayer):
    """Dropout that takes ragged inputs, and draws one random byte for each element.

    On a CPU, the random floats of Keras's own dropout cost as much as a dense layer.

    Args:
        rate: The share of elements to drop in training, to the nearest 1/256.

    Call arguments:
        inputs: `float[...]`, dense or ragged.

    Example:
        >>> import tensorflow as tf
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

    def call(self, inputs: Batch, training: bool = False) -> Batch:
        if training and self.rate:
            return map_words(self._drop, inputs)
        return inputs

    def _drop(self, values: Tensor) -> Tensor:
        dropped = round(self.rate * _LEVELS)
        if needs_fixed_shapes():
            rate = dropped / _LEVELS
            return keras.random.dropout(values, rate, seed=self.seed_generator)
        size, seed = tf.size(values), tf.cast(self.seed_generator.next(), tf.int32)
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
