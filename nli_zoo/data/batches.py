"""Pairs as ids, and tf.data pipelines over them."""

import dataclasses
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from nli_zoo.arguments import check_positive
from nli_zoo.data.pairs import SIDES, Pairs
from nli_zoo.messages import note
from nli_zoo.text import Preprocessor
from nli_zoo.text.sentences import Sentences

# Pairs are sorted by length within pools of this many batches. Larger pools pad less,
# but put the same pairs together in every epoch.
_BATCHES_PER_POOL = 32


@dataclasses.dataclass(frozen=True)
class EncodedPairs:
    """Pairs as ids, with each distinct text held once.

    Attributes:
        sentences: The distinct texts.
        rows: `int[pairs, 2]`: each premise's and hypothesis's row in `sentences`.
        labels: `int[pairs]`, or `None`.
    """

    sentences: Sentences
    rows: np.ndarray
    labels: np.ndarray | None

    @classmethod
    def encode(
        cls,
        pairs: Pairs,
        preprocessor: Preprocessor,
        label_names: Sequence[str],
        *,
        cache: bool = True,
    ) -> "EncodedPairs":
        """Tokenizes, parses and looks up pairs, leaving out those labelled `"-"`."""
        labels = None if pairs.labels is None else pairs.label_ids(label_names)
        kept = np.arange(len(pairs)) if labels is None else np.flatnonzero(labels >= 0)
        origin = pairs.source or "the lists"
        if not len(kept):
            raise ValueError(f"There is no labelled pair in {origin}.")
        if skipped := len(pairs) - len(kept):
            note(f"Skipping {skipped:,} pairs labelled '-' in {origin}.")
        texts = pairs.texts
        places = np.stack([kept, kept + len(pairs)], axis=1).ravel().tolist()
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(texts[place], len(numbers)) for place in places]
        sentences = preprocessor.encode(
            list(numbers),
            lambda row: pairs.locate_text(places[rows.index(row)]),
            cache=cache,
        )
        return cls(
            sentences,
            np.reshape(rows, (-1, 2)),
            None if labels is None else labels[kept],
        )

    def __len__(self) -> int:
        return len(self.rows)

    def _lengths(self) -> np.ndarray:
        """Returns the length of each pair's longer sentence."""
        return np.diff(self.sentences.tokens.row_splits)[self.rows].max(axis=1)

    def by_length(self, words_per_batch: int) -> list[np.ndarray]:
        """Returns the pairs' indices, shortest first, in batches of like cost."""
        return by_length(self._lengths(), words_per_batch // 2)

    def dataset(
        self, batch_size: int, *, shuffle: bool, seed: int | None = None
    ) -> tf.data.Dataset:
        """Returns batches of inputs, with labels if there are any.

        Args:
            batch_size: Pairs in each batch but one.
            shuffle: Whether each pass takes a new order, with pairs of like length
                together. If not, pairs keep their order.
            seed: Fixes the orders. By default `keras.utils.set_random_seed` does.
        """
        check_positive("batch_size", batch_size)
        rows = tf.constant(self.rows)
        labels = None if self.labels is None else tf.constant(self.labels)

        def batch(indices: tf.Tensor) -> Any:
            inputs = model_inputs(self.sentences, tf.gather(rows, indices))
            return inputs if labels is None else (inputs, tf.gather(labels, indices))

        if shuffle:
            seed = random.getrandbits(31) if seed is None else seed
            indices = _bucketed(tf.constant(self._lengths()), batch_size, seed)
        else:
            indices = tf.data.Dataset.range(len(self)).batch(batch_size)
        # With autotuning on, closing an iterator can wait for the tuner's thread to
        # wake, which may take a minute (seen in TensorFlow 2.22).
        options = tf.data.Options()
        options.autotune.enabled = False
        return indices.map(batch).prefetch(2).with_options(options)


def by_length(lengths: np.ndarray, words_per_batch: int) -> list[np.ndarray]:
    """Returns indices into `lengths`, shortest first, in batches of like cost."""
    order = np.argsort(lengths, kind="stable")
    batch_numbers = np.cumsum(lengths[order]) // words_per_batch
    return np.split(order, np.flatnonzero(np.diff(batch_numbers)) + 1)


def sentence_inputs(sentences: Sentences, chosen: tf.Tensor) -> dict[str, tf.Tensor]:
    """Returns the padded fields of the sentences whose rows are `chosen`."""
    # A ragged `tf.gather` would walk the whole corpus's row splits for each batch.
    splits = sentences.tokens.row_splits
    words = tf.ragged.range(tf.gather(splits, chosen), tf.gather(splits, chosen + 1))
    return {
        name: words.with_values(tf.gather(field.values, words.values)).to_tensor()
        for name, field in sentences._asdict().items()
    }


def model_inputs(sentences: Sentences, rows: tf.Tensor) -> dict[str, tf.Tensor]:
    """Returns the named, padded inputs for the pairs that `rows` picks out."""
    return {
        f"{side}_{name}": field
        for side, chosen in zip(SIDES, tf.unstack(rows, num=2, axis=1), strict=True)
        for name, field in sentence_inputs(sentences, chosen).items()
    }


def _bucketed(lengths: tf.Tensor, batch_size: int, seed: int) -> tf.data.Dataset:
    """Returns batches of indices, each index once a pass."""
    count = len(lengths)
    batches = -(-count // batch_size)

    def one_pass(key: tf.Tensor) -> tf.data.Dataset:
        def permutation(size: int, salt: int) -> tf.Tensor:
            return tf.argsort(
                tf.random.stateless_uniform([size], [key, salt], dtype=tf.float64)
            )

        order = permutation(count, 0)
        pools = tf.range(count, dtype=tf.int64) // (batch_size * _BATCHES_PER_POOL)
        keys = pools * 2**16 + tf.gather(lengths, order)
        # The sort is stable, and so pairs of one length stay shuffled.
        order = tf.gather(order, tf.argsort(keys, stable=True))
        starts = tf.data.Dataset.from_tensor_slices(
            permutation(batches, 1) * batch_size
        )
        return starts.map(lambda start: order[start : start + batch_size])

    keys = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
    return keys.flat_map(one_pass).apply(
        tf.data.experimental.assert_cardinality(batches)
    )
