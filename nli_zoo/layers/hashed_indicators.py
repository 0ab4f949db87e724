"""Two sentences' words and tags in, a linear function of their n-grams out."""

from collections.abc import Sequence
from typing import Any

import keras

from nli_zoo.arguments import check_positive
from nli_zoo.backend import require_tensorflow_backend, tf
from nli_zoo.layers.base import Tensor
from nli_zoo.layers.overlap_features import among

_PRIME = 2**31 - 1
_MULTIPLIER = 1_583_458_089


@keras.saving.register_keras_serializable(package="nli_zoo")
class HashedIndicators(keras.layers.Layer):
    """Sums weights for the lexicalized features of Bowman et al. (2015).

    There is an indicator for each unigram and bigram of the hypothesis, for each pair
    of words across the sentences that have one tag, and for each pair of bigrams across
    them whose second words do. Each is hashed to a row of weights, and counts once.

    Args:
        units: The output width.
        buckets: How many rows of weights there are.
        tag_groups: Lists of tag ids that count as one tag, such as those of nouns.
        mark_shared: Whether also to have each unigram and bigram of both sentences with
            flags for whether the other sentence has its words. The paper has not.

    Call arguments:
        inputs: `[premise, premise_tags, hypothesis, hypothesis_tags]`, each
            `int[batch, words]`. Word id 0 is padding, and comes last.

    Returns:
        `float[batch, units]`.

    Example:
        >>> import tensorflow as tf
        >>> words, tags = tf.constant([[5, 6]]), tf.constant([[1, 2]])
        >>> HashedIndicators(3, buckets=100)([words, tags, words, tags]).shape
        TensorShape([1, 3])
    """

    def __init__(
        self,
        units: int,
        buckets: int,
        tag_groups: Sequence[Sequence[int]] = (),
        mark_shared: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require_tensorflow_backend("HashedIndicators")
        self.units = check_positive("units", units)
        self.buckets = check_positive("buckets", buckets)
        self.tag_groups = tuple(map(tuple, tag_groups))
        self.mark_shared = mark_shared
        self.supports_jit = False  # Shapes depend on the data.

    def build(self, input_shape: Any = None) -> None:
        self.embeddings = self.add_weight(
            name="embeddings",
            shape=(self.buckets, self.units),
            initializer="zeros",
            autocast=False,
        )

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        rows, buckets = self.indicators(inputs)
        weights = tf.gather(self.embeddings.value, buckets)
        sums = tf.math.unsorted_segment_sum(weights, rows, tf.shape(inputs[0])[0])
        return tf.cast(sums, self.compute_dtype)

    def indicators(self, inputs: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the batch row and the bucket of each indicator that is on."""
        premise, premise_tags, hypothesis, hypothesis_tags = (
            tf.cast(each, tf.int64) for each in inputs
        )
        for group in self.tag_groups:
            premise_tags, hypothesis_tags = (
                tf.where(among(tags, group), tf.cast(group[0], tags.dtype), tags)
                for tags in (premise_tags, hypothesis_tags)
            )
        own = tf.where(hypothesis != 0)
        across = tf.where(
            (premise_tags[:, :, None] == hypothesis_tags[:, None, :])
            & (premise[:, :, None] != 0)
            & (hypothesis[:, None, :] != 0)
        )
        left, right = (
            _bigram(premise, across[:, :2]),
            _bigram(hypothesis, across[:, ::2]),
        )
        kinds = [
            (own, _bigram(hypothesis, own)[1:]),
            (own, _bigram(hypothesis, own)),
            (across, left[1:] + right[1:]),
            (across, left + right),
        ]
        for words, others in [
            (hypothesis, premise),
            (premise, hypothesis),
        ] * self.mark_shared:
            is_shared = tf.reduce_any(words[:, :, None] == others[:, None, :], axis=2)
            places = tf.where(words != 0)
            marked = _bigram(2 * words + tf.cast(is_shared, words.dtype), places)
            kinds += [(places, marked[1:]), (places, marked)]
        keys = [
            places[:, 0] * self.buckets + _hash(kind, words) % self.buckets
            for kind, (places, words) in enumerate(kinds, start=1)
        ]
        distinct = tf.unique(tf.concat(keys, axis=0)).y
        return distinct // self.buckets, distinct % self.buckets

    def compute_output_shape(self, input_shape: Sequence[Any]) -> tuple[Any, int]:
        return input_shape[0][0], self.units

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "buckets": self.buckets,
            "tag_groups": list(map(list, self.tag_groups)),
            "mark_shared": self.mark_shared,
        }


def _bigram(words: Tensor, places: Tensor) -> list[Tensor]:
    """Returns the word before each place, or 0 at the start, and the word at it."""
    return [
        tf.gather_nd(each, places) for each in (tf.pad(words, [[0, 0], [1, 0]]), words)
    ]


def _hash(code: Any, words: Sequence[Tensor]) -> Tensor:
    """A polynomial hash, which cannot overflow 64 bits."""
    for word in words:
        code = (code * _MULTIPLIER + word) % _PRIME
    return code * _MULTIPLIER % _PRIME
