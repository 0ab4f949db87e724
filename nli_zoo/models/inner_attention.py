"""A BiLSTM with inner attention (Liu et al., 2016)."""

from collections.abc import Sequence

from nli_zoo.layers import InnerAttention, KeepWeights, Recurrent
from nli_zoo.layers.heuristic_match import PAPER_HEURISTICS
from nli_zoo.models.parts import Graph, Setup, Widths

TUNED = {
    "options": {
        "units": 128,
        "heuristics": (*PAPER_HEURISTICS, "absolute_difference"),
        "classifier_units": (300, 300),
    },
    "epochs": 7,
    "batch_size": 128,
    "learning_rate": 3e-3,
    "embedding_factor": 3.0,
    "weight_decay": 0.1,
}


def wire(
    setup: Setup,
    *,
    units: int = 300,
    heuristics: Sequence[str] = PAPER_HEURISTICS,
    classifier_units: Widths = 300,
    dropout: float = 0.1,
    word_dropout: float = 0.15,
) -> Graph:
    """A BiLSTM of `units` each way, attention from its own mean, heuristic match."""
    sentence, words = setup.read_words(word_dropout)
    states = Recurrent(units, bidirectional=True)(words)
    vector = KeepWeights(name="over_sentence")(InnerAttention(2 * units)(states))
    inputs, match = setup.match_sentences(sentence, vector, heuristics)
    return inputs, setup.classify(match, classifier_units, "relu", dropout)
