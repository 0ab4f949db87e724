"""Finds, for each sentence, others that share its rarer words."""

from collections.abc import Sequence

import numpy as np

from nli_zoo.backend import tf
from nli_zoo.text.tokenizer import normalize

_WIDTH = 192
_GROUP_SIZE = 3_000


def neighbours(words: tf.RaggedTensor, count: int, seed: int) -> Sequence[np.ndarray]:
    """Returns up to `count` near rows for each row, in time that is close to linear.

    Rows are compared by a random projection of their tf-idf weights, and only within
    groups that gather around rows picked at random.
    """
    chance = np.random.default_rng(seed)
    _, ids, times = tf.unique_with_counts(normalize(words.values))
    rarity = np.log1p(int(words.nrows()) / times.numpy())
    # Words that occur once or twice would weigh the most, and match nothing.
    rarity = np.minimum(rarity, np.log(2_000))
    table = chance.standard_normal((len(times), _WIDTH)) * rarity[:, None]
    vectors = tf.sparse.segment_sum(np.float32(table), ids, words.value_rowids())
    vectors = tf.math.l2_normalize(vectors, axis=1).numpy()

    centres = chance.choice(vectors, len(vectors) // _GROUP_SIZE + 1, replace=False)
    for _ in range(4):
        groups = (vectors @ centres.T).argmax(axis=1)
        sums = tf.math.unsorted_segment_sum(vectors, groups, len(centres))
        centres = tf.math.l2_normalize(sums, axis=1).numpy()

    found = [np.array([], int)] * len(vectors)
    for group in range(len(centres)):
        rows = np.flatnonzero(groups == group)
        for start in range(0, len(rows), _GROUP_SIZE):
            own = rows[start : start + _GROUP_SIZE]
            closeness = vectors[own] @ vectors[rows].T
            nearest = tf.math.top_k(closeness, min(count + 1, len(rows))).indices
            for row, others in zip(own, rows[nearest.numpy()], strict=True):
                found[row] = others[others != row]
    return found
