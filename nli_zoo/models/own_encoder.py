"""A pair model around a user's own sentence encoder."""

from collections.abc import Sequence

import keras
import numpy as np

from nli_zoo.layers import RaggedDropout
from nli_zoo.layers.heuristic_match import PAPER_HEURISTICS
from nli_zoo.models.parts import Graph, Setup, Widths


def wire(
    encoder: keras.layers.Layer,
    setup: Setup,
    *,
    heuristics: Sequence[str] = PAPER_HEURISTICS,
    classifier_units: Widths = 300,
    dropout: float = 0.1,
    word_dropout: float = 0.1,
) -> Graph:
    """Padded, masked word vectors, then `encoder`, heuristic match and ReLU layers."""
    sentence = setup.sentence_inputs()
    tokens, *tree = sentence.values()
    words = RaggedDropout(word_dropout)(setup.embedding(tokens))
    vector = encoder([words, *tree] if tree else words)
    shape = keras.tree.map_structure(lambda tensor: tensor.shape, vector)
    if not isinstance(vector, keras.KerasTensor) or len(shape) != 2:
        raise ValueError(
            "An encoder must give one `[batch, width]` tensor. Pool its words, as with "
            f"`nli_zoo.layers.Pooling`. Received: an output of shape {shape}."
        )
    _check_ignores_padding(keras.Model(sentence, vector))
    inputs, match = setup.match_sentences(sentence, vector, heuristics)
    return inputs, setup.classify(match, classifier_units, "relu", dropout)


def _check_ignores_padding(encoder: keras.Model) -> None:
    """Otherwise a pair's scores would quietly depend on its batch mates."""
    fields = {"tokens": [1, 2, 3], "heads": [1, -1, 1], "relations": [0, 0, 0]}
    alone, padded = (
        encoder({name: np.pad([fields[name]], extra) for name in encoder.input})
        for extra in (0, [[0, 0], [0, 9]])
    )
    if not np.allclose(alone, padded, rtol=1e-3, atol=1e-5):
        raise ValueError(
            "The encoder's output changes when a sentence is padded. Each of its "
            "layers must heed Keras's mask, as those of `nli_zoo.layers` do."
        )
