"""Wiring that architectures share."""

from collections.abc import Sequence
from typing import Any

import keras

from nli_zoo.arguments import check_positive
from nli_zoo.data.pairs import SIDES
from nli_zoo.layers import HeuristicMatch, Siamese
from nli_zoo.text import Trees

Graph = tuple[dict[str, keras.KerasTensor], keras.KerasTensor]


def tree_inputs(prefix: str = "") -> dict[str, keras.KerasTensor]:
    """Returns the padded inputs for one sentence's tree."""
    return {
        name: keras.Input((None,), dtype="int32", name=prefix + name)
        for name in Trees._fields
    }


def match_sentences(encoder: keras.Model, heuristics: Sequence[str]) -> Graph:
    """Returns a pair's inputs, and the match of its two sentence vectors."""
    sides = [tree_inputs(f"{side}_") for side in SIDES]
    vectors = Siamese(encoder, name="siamese")(sides)
    inputs = {tensor.name: tensor for side in sides for tensor in side.values()}
    return inputs, HeuristicMatch(heuristics, name="match")(vectors)


def dense_layers(
    features: Any,
    widths: int | Sequence[int],
    name: str,
    dropout: float = 0.0,
    **options: Any,
) -> Any:
    """Applies a `Dense(width, **options)` of each width, each with any dropout."""
    for index, width in enumerate(widths if isinstance(widths, Sequence) else [widths]):
        units = check_positive(f"{name}_units", width)
        features = keras.layers.Dense(units, name=f"{name}_{index}", **options)(
            features
        )
        if dropout:
            features = keras.layers.Dropout(dropout)(features)
    return features
