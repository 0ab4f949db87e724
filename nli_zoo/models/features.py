"""The linear classifiers of Bowman et al. (2015), on features of words and tags."""

from typing import Any

import keras

from nli_zoo.layers import HashedIndicators, OverlapFeatures
from nli_zoo.models.parts import Graph, Setup
from nli_zoo.text.tags import OPEN_CLASSES

UNLEXICALIZED_TUNED = {"epochs": 2, "learning_rate": 5e-2}
LEXICALIZED_TUNED = {
    "options": {"mark_shared": True},
    "epochs": 2,
    "batch_size": 128,
    "learning_rate": 2e-3,
    "embedding_factor": 25.0,
}


def unlexicalized(setup: Setup) -> Graph:
    """A softmax over BLEU, the difference in length, and word overlap."""
    inputs, _ = setup.pair_inputs()
    return inputs, _softmax(_overlap_scores(setup, list(inputs.values())))


def lexicalized(
    setup: Setup, *, buckets: int = 2**24, mark_shared: bool = False
) -> Graph:
    """The same, with indicators of n-grams and their pairs hashed into `buckets`."""
    inputs, _ = setup.pair_inputs()
    pair = list(inputs.values())
    indicators = HashedIndicators(setup.num_labels, buckets, OPEN_CLASSES, mark_shared)(
        pair
    )
    scores = keras.layers.Add()([_overlap_scores(setup, pair), indicators])
    return inputs, _softmax(scores)


def _overlap_scores(setup: Setup, pair: list[Any]) -> Any:
    linear = keras.layers.Dense(setup.num_labels, kernel_initializer="zeros")
    return linear(OverlapFeatures(OPEN_CLASSES)(pair))


def _softmax(scores: Any) -> Any:
    softmax = keras.layers.Activation("softmax", dtype="float32", name="probabilities")
    return softmax(scores)
