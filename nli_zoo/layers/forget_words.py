"""Word ids in, the same with a few made unknown out."""

from typing import Any

import keras
from keras import ops

from nli_zoo.layers.base import Batch, SentenceLayer, Tensor, map_words

_UNKNOWN_IDS = 2**29, 2**30


@keras.saving.register_keras_serializable(package="nli_zoo")
class ForgetWords(SentenceLayer):
    """In training, swaps ids for those of unknown words, as `WordEmbedding` has them.

    A model then learns to read a word's place in the pair, and not its vector alone.

    Args:
        rate: The share of ids to swap.
        spared: Ids up to this one stay: padding, and the commonest words.

    Call arguments:
        inputs: `int[...]`, dense or ragged.

    Example:
        >>> import tensorflow as tf
        >>> ids = ForgetWords(1.0)(tf.constant([0, 7, 500]), training=True)
        >>> (ids == [0, 7, 500]).numpy().tolist()
        [True, True, False]
    """

    def __init__(self, rate: float, spared: int = 30, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not 0 <= rate <= 1:
            raise ValueError(f"`rate` must be from 0 to 1. Received: {rate!r}.")
        self.rate = rate
        self.spared = spared
        self.seed_generator = keras.random.SeedGenerator()

    def call(self, inputs: Batch, training: bool = False) -> Batch:
        return map_words(self._forget, inputs) if training and self.rate else inputs

    def _forget(self, ids: Tensor) -> Tensor:
        shape, seed = ops.shape(ids), self.seed_generator
        drawn = keras.random.uniform(shape, dtype="float32", seed=seed) < self.rate
        unknown = keras.random.randint(shape, *_UNKNOWN_IDS, seed=seed)
        return ops.where(drawn & (ids > self.spared), unknown, ids)

    def compute_output_spec(
        self, inputs: keras.KerasTensor, training: bool = False
    ) -> keras.KerasTensor:
        return keras.KerasTensor(inputs.shape, inputs.dtype, ragged=inputs.ragged)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate, "spared": self.spared}
