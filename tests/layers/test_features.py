"""The feature layers against sets and counters in plain Python."""

import math
from collections import Counter

import keras
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.backend import tf
from nli_zoo.layers import HashedIndicators, OverlapFeatures
from tests.helpers import assert_close

GROUPS = [[1], [2, 3]]
# Few words and tags, so that n-grams repeat and overlap.
SENTENCE = st.lists(st.tuples(st.integers(1, 3), st.integers(0, 3)), max_size=7)
PAIRS = st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=3)


def inputs_of(pairs):
    return [
        tf.constant(
            keras.utils.pad_sequences(
                [[word[field] for word in pair[side]] for pair in pairs],
                8,
                padding="post",
            )
        )
        for side in (0, 1)
        for field in (0, 1)
    ]


def ngrams(sentence, order):
    words = [word for word, _ in sentence]
    return Counter(zip(*(words[start:] for start in range(order)), strict=False))


def overlap_features(premise, hypothesis):
    brevity = math.exp(min(1 - len(premise) / max(len(hypothesis), 1), 0))
    precisions = [
        (ngrams(hypothesis, order) & ngrams(premise, order)).total()
        / max(ngrams(hypothesis, order).total(), 1)
        for order in (1, 2, 3, 4)
    ]
    features = [brevity * math.prod(precisions[:n]) ** (1 / n) for n in (1, 2, 3, 4)]
    features.append((len(premise) - len(hypothesis)) / 10)
    for tags in (range(4), *GROUPS):
        known = {word for word, tag in premise if tag in tags}
        found = [word in known for word, tag in hypothesis if tag in tags]
        features += [sum(found) / 10, sum(found) / max(len(found), 1)]
    return features


@given(PAIRS)
def test_overlap_features(pairs):
    expected = [overlap_features(*pair) for pair in pairs]
    assert_close(OverlapFeatures(GROUPS)(inputs_of(pairs)), expected)


def indicators(premise, hypothesis, mark_shared):
    def bigrams(sentence):
        before = [0] + [word for word, _ in sentence]
        return [(before[at], word, tag) for at, (word, tag) in enumerate(sentence)]

    found = set()
    for before, word, tag in bigrams(hypothesis):
        found |= {("unigram", word), ("bigram", before, word)}
        for other_before, other, other_tag in bigrams(premise):
            if min(tag, 2) == min(other_tag, 2):  # As in GROUPS.
                found.add(("words", other, word))
                found.add(("bigrams", other_before, other, before, word))
    for side, (own, other) in enumerate(
        [(premise, hypothesis), (hypothesis, premise)] * mark_shared
    ):
        known = {word for word, _ in other}
        for before, word, _ in bigrams(own):
            marked = word, word in known
            found |= {(side, marked), (side, before, before in known, marked)}
    return found


@given(PAIRS, st.booleans())
def test_pairs_share_a_bucket_for_each_indicator_that_they_share(pairs, mark_shared):
    layer = HashedIndicators(1, 2**30, GROUPS, mark_shared)
    rows, buckets = layer.indicators(inputs_of(pairs))
    actual = [buckets[rows == row].numpy().tolist() for row in range(len(pairs))]
    expected = [indicators(*pair, mark_shared) for pair in pairs]
    assert list(map(len, actual)) == list(map(len, expected))
    assert [len(set(a) & set(b)) for a in actual for b in actual] == [
        len(a & b) for a in expected for b in expected
    ]


def test_indicators_sum_their_rows_of_weights():
    inputs = inputs_of([([(1, 1), (2, 1)], [(2, 1)]), ([], [])])
    layer = HashedIndicators(2, 50)
    layer.build()
    layer.set_weights([table := np.random.default_rng(0).normal(size=(50, 2))])
    buckets = layer.indicators(inputs)[1].numpy()
    assert_close(layer(inputs), [table[buckets].sum(axis=0), [0, 0]])
