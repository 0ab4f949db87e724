"""The `keras.Model` that `build` returns, with its text handling and labels."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import keras
import more_itertools
import numpy as np
from numpy.typing import ArrayLike

from nli_zoo.arguments import check_positive
from nli_zoo.backend import tf
from nli_zoo.data.batches import EncodedPairs, model_inputs
from nli_zoo.data.columns import Columns
from nli_zoo.data.label_names import NO_LABEL, label_key
from nli_zoo.data.pairs import Pairs, as_list, check_texts
from nli_zoo.data.reading import read_chunks
from nli_zoo.data.shards import read_shards, write_shards
from nli_zoo.models import inference
from nli_zoo.models.attention import Attention, attention_weights
from nli_zoo.models.fitting import PairModel
from nli_zoo.models.parts import SENTENCE_VECTORS
from nli_zoo.optimizers import AdamWithSparseEmbeddings
from nli_zoo.text import BuiltinParser, Preprocessor
from nli_zoo.text.limits import check_readable
from nli_zoo.text.preprocessor import parse_texts
from nli_zoo.text.tokenizer import TEXTS_PER_SLICE

FORMAT_VERSION = 1
_PARSER_FILE = "parser.npz"


class Prediction(NamedTuple):
    """The likeliest label for a pair, and the probability of each label by name."""

    label: str
    probabilities: dict[str, float]


@keras.saving.register_keras_serializable(package="nli_zoo")
class PairClassifier(PairModel):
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
        # Not an attribute that Keras can track: these hold no state of their own.
        self._graph = functools.cache(functools.partial(inference.graph, self))

    def compile_for_labels(
        self, optimizer: keras.optimizers.Optimizer | None = None, *, soft: bool = False
    ) -> None:
        """Compiles with cross-entropy and accuracy, and by default a new optimizer.

        With `soft`, the labels are probabilities, as from `dataset(..., soft=True)`.
        """
        self.compile(
            optimizer=optimizer or AdamWithSparseEmbeddings(),
            loss=f"{'' if soft else 'sparse_'}categorical_crossentropy",
            weighted_metrics=["accuracy"],
        )
        # Otherwise a model saved before its first `fit` loads with a warning.
        self.optimizer.build(self.trainable_variables)

    def dataset(
        self,
        pairs: Pairs | str | os.PathLike[str],
        *,
        shuffle: bool,
        batch_size: int = 128,
        seed: int | None = None,
        soft: bool = False,
        fixed_shapes: bool | None = None,
    ) -> tf.data.Dataset:
        """Returns a tf.data pipeline for `fit`, `evaluate` or `predict`.

        Pairs labelled `"-"` are left out, and spaCy's parses are cached on disk.

        Args:
            pairs: The pairs, with labels for `fit` and `evaluate`. Or a folder from
                `write_shards`.
            shuffle: `True` for training. `False` keeps the pairs in order.
            batch_size: The most pairs in a batch, over all replicas. Long texts come in
                smaller ones.
            seed: Fixes the shuffles. By default `keras.utils.set_random_seed` does.
            soft: Whether to give probabilities as labels: a teacher's, where the pairs
                have them. See `compile_for_labels`.
            fixed_shapes: Whether to pad every batch to one of a few shapes, with filler
                rows of no weight. By default, if the model runs on XLA or a TPU.
        """
        batching = self.batching(batch_size, shuffle=shuffle, seed=seed)
        if fixed_shapes is not None:
            batching = dataclasses.replace(batching, fixed_shapes=fixed_shapes)
        if isinstance(pairs, str | os.PathLike):
            return read_shards(
                pairs, self.preprocessor, self.labels, batching, soft=soft
            )
        encoded = EncodedPairs.encode(pairs, self.preprocessor, self.labels, soft=soft)
        return encoded.dataset(batching)

    def arrays(self, pairs: Pairs) -> tuple[dict[str, np.ndarray], np.ndarray | None]:
        """Returns padded ids and any labels, for `fit` where there is no tf.data."""
        encoded = EncodedPairs.encode(pairs, self.preprocessor, self.labels)
        inputs = model_inputs(encoded.sentences, tf.constant(encoded.rows))
        return {name: ids.numpy() for name, ids in inputs.items()}, encoded.labels

    def write_shards(
        self,
        source: Any,
        folder: str | os.PathLike[str],
        columns: Columns | None = None,
        *,
        soft: bool = False,
        pairs_per_shard: int = 200_000,
    ) -> None:
        """Writes labelled pairs as ids for `dataset`, with one shard in memory.

        Args:
            source: Anything that `nli_zoo.data.read_pairs` takes. A batch comes from
                one shard, so rows should not be sorted by label.
            folder: A new or empty folder.
            columns: For columns that lack the usual names, and for numbered labels.
            soft: As in `dataset`.
            pairs_per_shard: How many rows of the source go into each file.
        """
        size = check_positive("pairs_per_shard", pairs_per_shard)
        chunks = read_chunks(source, columns, size)
        write_shards(chunks, self.preprocessor, self.labels, folder, soft=soft)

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
        if self.preprocessor.needs_spacy:
            encoded = EncodedPairs.encode(
                pairs, self.preprocessor, self.labels, cache=False
            )
            return self._predictions(self.probabilities(encoded))
        check_readable(pairs.texts, pairs.locate_text)
        rows = zip(pairs.premises, pairs.hypotheses, strict=True)
        scores = [
            self._graph("classify")(tf.constant(np.array(some, object), tf.string))
            for some in more_itertools.chunked(rows, TEXTS_PER_SLICE // 2)
        ]
        return self._predictions(np.concatenate(scores))

    def probabilities(self, pairs: EncodedPairs) -> np.ndarray:
        """Returns `float[pairs, labels]`, in order, from batches of like length."""
        scores = self._graph("score")(pairs.sentences, tf.constant(pairs.rows))
        return scores.numpy().astype(float)

    def _predictions(self, scores: np.ndarray) -> list[Prediction]:
        return [
            Prediction(self.labels[best], dict(zip(self.labels, row, strict=True)))
            for best, row in zip(scores.argmax(axis=1), scores.tolist(), strict=True)
        ]

    def get_encoder(self) -> keras.Model:
        """Returns the model from one sentence's padded ids to its vector.

        Raises:
            ValueError: This model reads both sentences together.
        """
        if not inference.has_encoder(self):
            raise ValueError(
                f"{self.name} has no sentence encoder: it reads a pair as a whole."
            )
        return self.get_layer(SENTENCE_VECTORS).encoder

    def encode(self, texts: str | Iterable[str]) -> np.ndarray:
        """Returns `float32[texts, width]` for `match`. One string gives one row."""
        width = self.get_encoder().output.shape[-1]
        texts = check_texts(as_list("texts", texts), _locate_text)
        if not texts:
            return np.empty((0, width), np.float32)
        sentences = self.preprocessor.encode(texts, _locate_text, cache=False)
        return self._graph("encode")(sentences).numpy()

    def match(self, premises: ArrayLike, hypotheses: ArrayLike) -> list[Prediction]:
        """Like `classify`, from what `encode` gave. A single row goes with all."""
        width = self.get_encoder().output.shape[-1]
        sides = [np.atleast_2d(each) for each in (premises, hypotheses)]
        if (
            any(each.shape[1:] != (width,) or each.dtype.kind != "f" for each in sides)
            or len({len(each) for each in sides} - {1}) > 1
        ):
            raise ValueError(
                f"`match` takes two arrays from `encode`, each {width} wide, with "
                "equal numbers of rows or with one row. Received: "
                + " and ".join(f"{each.dtype}{list(each.shape)}" for each in sides)
                + "."
            )
        firsts, seconds = (np.arange(len(each)) for each in sides)
        rows = np.stack(np.broadcast_arrays(firsts, len(firsts) + seconds), axis=1)
        vectors = tf.constant(np.concatenate(sides, dtype=np.float32))
        scores = self._graph("match")(vectors, tf.constant(rows, tf.int64))
        return self._predictions(scores.numpy())

    def attention(self, premise: str, hypothesis: str) -> Attention:
        """Returns the words of one pair, and the attention that each was given.

        Raises:
            ValueError: This model has no attention.
        """
        pair = Pairs([premise], [hypothesis])
        (parsed,) = parse_texts(
            self.preprocessor.parser, pair.texts, pair.locate_text, cache=False
        )
        inputs = model_inputs(self.preprocessor.to_ids(parsed), tf.constant([[0, 1]]))
        premise_words, hypothesis_words = (
            [word.decode() for word in row]
            for row in self.preprocessor.as_read(parsed).tokens.to_list()
        )
        weights = attention_weights(self, inputs)
        return Attention(premise_words, hypothesis_words, **weights)

    def save_assets(self, folder: str) -> None:
        if isinstance(parser := self.preprocessor.parser, BuiltinParser):
            Path(folder, _PARSER_FILE).write_bytes(parser.file())

    def load_assets(self, folder: str) -> None:
        if isinstance(parser := self.preprocessor.parser, BuiltinParser):
            own = BuiltinParser.open(Path(folder, _PARSER_FILE), parser.component)
            self.preprocessor = dataclasses.replace(self.preprocessor, parser=own)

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
    ) -> PairClassifier:
        config = dict(config)
        if (version := config.pop("format_version")) > FORMAT_VERSION:
            raise ValueError(
                f"This model has format version {version}, and this nli_zoo reads "
                f"versions up to {FORMAT_VERSION}. Upgrade nli_zoo."
            )
        config["preprocessor"] = Preprocessor.from_config(config["preprocessor"])
        return super().from_config(config, custom_objects)


def _locate_text(index: int) -> str:
    return f"The text at position {index}"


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
