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


def wire(
    cell: str | None,
    setup: Setup,
    *,
    units: int = 100,
    pooling: str | None = None,
    heuristics: Sequence[str] = ("concatenation",),
    classifier_units: Widths = (200, 200, 200),
    activation: str = "tanh",
    dropout: float = 0.05,
    word_dropout: float = 0.1,
) -> Graph:
    """Projected words; their sum, or a `cell`'s last state; three tanh layers."""
    sentence, (rows, table) = setup.read_words(word_dropout)
    read = Recurrent(units, cell) if cell else SpreadWords()
    words = read([rows, RaggedDense(units, activation)(table)])
    vector = Pooling(pooling or ("last" if cell else "sum"))(words)
    inputs, match = setup.match_sentences(sentence, vector, heuristics)
    return inputs, setup.classify(match, classifier_units, activation, dropout)
