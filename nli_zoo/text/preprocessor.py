"""Raw text to the ids that a model takes."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import more_itertools
import tensorflow as tf

from nli_zoo.arguments import check_choice
from nli_zoo.text.parser import SpacyParser
from nli_zoo.text.relations import RELATIONS
from nli_zoo.text.tokenizer import TEXTS_PER_SLICE, spaced_words
from nli_zoo.text.trees import MAX_WORDS, Trees, collapse
from nli_zoo.text.vocabulary import Vocabulary, id_table

_STRINGS = tf.RaggedTensorSpec([None, None], tf.string)
_TREES_OF_STRINGS = Trees(
    _STRINGS, tf.RaggedTensorSpec([None, None], tf.int32), _STRINGS
)


@dataclasses.dataclass(frozen=True)
class Preprocessor:
    """Everything between text and ids. It is saved with the model.

    Attributes:
        vocabulary: The words.
        parser: The spaCy pipeline.
        trees: `"basic"` or `"collapsed"`.
        relations: The relations with ids of their own, from 1. Others have id 0.
    """

    vocabulary: Vocabulary
    parser: SpacyParser
    trees: str
    relations: tuple[str, ...]

    def __post_init__(self) -> None:
        check_choice("trees", self.trees, RELATIONS)

    @property
    def num_relations(self) -> int:
        """How many relation ids there are."""
        return len(self.relations) + 1

    @functools.cached_property
    def relation_table(self) -> tf.lookup.StaticHashTable:
        """The lookup table, which an export has to track."""
        return id_table(self.relations)

    def to_ids(self, trees: Trees) -> Trees:
        """Turns basic trees of strings into trees of ids, in core TensorFlow ops."""
        words, heads, relations = (
            collapse(trees) if self.trees == "collapsed" else trees
        )
        return Trees(
            words.with_values(self.vocabulary.lookup(words.values)),
            heads,
            relations.with_values(self.relation_table.lookup(relations.values)),
        )

    @functools.cached_property
    def _traced_to_ids(self) -> Callable[[Trees], Trees]:
        return tf.function(
            self.to_ids, input_signature=[_TREES_OF_STRINGS], autograph=False
        )

    def encode(
        self, texts: Sequence[str], locate: Callable[[int], str], *, cache: bool
    ) -> Trees:
        """Like `parse_texts`, but returns all the trees at once, as ids."""
        parsed = parse_texts(self.parser, texts, locate, cache=cache)
        return Trees.concatenate(map(self._traced_to_ids, parsed))

    def get_config(self) -> dict[str, Any]:
        """Returns JSON for `from_config`."""
        return {
            # One string: Keras is slow to walk a long list.
            "vocabulary": " ".join(self.vocabulary.words),
            "parser": dataclasses.asdict(self.parser),
            "trees": self.trees,
            "relations": list(self.relations),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Preprocessor":
        """Undoes `get_config`. The spaCy pipeline is not needed until a parse."""
        return cls(
            Vocabulary(config["vocabulary"].split()),
            SpacyParser(**config["parser"]),
            config["trees"],
            tuple(config["relations"]),
        )


def parse_texts(
    parser: SpacyParser,
    texts: Sequence[str],
    locate: Callable[[int], str],
    *,
    cache: bool,
) -> Iterator[Trees]:
    """Checks, tokenizes and parses texts, and yields basic trees a slice at a time.

    Args:
        parser: The spaCy pipeline.
        texts: Raw texts.
        locate: Says, for an error message, where the text at an index came from.
        cache: Whether to use the disk cache of parses.
    """
    slices = functools.partial(more_itertools.sliced, n=TEXTS_PER_SLICE)
    sentences = [sentence for some in slices(texts) for sentence in spaced_words(some)]
    for index, sentence in enumerate(sentences):
        if not sentence:
            raise ValueError(f"{locate(index)} is empty.")
        if (count := sentence.count(" ") + 1) > MAX_WORDS:
            raise ValueError(
                f"{locate(index)} has {count:,} tokens. The limit is {MAX_WORDS:,}."
            )
    parses = parser.parse(sentences, cache=cache)
    return map(Trees.from_parses, slices(sentences), slices(parses))
