"""ESIM, the enhanced sequential inference model (Chen et al., 2017)."""

from nli_zoo.layers import (
    HeuristicMatch,
    RaggedDense,
    RaggedDropout,
    Recurrent,
    SoftAlignment,
)
from nli_zoo.models.parts import Graph, Setup, chain, keep_alignment, pool_sides

TUNED = {
    "epochs": 4,
    "batch_size": 128,
    "learning_rate": 1.5e-3,
    "embedding_factor": 6.0,
    "weight_decay": 0.1,
}


def wire(
    setup: Setup, *, units: int = 300, dropout: float = 0.15, word_dropout: float = 0.15
) -> Graph:
    """BiLSTM, soft alignment, a match at each word, BiLSTM, mean and max pooling."""
    sentence, words = setup.read_words(word_dropout)
    states = Recurrent(units, bidirectional=True)(words)
    inputs, sides = setup.encode_pair(sentence, states)

    aligned = keep_alignment(SoftAlignment()(sides))
    compose = chain(
        HeuristicMatch(),
        RaggedDense(units, "relu"),
        RaggedDropout(dropout),
        Recurrent(units, bidirectional=True),
    )
    composed = [compose(both) for both in zip(sides, aligned, strict=True)]
    features = pool_sides(composed, "mean", "max")
    return inputs, setup.classify(features, units, "tanh", dropout)
