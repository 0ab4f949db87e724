"""The `keras.Model` that `build` returns, with its text handling and labels."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from nli_zoo.data.batches import EncodedPairs, model_inputs
from nli_zoo.data.pairs import NO_LABEL, Pairs, label_key
from nli_zoo.optimizers import AdamWithSparseEmbeddings
from nli_zoo.text import Preprocessor, Trees

FORMAT_VERSION = 1
_WORDS_PER_BATCH = 12_000
_IDS = tf.RaggedTensorSpec([None, None], tf.int32)


class Prediction(NamedTuple):
    """The likeliest label for a pair, and the probability of each label by name."""

    label: str
    probabilities: dict[str, float]


@keras.saving.register_keras_serializable(package="nli_zoo")
class PairClassifier(keras.Model):
    """A functional model from a pair's ids to label probabilities.

    Args:
        *args: `inputs` and `outputs`, as for `keras.Model`.
        preprocessor: Turns text into the model's inputs.
        labels: The name of each output column.
    """

    def __init__(
        self,
        *args: Any,
        preprocessor: Preprocessor,
        labels: Sequence[str],
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.preprocessor = preprocessor
        self.labels = check_labels(labels)
        self._score = tf.function(
            lambda sentences, rows: self(model_inputs(sentences, rows), training=False),
            input_signature=[
                Trees(_IDS, _IDS, _IDS),
                tf.TensorSpec([None, 2], tf.int64),
            ],
            autograph=False,
        )

    def compile_for_labels(
        self, optimizer: keras.optimizers.Optimizer | None = None
    ) -> None:
        """Compiles with cross-entropy and accuracy, and by default a new optimizer."""
        self.compile(
            optimizer=optimizer or AdamWithSparseEmbeddings(),
            loss="sparse_categorical_crossentropy",
            metrics=["accuracy"],
        )
        # Otherwise a model saved before its first `fit` loads with a warning.
        self.optimizer.build(self.trainable_variables)

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """`keras.Model.fit`, less its warning that a dataset shuffles itself."""
        if isinstance(x, tf.data.Dataset):
            kwargs.setdefault("shuffle", False)
        return super().fit(x, *args, **kwargs)

    def dataset(
        self,
        pairs: Pairs,
        *,
        shuffle: bool,
        batch_size: int = 128,
        seed: int | None = None,
    ) -> tf.data.Dataset:
        """Returns a tf.data pipeline for `fit`, `evaluate` or `predict`.

        Pairs labelled `"-"` are left out, and parses are cached on disk.

        Args:
            pairs: The pairs, with labels for `fit` and `evaluate`.
            shuffle: `True` for training. `False` keeps the pairs in order.
            batch_size: Pairs in a batch.
            seed: Fixes the shuffles. By default `keras.utils.set_random_seed` does.
        """
        encoded = EncodedPairs.encode(pairs, self.preprocessor, self.labels)
        return encoded.dataset(batch_size, shuffle=shuffle, seed=seed)

    def classify(
        self, premises: str | Iterable[str], hypotheses: str | Iterable[str]
    ) -> list[Prediction]:
        """Returns a prediction for each pair of raw texts, in order.

        Args:
            premises: Texts. A single string goes with every hypothesis.
            hypotheses: Texts, or a single string.

        Raises:
            ValueError: A text is empty or too long. The message gives its position.
        """
        pairs = Pairs(premises, hypotheses)
        if not len(pairs):
            return []
        encoded = EncodedPairs.encode(
            pairs, self.preprocessor, self.labels, cache=False
        )
        scores = np.empty((len(pairs), len(self.labels)))
        for batch in encoded.by_length(_WORDS_PER_BATCH):
            scores[batch] = self._score(encoded.sentences, encoded.rows[batch])
        return [
            Prediction(self.labels[best], dict(zip(self.labels, row, strict=True)))
            for best, row in zip(scores.argmax(axis=1), scores.tolist(), strict=True)
        ]

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "format_version": FORMAT_VERSION,
            "preprocessor": self.preprocessor.get_config(),
            "labels": list(self.labels),
        }

    @classmethod
    def from_config(
        cls, config: dict[str, Any], custom_objects: Any = None
    ) -> "PairClassifier":
        config = dict(config)
        if (version := config.pop("format_version")) > FORMAT_VERSION:
            raise ValueError(
                f"This model has format version {version}, and this nli_zoo reads "
                f"versions up to {FORMAT_VERSION}. Upgrade nli_zoo."
            )
        config["preprocessor"] = Preprocessor.from_config(config["preprocessor"])
        return super().from_config(config, custom_objects)


def check_labels(labels: Iterable[object]) -> tuple[str, ...]:
    """Returns label names as strings, having checked that they can be told apart."""
    if isinstance(labels, set | frozenset):  # A set's order changes between runs.
        labels = sorted(labels, key=str)
    names = () if isinstance(labels, str) else tuple(map(str, labels))
    if len(names) < 2 or len(set(map(label_key, names)) - {"", NO_LABEL}) != len(names):
        raise ValueError(
            "`labels` must be two or more names that differ by more than case or "
            f"spaces, and none may be empty or {NO_LABEL!r}. Received: {labels!r}."
        )
    return names
