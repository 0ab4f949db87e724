"""Pairs as ids, and tf.data pipelines over them."""

import dataclasses
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from nli_zoo.arguments import check_positive
from nli_zoo.data import batching
from nli_zoo.data.pairs import SIDES, Pairs
from nli_zoo.messages import note
from nli_zoo.text import Preprocessor
from nli_zoo.text.sentences import Sentences


@dataclasses.dataclass(frozen=True)
class EncodedPairs:
    """Pairs as ids, with each distinct text held once.

    Attributes:
        sentences: The distinct texts.
        rows: `int[pairs, 2]`: each premise's and hypothesis's row in `sentences`.
        labels: `int[pairs]`; or `float[pairs, labels]` for a teacher's; or `None`.
        weights: `float[pairs]`: how much each counts, or `None`.
    """

    sentences: Sentences
    rows: np.ndarray
    labels: np.ndarray | None
    weights: np.ndarray | None = None

    @classmethod
    def encode(
        cls,
        pairs: Pairs,
        preprocessor: Preprocessor,
        label_names: Sequence[str],
        *,
        cache: bool = True,
        soft: bool = False,
    ) -> "EncodedPairs":
        """Tokenizes, parses and looks up pairs, leaving out those labelled `"-"`.

        With `soft`, the labels are the pairs' `distributions`.
        """
        labels, kept, origin = None, np.arange(len(pairs)), pairs.origin
        if pairs.labels is not None or pairs.probabilities is not None:
            labels = (pairs.distributions if soft else pairs.label_ids)(label_names)
            kept = np.flatnonzero(labels.any(axis=1) if soft else labels >= 0)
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

    def distributions(self, num_labels: int) -> np.ndarray:
        """Returns the labels as `float[pairs, labels]`, whichever kind they are."""
        labels = np.asarray(self.labels)
        return labels if labels.ndim == 2 else np.eye(num_labels, dtype="f4")[labels]

    def _lengths(self) -> np.ndarray:
        """Returns the length of each pair's longer sentence."""
        return np.diff(self.sentences.tokens.row_splits)[self.rows].max(axis=1)

    def by_length(self, words_per_batch: int) -> list[np.ndarray]:
        """Returns the pairs' indices, shortest first, in batches of like cost."""
        return batching.by_length(self._lengths(), words_per_batch // 2)

    def dataset(
        self, batch_size: int, *, shuffle: bool, seed: int | None = None
    ) -> tf.data.Dataset:
        """Returns batches of inputs, with labels if there are any.

        Args:
            batch_size: The most pairs in a batch. Long texts come in smaller ones.
            shuffle: Whether each pass takes a new order, with pairs of like length
                together. If not, pairs keep their order.
            seed: Fixes the orders. By default `keras.utils.set_random_seed` does.
        """
        check_positive("batch_size", batch_size)
        rows = tf.constant(self.rows)
        extras = [tf.constant(x) for x in (self.labels, self.weights) if x is not None]

        def batch(indices: tf.Tensor) -> Any:
            inputs = model_inputs(self.sentences, tf.gather(rows, indices))
            targets = [tf.gather(each, indices) for each in extras]
            return (inputs, *targets) if targets else inputs

        if shuffle:
            seed = random.getrandbits(31) if seed is None else seed
            indices = batching.shuffled(self._lengths(), batch_size, seed)
        else:
            indices = batching.in_order(self._lengths(), batch_size)
        # With autotuning on, closing an iterator can wait for the tuner's thread to
        # wake, which may take a minute (seen in TensorFlow 2.22).
        options = tf.data.Options()
        options.autotune.enabled = False
        return indices.map(batch).prefetch(2).with_options(options)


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
