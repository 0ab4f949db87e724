"""TBCNN-pair (Mou et al., 2016)."""

from collections.abc import Sequence
from functools import partial

import keras

from nli_zoo.layers import Pooling, TreeConv
from nli_zoo.layers.heuristic_match import PAPER_HEURISTICS
from nli_zoo.models.parts import Graph, Setup, Widths, dense_layers

# Chosen on SNLI's validation pairs. docs/results.md compares the two.
TUNED = {
    "options": {
        "child_weights": "gate",
        "word_units": 600,
        "hidden_units": (),
        "heuristics": (*PAPER_HEURISTICS, "absolute_difference"),
        "classifier_units": (300, 300),
        "dropout": 0.15,
        "word_dropout": 0.15,
    },
    "epochs": 8,
    "batch_size": 256,
    "learning_rate": 2e-3,
}
PAPER = {
    "options": {"trees": "collapsed", "child_scale": 1.0, "dropout": 0.2, "l2": 3e-4},
    "epochs": 5,
    "batch_size": 50,
    "optimizer": "sgd",
    "learning_rate": 1.0,
}


def wire(
    setup: Setup,
    *,
    units: int = 300,
    child_weights: str = "matrix",
    child_scale: float = 0.1,
    word_units: int = 0,
    hidden_units: Widths = 300,
    heuristics: Sequence[str] = PAPER_HEURISTICS,
    classifier_units: Widths = (),
    dropout: float = 0.2,
    word_dropout: float = 0.0,
    l2: float = 0.0,
) -> Graph:
    """Tree convolution, max pooling, a hidden layer, heuristic match, softmax.

    Args:
        setup: The word vectors, and the numbers of relations and labels.
        units: The width of the tree convolution.
        child_weights: See `TreeConv`.
        child_scale: See `TreeConv`. It changes how fast children's weights learn,
            and not what the model can express.
        word_units: The width of single-word features, pooled beside the tree's.
        hidden_units: The width of each layer between pooling and the match.
        heuristics: See `HeuristicMatch`.
        classifier_units: The width of each layer between the match and the softmax.
        dropout: The rate on the match and after each classifier layer.
        word_dropout: The rate on word vectors.
        l2: Adds this times the sum of squares of every kernel to the loss.
    """
    regularizer = keras.regularizers.L2(l2) if l2 else None
    convolution = partial(
        TreeConv,
        num_relations=setup.num_relations,
        activation=None,
        kernel_regularizer=regularizer,
    )

    sentence, tree = setup.read_words(word_dropout)
    subtrees = convolution(
        units, child_weights=child_weights, child_scale=child_scale, name="tree_conv"
    )
    vector = Pooling("max")(subtrees(tree))
    if word_units:
        words = convolution(word_units, child_weights="none", name="word_conv")
        vector = keras.layers.Concatenate()([vector, Pooling("max")(words(tree))])
    # ReLU commutes with the maximum, and here has a tenth of the rows to work on.
    vector = keras.layers.ReLU()(vector)
    # The paper names no activation here. With tanh a product can be negative, and
    # the model learns much faster than with ReLU.
    vector = dense_layers(
        vector,
        hidden_units,
        "hidden",
        activation="tanh",
        kernel_regularizer=regularizer,
    )

    inputs, match = setup.match_sentences(sentence, vector, heuristics)
    # Dropout any earlier would make a sentence differ from itself.
    return inputs, setup.classify(
        match, classifier_units, "relu", dropout, kernel_regularizer=regularizer
    )
