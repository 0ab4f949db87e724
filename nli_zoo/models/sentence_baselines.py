"""The neural baselines of Bowman et al. (2015): summed words, an RNN and an LSTM."""

from collections.abc import Sequence

from nli_zoo.layers import Pooling, RaggedDense, Recurrent, SpreadWords
from nli_zoo.layers.heuristic_match import PAPER_HEURISTICS
from nli_zoo.models.parts import Graph, Setup, Widths

TUNED = {
    "options": {
        "activation": "relu",
        "heuristics": (*PAPER_HEURISTICS, "absolute_difference"),
    },
    "epochs": 4,
    "learning_rate": 3e-3,
    "embedding_factor": 3.0,
    "weight_decay": 0.1,
}


def bow(
    setup: Setup,
    *,
    units: int = 100,
    pooling: str = "sum",
    heuristics: Sequence[str] = ("concatenation",),
    classifier_units: Widths = (200, 200, 200),
    activation: str = "tanh",
    dropout: float = 0.05,
    word_dropout: float = 0.1,
) -> Graph:
    """Projected word vectors, summed; concatenation; three tanh layers."""
    sentence, (rows, table) = setup.read_words(word_dropout)
    words = SpreadWords()([rows, RaggedDense(units, activation)(table)])
    inputs, match = setup.match_sentences(sentence, Pooling(pooling)(words), heuristics)
    return inputs, setup.classify(match, classifier_units, activation, dropout)


def recurrent(
    cell: str,
    setup: Setup,
    *,
    units: int = 100,
    pooling: str = "last",
    heuristics: Sequence[str] = ("concatenation",),
    classifier_units: Widths = (200, 200, 200),
    activation: str = "tanh",
    dropout: float = 0.05,
    word_dropout: float = 0.1,
) -> Graph:
    """The same, with the last state of a recurrent `cell` in place of the sum."""
    sentence, (rows, table) = setup.read_words(word_dropout)
    states = Recurrent(units, cell)([rows, RaggedDense(units, activation)(table)])
    vector = Pooling(pooling)(states)
    inputs, match = setup.match_sentences(sentence, vector, heuristics)
    return inputs, setup.classify(match, classifier_units, activation, dropout)
