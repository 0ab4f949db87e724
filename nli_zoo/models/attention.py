"""Reads a model's attention weights."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import numpy as np

from nli_zoo.data.pairs import SIDES
from nli_zoo.layers import KeepWeights
from nli_zoo.models.parts import leaf_layers


class Attention(NamedTuple):
    """Where a model looked in one pair.

    Each row of weights sums to 1. There is a row for each word of the other sentence,
    or a single row if the model looks once. `None` means that it does not look there.

    Attributes:
        premise: The premise's words, as the model read them.
        hypothesis: The hypothesis's words.
        over_premise: `float[rows, premise words]`.
        over_hypothesis: `float[rows, hypothesis words]`.
    """

    premise: list[str]
    hypothesis: list[str]
    over_premise: np.ndarray | None = None
    over_hypothesis: np.ndarray | None = None


def attention_weights(
    model: keras.Model, inputs: Mapping[str, Any]
) -> dict[str, np.ndarray]:
    """Returns the weights for a batch of one pair, named as in `Attention`."""
    if not has_attention(model):
        raise ValueError(f"{model.name} has no attention.")
    if weights := _kept_weights(model, inputs):
        return weights
    encoder = model.get_encoder()
    for side in SIDES:
        sentence = {name: inputs[f"{side}_{name}"] for name in encoder.input}
        (weights[f"over_{side}"],) = _kept_weights(encoder, sentence).values()
    return weights


def has_attention(model: keras.Model) -> bool:
    """Tells whether a model has attention weights to give."""
    return any(isinstance(layer, KeepWeights) for layer in leaf_layers(model))


def _kept_weights(model: keras.Model, inputs: Mapping[str, Any]) -> dict[str, Any]:
    kept = {
        layer.name: layer.input[1]
        for layer in model.layers
        if isinstance(layer, KeepWeights)
    }
    found = keras.Function(model.input, kept)(inputs) if kept else {}
    return {name: np.array(batch[0]) for name, batch in found.items()}
