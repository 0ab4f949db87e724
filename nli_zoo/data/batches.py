"""Pairs as ids, and tf.data pipelines over them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from nli_zoo.backend import tf
from nli_zoo.data.batching import Batching
from nli_zoo.data.pairs import SIDES, Pairs
from nli_zoo.messages import note
from nli_zoo.text import Preprocessor
from nli_zoo.text.sentences import Sentences, places_of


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
    ) -> EncodedPairs:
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

    @property
    def lengths(self) -> np.ndarray:
        """`int[pairs, 2]`: the length of each premise and hypothesis."""
        return np.diff(self.sentences.tokens.row_splits)[self.rows]

    def dataset(self, batching: Batching) -> tf.data.Dataset:
        """Returns batches of inputs, with labels if there are any."""
        arrays = {"rows": self.rows, "labels": self.labels, "weights": self.weights}
        tensors = {k: tf.constant(v) for k, v in arrays.items() if v is not None}
        batch = dataclasses.replace(self, **tensors).batch
        return batching.dataset([self.lengths], lambda _: batch)

    def batch(self, chosen: tf.Tensor, shape: tf.Tensor | None) -> Any:
        """Returns some pairs as Keras takes them.

        Args:
            chosen: Their indices.
            shape: Any `[rows, premise width, hypothesis width]` to pad to. Rows that
                fill it up have no words, and a weight of zero.
        """
        inputs = model_inputs(self.sentences, tf.gather(self.rows, chosen))
        labels, weights = (
            None if each is None else tf.gather(each, chosen)
            for each in (self.labels, self.weights)
        )
        if shape is None:
            return keras.utils.pack_x_y_sample_weight(inputs, labels, weights)
        for name, field in inputs.items():
            width = shape[1 + SIDES.index(name.partition("_")[0])]
            inputs[name] = _padded(field, shape[0], width)
        weights = tf.ones_like(chosen, tf.float32) if weights is None else weights
        labels = None if labels is None else _padded(labels, shape[0])
        return inputs, labels, _padded(weights, shape[0])


def _padded(tensor: tf.Tensor, *sizes: tf.Tensor) -> tf.Tensor:
    """Pads the first axes with zeros, to these sizes."""
    extra = [[0, size - tf.shape(tensor)[axis]] for axis, size in enumerate(sizes)]
    padded = tf.pad(tensor, extra + [[0, 0]] * (tensor.shape.rank - len(sizes)))
    return tf.ensure_shape(padded, [None] * len(sizes) + tensor.shape[len(sizes) :])


def take_rows(
    fields: dict[str, tf.RaggedTensor], chosen: tf.Tensor
) -> dict[str, tf.RaggedTensor]:
    """Returns the `chosen` rows of sentences' fields."""
    words = places_of(fields["tokens"], chosen)
    return {
        name: words.with_values(tf.gather(field.values, words.values))
        for name, field in fields.items()
    }


def sentence_inputs(sentences: Sentences, chosen: tf.Tensor) -> dict[str, tf.Tensor]:
    """Returns the padded fields of the sentences whose rows are `chosen`."""
    fields = take_rows(sentences._asdict(), chosen)
    return {name: field.to_tensor() for name, field in fields.items()}


def model_inputs(sentences: Sentences, rows: tf.Tensor) -> dict[str, tf.Tensor]:
    """Returns the named, padded inputs for the pairs that `rows` picks out."""
    return {
        f"{side}_{name}": field
        for side, chosen in zip(SIDES, tf.unstack(rows, num=2, axis=1), strict=True)
        for name, field in sentence_inputs(sentences, chosen).items()
    }
