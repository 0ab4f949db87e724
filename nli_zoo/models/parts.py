"""Wiring that architectures share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import keras

from nli_zoo.arguments import check_positive
from nli_zoo.data.pairs import SIDES
from nli_zoo.layers import (
    DistinctWords,
    ForgetWords,
    HeuristicMatch,
    KeepWeights,
    Pooling,
    RaggedDropout,
    Siamese,
    Unpad,
    WordEmbedding,
)

type Inputs = dict[str, keras.KerasTensor]
type Graph = tuple[Inputs, keras.KerasTensor]
type Widths = int | Sequence[int]

# The name of the `Siamese` layer in a model that gives each sentence one vector.
SENTENCE_VECTORS = "siamese"


class Setup(NamedTuple):
    """What `build` hands to an architecture.

    Attributes:
        fields: The inputs that each sentence has: `"tokens"`, and any others.
        words: The vocabulary's words, from id 1.
        embedding: The word vectors, unless the model reads tags.
        num_relations: How many relation ids there are.
        num_labels: How many labels there are.
    """

    fields: Sequence[str]
    words: Sequence[str]
    embedding: WordEmbedding
    num_relations: int
    num_labels: int

    def sentence_inputs(self, prefix: str = "") -> Inputs:
        """Returns the padded inputs for one sentence, by field."""
        return {
            name: keras.Input((None,), dtype="int32", name=prefix + name)
            for name in self.fields
        }

    def pair_inputs(self) -> tuple[Inputs, list[Inputs]]:
        """Returns a model's inputs by their names, and the same by side and field."""
        sides = [self.sentence_inputs(f"{side}_") for side in SIDES]
        return {each.name: each for side in sides for each in side.values()}, sides

    def read_words(
        self, dropout: float, forget: float = 0.0
    ) -> tuple[Inputs, list[Any]]:
        """Returns an encoder's inputs, and `[rows, *other fields, word vectors]`.

        That list is ragged, with a vector for each distinct word: see `DistinctWords`.
        """
        sentence = self.sentence_inputs()
        tokens, *others = Unpad()(list(sentence.values()))
        ids, rows = DistinctWords()(tokens)
        if forget:
            ids = ForgetWords(forget)(ids)
        # A word drops the same elements on both sides, and so still matches itself.
        return sentence, [rows, *others, RaggedDropout(dropout)(self.embedding(ids))]

    def encode_pair(
        self, sentence: Inputs, encoding: Any, name: str = "words"
    ) -> tuple[Inputs, Any]:
        """Returns a model's inputs, and each side's `encoding` of its `sentence`."""
        inputs, sides = self.pair_inputs()
        encoder = keras.Model(sentence, encoding, name="encoder")
        return inputs, Siamese(encoder, name=name)(sides)

    def match_sentences(
        self, sentence: Inputs, vector: Any, heuristics: Sequence[str]
    ) -> Graph:
        """Returns a model's inputs, and the match of each side's sentence `vector`."""
        inputs, vectors = self.encode_pair(sentence, vector, SENTENCE_VECTORS)
        return inputs, HeuristicMatch(heuristics, name="match")(vectors)

    def classify(
        self,
        features: Any,
        widths: Widths = (),
        activation: str = "relu",
        dropout: float = 0.0,
        **options: Any,
    ) -> Any:
        """Returns label probabilities, through dense layers between dropouts."""
        features = RaggedDropout(dropout)(features)
        features = dense_layers(
            features, widths, "classifier", dropout, activation=activation, **options
        )
        return keras.layers.Dense(
            self.num_labels, "softmax", dtype="float32", name="probabilities", **options
        )(features)


def dense_layers(
    features: Any, widths: Widths, name: str, dropout: float = 0.0, **options: Any
) -> Any:
    """Applies a `Dense(width, **options)` of each width, each with any dropout."""
    for index, width in enumerate(widths if isinstance(widths, Sequence) else [widths]):
        units = check_positive(f"{name}_units", width)
        features = keras.layers.Dense(units, name=f"{name}_{index}", **options)(
            features
        )
        if dropout:
            features = RaggedDropout(dropout)(features)
    return features


def chain(*layers: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Returns a function that applies layers in turn, for both sides to share."""

    def apply(features: Any) -> Any:
        for layer in layers:
            features = layer(features)
        return features

    return apply


def keep_alignment(outputs: Sequence[Any]) -> list[Any]:
    """Returns what an alignment layer gave each side, with its weights kept."""
    names = ("over_hypothesis", "over_premise")
    return [
        KeepWeights(name=name)([outputs[side], outputs[side + 2]])
        for side, name in enumerate(names)
    ]


def pool_sides(sides: Sequence[Any], *modes: str) -> Any:
    """Returns each side's words, pooled in each way, as one vector."""
    pooled = [Pooling(mode)(words) for words in sides for mode in modes]
    return keras.layers.Concatenate()(pooled)


def leaf_layers(model: keras.Model) -> Iterator[keras.layers.Layer]:
    """Yields a model's layers, with an encoder's own in place of its `Siamese`."""
    for layer in model.layers:
        yield from layer.encoder.layers if isinstance(layer, Siamese) else [layer]
