"""Two batches of sentences in, each one's encoding by the same encoder out."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.backend import tf
from nli_zoo.layers.base import is_ragged
from nli_zoo.layers.modes import needs_fixed_shapes


@keras.saving.register_keras_serializable(package="nli_zoo")
class Siamese(keras.layers.Layer):
    """Applies one encoder to both sentences of a pair, in a single call.

    One call on both is faster than a call on each: there are half as many ops, and a
    word that is on both sides is projected once.

    Args:
        encoder: A layer or model from a dict of zero-padded `[batch, words]` tensors
            to one or more `[batch, ...]` tensors, dense or ragged.

    Call arguments:
        inputs: `[premises, hypotheses]`, each a dict for the encoder.

    Returns:
        The premises' encodings and the hypotheses' encodings.
    """

    def __init__(self, encoder: keras.layers.Layer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder = encoder

    def build(self, input_shape: Sequence[Any]) -> None:
        if not self.encoder.built:
            self.encoder.build(input_shape[0])

    def call(
        self, inputs: Sequence[Mapping[str, Any]], training: bool | None = None
    ) -> Any:
        if needs_fixed_shapes():  # Stacking would pad both sides to the longer one.
            return tuple(map(self.encoder, inputs))
        first, second = inputs
        vectors = self.encoder(
            {name: _stack(first[name], second[name]) for name in first}
        )
        count = ops.shape(next(iter(first.values())))[0]
        halves = [_halves(each, count) for each in keras.tree.flatten(vectors)]
        return tuple(
            keras.tree.pack_sequence_as(vectors, side)
            for side in zip(*halves, strict=True)
        )

    def compute_output_spec(
        self, inputs: Sequence[Any], training: bool | None = None
    ) -> Any:
        return tuple(self.encoder.compute_output_spec(side) for side in inputs)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "encoder": keras.layers.serialize(self.encoder)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Siamese:
        return cls(**{**config, "encoder": keras.layers.deserialize(config["encoder"])})


def _halves(batch: Any, count: Any) -> Sequence[Any]:
    if is_ragged(batch):
        return batch[:count], batch[count:]
    return tf.split(batch, 2)  # Each slice's gradient would be as large as the whole.


def _stack(*sides: Any) -> Any:
    # Keras's recurrent layers fail on a batch with no words at all.
    width = ops.maximum(ops.maximum(*(ops.shape(side)[1] for side in sides)), 1)
    padded = [
        ops.pad(side, [[0, 0], [0, width - ops.shape(side)[1]]]) for side in sides
    ]
    return ops.concatenate(padded, axis=0)
