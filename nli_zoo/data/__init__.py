"""Pairs: where they come from, and how they are batched."""

from nli_zoo.data.batches import EncodedPairs
from nli_zoo.data.columns import Columns
from nli_zoo.data.corpora import Splits, load_mnli, load_sample, load_snli
from nli_zoo.data.pairs import Pairs
from nli_zoo.data.reading import read_pairs
from nli_zoo.data.tfds import load_tfds

__all__ = [
    "Columns",
    "EncodedPairs",
    "Pairs",
    "Splits",
    "load_mnli",
    "load_sample",
    "load_snli",
    "load_tfds",
    "read_pairs",
]
