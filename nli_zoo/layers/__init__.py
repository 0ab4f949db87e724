"""Keras layers for sentences and their trees, usable in any model."""

from nli_zoo.layers.add_and_scale import AddAndScale
from nli_zoo.layers.distinct_words import DistinctWords
from nli_zoo.layers.forget_words import ForgetWords
from nli_zoo.layers.hashed_indicators import HashedIndicators
from nli_zoo.layers.heuristic_match import HeuristicMatch
from nli_zoo.layers.inner_attention import InnerAttention
from nli_zoo.layers.keep_weights import KeepWeights
from nli_zoo.layers.overlap_features import OverlapFeatures
from nli_zoo.layers.pooling import Pooling
from nli_zoo.layers.ragged_dense import RaggedDense
from nli_zoo.layers.ragged_dropout import RaggedDropout
from nli_zoo.layers.recurrent import Recurrent
from nli_zoo.layers.siamese import Siamese
from nli_zoo.layers.soft_alignment import SoftAlignment
from nli_zoo.layers.spread_words import SpreadWords
from nli_zoo.layers.tree_alignment import TreeAlignment
from nli_zoo.layers.tree_conv import TreeConv
from nli_zoo.layers.unpad import Unpad
from nli_zoo.layers.word_by_word_attention import WordByWordAttention
from nli_zoo.layers.word_embedding import WordEmbedding
from nli_zoo.layers.word_links import WordLinks

__all__ = [
    "AddAndScale",
    "DistinctWords",
    "ForgetWords",
    "HashedIndicators",
    "HeuristicMatch",
    "InnerAttention",
    "KeepWeights",
    "OverlapFeatures",
    "Pooling",
    "RaggedDense",
    "RaggedDropout",
    "Recurrent",
    "Siamese",
    "SoftAlignment",
    "SpreadWords",
    "TreeAlignment",
    "TreeConv",
    "Unpad",
    "WordByWordAttention",
    "WordEmbedding",
    "WordLinks",
]
