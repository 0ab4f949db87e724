"""The table of architectures, and `build`."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from nli_zoo.arguments import check_choice, check_positive
from nli_zoo.data.pairs import NLI_LABELS, Pairs
from nli_zoo.layers import WordEmbedding
from nli_zoo.models import tbcnn_pair
from nli_zoo.models.classifier import PairClassifier, check_labels
from nli_zoo.models.parts import Graph
from nli_zoo.text import Preprocessor, SpacyParser, Vocabulary, load_vectors
from nli_zoo.text.pipelines import DEFAULT_PARSER, DEFAULT_VECTORS
from nli_zoo.text.relations import RELATIONS


class Architecture(NamedTuple):
    """A row of the zoo.

    Attributes:
        wire: Makes the graph. Its keyword-only arguments are the model's options.
        tuned: The best `Settings` known for SNLI, as a dict.
        paper: The paper's `Settings`, as a dict.
    """

    wire: Callable[..., Graph]
    tuned: dict[str, Any]
    paper: dict[str, Any]


ARCHITECTURES = {
    "tbcnn_pair": Architecture(tbcnn_pair.wire, tbcnn_pair.TUNED, tbcnn_pair.PAPER),
}

_RANDOM_VECTOR_WIDTH = 300


def list_models() -> list[str]:
    """Returns the names that `build` takes."""
    return list(ARCHITECTURES)


def build(
    name: str,
    *,
    labels: Sequence[str] = NLI_LABELS,
    vocabulary: Pairs | Iterable[str] | Vocabulary = (),
    vocabulary_size: int = 60_000,
    vectors: str | os.PathLike[str] | None = DEFAULT_VECTORS,
    embedding_dim: int | None = None,
    parser: str | os.PathLike[str] = DEFAULT_PARSER,
    trees: str = "basic",
    relations: Sequence[str] | None = None,
    **options: Any,
) -> PairClassifier:
    """Returns a compiled, untrained model.

    Args:
        name: One of `list_models()`.
        labels: The label names.
        vocabulary: The training pairs, or texts, whose words the model is to know.
            A `Vocabulary` is taken exactly as it is.
        vocabulary_size: The most words to know. Those of `vocabulary` come first, and
            the commonest words of `vectors` fill the room that is left.
        vectors: A spaCy pipeline, or a GloVe, word2vec or fastText text file. `None`
            starts every word at random.
        embedding_dim: The width of a word vector: that of `vectors`, or else 300.
        parser: The spaCy pipeline to parse with, as a name or a folder.
        trees: `"basic"` or `"collapsed"`.
        relations: The relations that get weights of their own. By default, the
            common ones of spaCy's English pipelines.
        **options: The architecture's own, such as `units` and `dropout`.
    """
    wire = ARCHITECTURES[check_choice("name", name, ARCHITECTURES)].wire
    for option in options:
        check_choice("option", option, [*_keywords(wire), *_keywords(build)])
    labels = check_labels(labels)
    check_choice("trees", trees, RELATIONS)
    spacy_parser = SpacyParser.open(parser)

    size = check_positive("vocabulary_size", vocabulary_size)
    if isinstance(vocabulary, Vocabulary):
        size = len(vocabulary)
    else:
        vocabulary = Vocabulary(Vocabulary.from_texts(_texts(vocabulary)).words[:size])
    vocabulary, embedding = _embedding(vocabulary, size, vectors, embedding_dim)
    relations = (
        RELATIONS[trees] if relations is None else tuple(dict.fromkeys(relations))
    )
    preprocessor = Preprocessor(vocabulary, spacy_parser, trees, relations)

    inputs, outputs = wire(
        embedding, preprocessor.num_relations, len(labels), **options
    )
    model = PairClassifier(
        inputs, outputs, name=name, preprocessor=preprocessor, labels=labels
    )
    model.compile_for_labels()
    return model


def _keywords(function: Callable[..., Any]) -> list[str]:
    return inspect.getfullargspec(function).kwonlyargs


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
