"""A parser and tagger in core TensorFlow ops, which fits inside a SavedModel."""

import dataclasses
import functools
import hashlib
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nli_zoo import compact
from nli_zoo.backend import outside_scopes, require_tensorflow_backend, tf, traced
from nli_zoo.layers.modes import serving
from nli_zoo.text.blocks import in_blocks
from nli_zoo.text.parser_network import ParserNetwork
from nli_zoo.text.sentences import TaggedWords, places_of
from nli_zoo.text.tokenizer import tokenize
from nli_zoo.text.trees import Trees, starts_of

BUILTIN = "builtin"
# Longer texts are parsed in pieces, which keeps the cost linear.
LONGEST_PIECE = 96

_WORDS_PER_BLOCK = 4_000
_PACKAGED = Path(__file__).with_name("builtin_parser.npz")


@dataclasses.dataclass(frozen=True)
class BuiltinParser:
    """Parses or tags with a small network that was taught by a spaCy pipeline.

    Make one with `BuiltinParser.open`. A saved model holds a copy of its parser.

    Attributes:
        identity: A digest of `packed`.
        component: `"parser"` or `"tagger"`.
        packed: The parser's file. If it is empty, the one in the package is read.
    """

    identity: str
    component: str = "parser"
    packed: bytes = dataclasses.field(default=b"", repr=False, compare=False)

    @classmethod
    def open(
        cls, path: str | os.PathLike[str] = BUILTIN, component: str = "parser"
    ) -> BuiltinParser:
        """Returns the package's parser, or one that `recipes/parser.py` wrote."""
        path = _PACKAGED if path == BUILTIN else Path(path)
        packed = path.read_bytes()
        try:
            compact.describe(packed)["imitates"]
        except ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile:
            raise ValueError(
                f"{path} is not a whole parser from recipes/parser.py."
            ) from None
        digest = hashlib.sha256(packed).hexdigest()[:8]
        return cls(f"{BUILTIN}-{digest}", component, packed)

    def file(self) -> bytes:
        """Returns the bytes to save with a model."""
        if self.packed:
            return self.packed
        if (packaged := self.open()).identity != self.identity:
            raise ValueError(
                f"This model was trained with the parser {self.identity}, but has only "
                f"{packaged.identity}. Open it with `nli_zoo.load`, not from a config."
            )
        return packaged.packed

    @functools.cached_property
    def _opened(self) -> tuple[dict[str, Any], ParserNetwork]:
        return _open(self.file())

    @property
    def network(self) -> ParserNetwork:
        """The network, whose weights and table an export has to track."""
        return self._opened[1]

    @property
    def imitates(self) -> str:
        """The identity of the `SpacyParser` that labelled the training sentences."""
        return self._opened[0]["imitates"][self.component]

    @functools.cached_property
    def parse(self) -> Callable[[tf.Tensor], Trees | TaggedWords]:
        """`annotate`, from a tensor of raw texts, as a graph."""
        texts = tf.TensorSpec([None], tf.string)
        return traced(lambda raw: self.annotate(tokenize(raw)), texts)

    @serving()
    def annotate(self, words: tf.RaggedTensor) -> Trees | TaggedWords:
        """Returns strings, for what `tokenize` gave. The trees have no cycles."""
        require_tensorflow_backend("The built-in parser")
        field = "tags" if self.component == "tagger" else "relations"
        pieces = _cut(words)
        rows, table = self.network.embed(pieces)

        def parse(chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            places = places_of(pieces, chosen)
            distinct, own = tf.unique(tf.gather(rows.values, places.values))
            scores = self.network(places.with_values(own), tf.gather(table, distinct))
            found = [tf.argmax(scores[field], axis=1, output_type=tf.int32)]
            if field == "relations":
                parents, is_root = _choose_parents(scores["heads"], starts_of(places))
                found.append(tf.where(is_root, -1, tf.gather(places.values, parents)))
            return places.values, tf.stack(found, axis=1)

        spec = tf.TensorSpec([None, 1 + (field == "relations")], tf.int32)
        found = in_blocks(parse, pieces.row_lengths(), _WORDS_PER_BLOCK, spec)
        names = tf.gather(self._opened[0]["network"][field], found[:, 0])
        if field == "tags":
            return TaggedWords(words, words.with_values(names))
        is_root = found[:, 1] < 0
        heads = tf.where(is_root, -1, found[:, 1] - starts_of(words))
        relations = tf.where(is_root, "ROOT", names)
        return Trees(words, words.with_values(heads), words.with_values(relations))


@functools.lru_cache(maxsize=2)
def _open(packed: bytes) -> tuple[dict[str, Any], ParserNetwork]:
    description = compact.describe(packed)

    def make() -> ParserNetwork:
        network = ParserNetwork(**description["network"])
        network.set_weights(compact.unpack(packed))
        return network

    return description, outside_scopes(make)


def _cut(words: tf.RaggedTensor) -> tf.RaggedTensor:
    """Cuts each over-long row into sentences, and any over-long sentence anywhere."""

    def cut_before(chosen: tf.Tensor) -> tf.RaggedTensor:
        starts = tf.where(chosen)[:, 0]
        return tf.RaggedTensor.from_row_starts(words.values, starts, validate=False)

    places = tf.range(tf.size(words.values))
    is_long = tf.gather(words.row_lengths() > LONGEST_PIECE, words.value_rowids())
    is_end = tf.reduce_any(words.values[:, None] == [".", "!", "?"], axis=1)
    follows_end = tf.roll(is_end, 1, axis=0) & ~is_end
    sentences = cut_before((places == starts_of(words)) | (is_long & follows_end))
    return cut_before((places - starts_of(sentences)) % LONGEST_PIECE == 0)


def _choose_parents(arcs: tf.Tensor, starts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each word's best head as a flat index, and whether it is a root instead.

    A word that picks itself is a cycle of one. The root of any cycle is its word that
    came nearest to picking itself.
    """
    places = tf.range(tf.size(starts))
    parents = tf.argmax(arcs, axis=1, output_type=tf.int32) + starts
    own = tf.gather(arcs, places - starts, batch_dims=1) - tf.reduce_max(arcs, axis=1)
    far, nearest = parents, own
    for _ in range(LONGEST_PIECE.bit_length()):  # Each round doubles the reach.
        nearest = tf.maximum(nearest, tf.gather(nearest, far))
        far = tf.gather(far, far)
    on_cycle = tf.math.unsorted_segment_sum(tf.ones_like(far), far, tf.size(far)) > 0
    return parents, on_cycle & (own == nearest)
