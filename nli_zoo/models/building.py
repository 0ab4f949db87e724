"""`build`: a name and options in, a compiled model with its text handling out."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import keras

from nli_zoo import presets
from nli_zoo.arguments import check_choice, check_like, check_positive
from nli_zoo.data.label_names import NLI_LABELS
from nli_zoo.data.pairs import Pairs
from nli_zoo.layers import WordEmbedding
from nli_zoo.models import own_encoder
from nli_zoo.models.classifier import PairClassifier, check_labels
from nli_zoo.models.parts import Setup
from nli_zoo.models.zoo import ARCHITECTURES, Architecture
from nli_zoo.text import Preprocessor, Vocabulary, load_vectors
from nli_zoo.text.builtin_parser import BUILTIN
from nli_zoo.text.parsers import open_parser
from nli_zoo.text.relations import RELATIONS

_RANDOM_VECTOR_WIDTH = 300


def build(
    name: str | keras.layers.Layer,
    *,
    labels: Sequence[str] = NLI_LABELS,
    vocabulary: Pairs | Iterable[str] | Vocabulary = (),
    vocabulary_size: int = 60_000,
    vectors: str | os.PathLike[str] | None = presets.DEFAULT,
    embedding_dim: int | None = None,
    parser: str | os.PathLike[str] = BUILTIN,
    trees: str | None = None,
    relations: Sequence[str] | None = None,
    **options: Any,
) -> PairClassifier:
    """Returns a compiled, untrained model.

    Args:
        name: One of `list_models()`. Or a sentence encoder of your own: a layer from
            masked `[batch, words, width]` word vectors to `[batch, any]`.
        labels: The label names.
        vocabulary: The training pairs, or texts, whose words the model is to know.
            A `Vocabulary` is taken exactly as it is.
        vocabulary_size: The most words to know. Those of `vocabulary` come first, and
            the commonest words of `vectors` fill the room that is left.
        vectors: A preset, a spaCy pipeline, or a GloVe, word2vec or fastText text file.
            `None` starts every word at random.
        embedding_dim: The width of a word vector: that of `vectors`, or else 300.
        parser: What to parse or tag with: `"builtin"`, a file from `recipes/parser.py`,
            or a spaCy pipeline's name or folder. Models that read words alone never
            open it.
        trees: `"basic"`, the default for tree models, or `"collapsed"`. With either,
            your own encoder is called on `[vectors, heads, relations]`.
        relations: The relations that get weights of their own. By default, the
            common ones of spaCy's English pipelines.
        **options: The architecture's own, such as `units` and `dropout`.
    """
    if isinstance(name, keras.layers.Layer):
        own = partial(own_encoder.wire, name)
        name, row = "own_encoder", Architecture(own, {}, "parser" if trees else None)
    else:
        row = ARCHITECTURES[check_choice("name", name, ARCHITECTURES)]
    defaults = _keywords(row.wire) | _keywords(build)
    for option, value in options.items():
        check_like(option, value, defaults[check_choice("option", option, defaults)])
    labels = check_labels(labels)
    if row.component != "parser" and (trees or relations):
        raise ValueError(f"{name} reads no trees, so takes no `trees` or `relations`.")
    trees = check_choice("trees", trees or "basic", RELATIONS)
    if relations is None:
        relations = RELATIONS[trees] if row.component == "parser" else ()
    opened = open_parser(parser, row.component) if row.component else None

    size = check_positive("vocabulary_size", vocabulary_size)
    if isinstance(vocabulary, Vocabulary):
        size = len(vocabulary)
    else:
        words = Vocabulary.from_texts(_texts(vocabulary)).words
        vocabulary = Vocabulary(words[:size], check=False)
    if row.component == "tagger":  # The feature classifiers use no word vectors.
        vectors = None
    vocabulary, embedding = _embedding(vocabulary, size, vectors, embedding_dim)
    preprocessor = Preprocessor(
        vocabulary, opened, trees, tuple(dict.fromkeys(relations))
    )

    fields = preprocessor.kind._fields
    setup = Setup(
        fields, vocabulary.words, embedding, preprocessor.num_relations, len(labels)
    )
    inputs, outputs = row.wire(setup, **options)
    model = PairClassifier(
        inputs, outputs, name=name, preprocessor=preprocessor, labels=labels
    )
    model.compile_for_labels()
    return model


def _keywords(function: Callable[..., Any]) -> dict[str, Any]:
    return inspect.getfullargspec(function).kwonlydefaults or {}


def _texts(source: Pairs | Iterable[str]) -> Iterable[str]:
    if isinstance(source, str | os.PathLike):
        raise TypeError(
            "`vocabulary` must be Pairs, a list of texts or a Vocabulary. "
            f"Received: {source!r}."
        )
    return source.texts if isinstance(source, Pairs) else source


def _embedding(
    vocabulary: Vocabulary,
    size: int,
    source: str | os.PathLike[str] | None,
    width: int | None,
) -> tuple[Vocabulary, WordEmbedding]:
    """Returns the vocabulary, grown to `size` from `source`, and its embedding."""
    if source is None:
        width = check_positive(
            "embedding_dim", _RANDOM_VECTOR_WIDTH if width is None else width
        )
        return vocabulary, WordEmbedding(len(vocabulary) + 1, width, name="embedding")
    vectors = load_vectors(source, vocabulary, size)
    found_width = vectors.values.shape[1]
    if width not in (None, found_width):
        raise ValueError(
            f"`embedding_dim` is {width}, but the vectors of {source} are "
            f"{found_width} wide. Leave `embedding_dim` out, or pass `vectors=None`."
        )
    embedding = WordEmbedding(
        len(vectors.vocabulary) + 1, found_width, name="embedding"
    )
    embedding.build()
    table = embedding.embeddings.numpy()
    table[vectors.ids] = embedding.scale * vectors.standardized()
    embedding.embeddings.assign(table)
    return vectors.vocabulary, embedding
