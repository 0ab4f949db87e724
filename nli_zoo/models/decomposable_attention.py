"""Decomposable attention (Parikh et al., 2016)."""

from collections.abc import Callable, Sequence
from typing import Any

from nli_zoo.layers import (
    HeuristicMatch,
    RaggedDense,
    RaggedDropout,
    SoftAlignment,
    SpreadWords,
)
from nli_zoo.layers.heuristic_match import PAPER_HEURISTICS
from nli_zoo.models.parts import Graph, Setup, chain, keep_alignment, pool_sides

TUNED = {
    "options": {"heuristics": PAPER_HEURISTICS, "dropout": 0.07, "word_dropout": 0.12},
    "epochs": 9,
    "batch_size": 128,
    "learning_rate": 1.5e-3,
    "embedding_factor": 5.0,
    "weight_decay": 0.1,
}


def wire(
    setup: Setup,
    *,
    units: int = 200,
    heuristics: Sequence[str] = ("concatenation",),
    dropout: float = 0.1,
    word_dropout: float = 0.1,
) -> Graph:
    """Attend, compare and aggregate, each with two ReLU layers of `units`."""
    sentence, (rows, table) = setup.read_words(word_dropout)
    table = RaggedDense(units)(table)
    keys = _two_layers(units, dropout)(table)
    encoding = [SpreadWords()([rows, each]) for each in (table, keys)]
    inputs, sides = setup.encode_pair(sentence, encoding)

    words, keys = zip(*sides, strict=True)
    aligned = keep_alignment(SoftAlignment()([*words, *keys]))
    compare = chain(HeuristicMatch(heuristics), _two_layers(units, dropout))
    compared = [compare(list(both)) for both in zip(words, aligned, strict=True)]
    features = pool_sides(compared, "sum")
    return inputs, setup.classify(features, (units, units), "relu", dropout)


def _two_layers(units: int, dropout: float) -> Callable[[Any], Any]:
    first, second = RaggedDense(units, "relu"), RaggedDense(units, "relu")
    return chain(first, RaggedDropout(dropout), second)
