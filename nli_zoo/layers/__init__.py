"""Keras layers for sentences and their trees, usable in any model."""

from nli_zoo.layers.distinct_words import DistinctWords
from nli_zoo.layers.heuristic_match import HeuristicMatch
from nli_zoo.layers.pooling import Pooling
from nli_zoo.layers.siamese import Siamese
from nli_zoo.layers.tree_conv import TreeConv
from nli_zoo.layers.unpad import Unpad
from nli_zoo.layers.word_embedding import WordEmbedding

__all__ = [
    "DistinctWords",
    "HeuristicMatch",
    "Pooling",
    "Siamese",
    "TreeConv",
    "Unpad",
    "WordEmbedding",
]
