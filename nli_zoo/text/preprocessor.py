"""Raw text to the ids that a model takes."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import more_itertools

from nli_zoo.arguments import check_choice
from nli_zoo.backend import tf, traced
from nli_zoo.text.builtin_parser import BuiltinParser
from nli_zoo.text.limits import check_readable
from nli_zoo.text.parsers import Parser, parser_config, parser_from_config
from nli_zoo.text.relations import RELATIONS
from nli_zoo.text.sentences import Sentences, TaggedWords, Words, concatenate
from nli_zoo.text.spacy_parser import SpacyParser
from nli_zoo.text.tags import TAGS
from nli_zoo.text.tokenizer import TEXTS_PER_SLICE, spaced_words, tokenize
from nli_zoo.text.trees import Trees, collapse, split_fields
from nli_zoo.text.vocabulary import Vocabulary, id_table


@dataclasses.dataclass(frozen=True)
class Preprocessor:
    """Everything between text and ids. It is saved with the model.

    Attributes:
        vocabulary: The words.
        parser: The parser or tagger, or `None` for a model that reads words alone.
        trees: `"basic"` or `"collapsed"`.
        relations: The relations with ids of their own, from 1. Others have id 0.
    """

    vocabulary: Vocabulary
    parser: Parser | None = None
    trees: str = "basic"
    relations: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("trees", self.trees, RELATIONS)

    @property
    def kind(self) -> type[Sentences]:
        """What the model reads of a sentence. Its fields name the model's inputs."""
        return kind_from(self.parser)

    @property
    def needs_spacy(self) -> bool:
        """Whether part of the work is outside TensorFlow, and so outside an export."""
        return isinstance(self.parser, SpacyParser)

    @property
    def num_relations(self) -> int:
        """How many relation ids there are."""
        return len(self.relations) + 1

    @functools.cached_property
    def annotation_table(self) -> tf.lookup.StaticHashTable:
        """The lookup table of tags or relations, which an export has to track."""
        return id_table(TAGS if self.kind is TaggedWords else self.relations)

    def as_read(self, sentences: Sentences) -> Sentences:
        """Returns sentences of strings with just the words that the model reads."""
        if isinstance(sentences, Trees) and self.trees == "collapsed":
            return collapse(sentences)
        return sentences

    def words_to_ids(self, words: tf.RaggedTensor) -> Sentences:
        """Parses what `tokenize` gave and looks it up, unless `needs_spacy`."""
        if isinstance(self.parser, BuiltinParser):
            return self.to_ids(self.parser.annotate(words))
        return self.to_ids(Words(words))

    def to_ids(self, sentences: Sentences) -> Sentences:
        """Turns what `parse_texts` gives into ids, in core TensorFlow ops."""
        sentences = self.as_read(sentences)
        fields = sentences._asdict()
        for name in sorted(fields.keys() - {"heads"}):
            table = self.vocabulary if name == "tokens" else self.annotation_table
            fields[name] = fields[name].with_values(table.lookup(fields[name].values))
        return type(sentences)(**fields)

    @functools.cached_property
    def _read(self) -> Callable[[Any], Sentences]:
        """The graph that ends in ids: from spaCy's parses, or else from raw texts."""
        if not self.needs_spacy:
            texts = tf.TensorSpec([None], tf.string)
            return traced(lambda raw: self.words_to_ids(tokenize(raw)), texts)
        specs = [
            tf.RaggedTensorSpec([None, None], field_dtype(name))
            for name in self.kind._fields
        ]
        return traced(self.to_ids, self.kind(*specs))

    def encode(
        self, texts: Sequence[str], locate: Callable[[int], str], *, cache: bool
    ) -> Sentences:
        """Like `parse_texts`, but returns all the sentences at once, as ids."""
        if self.needs_spacy:
            slices = parse_texts(self.parser, texts, locate, cache=cache)
        else:
            check_readable(texts, locate)
            slices = map(tf.constant, _slices(texts))
        return concatenate(map(self._read, slices))

    def digest(self) -> str:
        """Returns a fingerprint of everything that decides a text's ids."""
        return hashlib.sha256(json.dumps(self.get_config()).encode()).hexdigest()[:16]

    def get_config(self) -> dict[str, Any]:
        """Returns JSON for `from_config`."""
        return {
            # One string: Keras is slow to walk a long list.
            "vocabulary": " ".join(self.vocabulary.words),
            "parser": self.parser and parser_config(self.parser),
            "trees": self.trees,
            "relations": list(self.relations),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Preprocessor:
        """Undoes `get_config`. The parser is not opened until a parse."""
        return cls(
            Vocabulary(config["vocabulary"].split(), check=False),
            config["parser"] and parser_from_config(config["parser"]),
            config["trees"],
            tuple(config["relations"]),
        )


def kind_from(parser: Parser | None) -> type[Sentences]:
    """Returns the kind of sentences that `parse_texts` makes with `parser`."""
    if parser is None:
        return Words
    return Trees if parser.component == "parser" else TaggedWords


def field_dtype(name: str) -> tf.DType:
    """Returns the type of a sentence's field, before it is turned into ids."""
    return tf.int32 if name == "heads" else tf.string


def parse_texts(
    parser: Parser | None,
    texts: Sequence[str],
    locate: Callable[[int], str],
    *,
    cache: bool,
) -> Iterator[Sentences]:
    """Checks, tokenizes and parses texts, and yields them a slice at a time.

    Args:
        parser: Either kind. With `None`, texts are only tokenized.
        texts: Raw texts.
        locate: Says, for an error message, where the text at an index came from.
        cache: Whether to use the disk cache of spaCy's parses.
    """
    check_readable(texts, locate)
    if isinstance(parser, BuiltinParser):
        return (parser.parse(tf.constant(some)) for some in _slices(texts))
    sentences = [sentence for some in _slices(texts) for sentence in spaced_words(some)]
    if parser is None:
        return (Words(split_fields(some)) for some in _slices(sentences))
    parses = parser.parse(sentences, cache=cache)
    read = (Trees if kind_from(parser) is Trees else TaggedWords).from_parses
    return map(read, _slices(sentences), _slices(parses), strict=True)


def _slices(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return more_itertools.sliced(texts, TEXTS_PER_SLICE)
