"""Pairs: where they come from, and how they are batched."""

from nli_zoo.data.batches import EncodedPairs
from nli_zoo.data.corpora import Splits, load_mnli, load_sample, load_snli
from nli_zoo.data.jsonl import read_jsonl
from nli_zoo.data.pairs import Pairs

__all__ = [
    "EncodedPairs",
    "Pairs",
    "Splits",
    "load_mnli",
    "load_sample",
    "load_snli",
    "read_jsonl",
]
