"""The built-in parser's network: each word picks its head, relation and tag."""

from collections.abc import Sequence
from typing import Any

import keras

from nli_zoo.backend import tf
from nli_zoo.layers import RaggedDense, Recurrent
from nli_zoo.layers.functions import batch_matmul
from nli_zoo.layers.layout import layout_of
from nli_zoo.layers.routing import gather_rows
from nli_zoo.text.tokenizer import normalize
from nli_zoo.text.vocabulary import id_table

_SHAPES = ((r"\p{Ll}+", "x"), (r"\p{Lu}", "X"), (r"\pN", "d"))
_SPELLINGS = 4  # Two endings, a first letter and a shape.
_BUCKETS = 2_048  # For each of those.
_REACH = 8  # A head further off than this is just "far left" or "far right".


class ParserNetwork(keras.Model):
    """BiLSTMs over words and their spelling, then head selection (Zhang et al., 2017).

    It takes what `embed` gives. Its cost is quadratic in a row's length, and its heads
    may form a cycle: `BuiltinParser` sees to both.

    Args:
        words: The lower-case words that have vectors of their own.
        relations: The names of the relations.
        tags: The names of the parts of speech.
        width: The width of a word's vector.
        units: The width of each BiLSTM, in each direction. Tags come from the first.
        arc_units: The width in which words and heads are compared.
    """

    def __init__(
        self,
        words: Sequence[str],
        relations: Sequence[str],
        tags: Sequence[str],
        width: int = 64,
        units: Sequence[int] = (80, 80),
        arc_units: int = 48,
    ) -> None:
        super().__init__(dtype="float32")
        self.table = id_table(words)
        self._first_bucket = len(words) + 1
        rows = self._first_bucket + _SPELLINGS * _BUCKETS
        # From zero, a rare word stays close to an unknown one.
        self.embeddings = self.add_weight((rows, width), "zeros", name="embeddings")

        self.readers = []
        for each in units:
            self.readers.append(Recurrent(each, bidirectional=True, dtype="float32"))
            self.readers[-1].build((None, width))
            width = 2 * each
        self._parts = [arc_units] * 4 + [2 * _REACH + 1]
        self.roles = _dense(width, sum(self._parts))
        self.to_relations = _dense(arc_units, len(relations))
        self.to_tags = _dense(2 * units[0], len(tags))
        self.built = True

    def call(
        self, rows: tf.RaggedTensor, table: tf.Tensor, heads: Any = None
    ) -> dict[str, tf.Tensor]:
        """Returns a row of scores for each flat word, under the names of its fields.

        A root picks itself. Relations are scored for `heads`, or else the best heads.
        """
        layout = layout_of(rows)
        states: list[Any] = [[rows, table]]
        for reader in self.readers:
            states.append(reader(states[-1]))
        seeks, offers, as_child, as_head, by_offset = tf.split(
            self.roles(states[-1].values), self._parts, axis=1
        )

        arcs = batch_matmul(layout.pad(seeks), layout.pad(offers), transpose=True)
        places = tf.range(tf.size(layout.starts)) - layout.starts
        offsets = tf.range(tf.shape(layout.real)[1]) - places[:, None]
        offsets = tf.clip_by_value(offsets, -_REACH, _REACH) + _REACH
        arcs = layout.unpad(arcs) + tf.gather(by_offset, offsets, batch_dims=1)
        arcs += tf.gather(tf.where(layout.real, 0.0, -1e9), layout.sentence)

        if heads is None:
            heads = tf.argmax(arcs, axis=1, output_type=tf.int32)
        parents = heads + layout.starts
        both = tf.nn.relu(as_child + gather_rows(as_head, parents))
        return {
            "heads": arcs,
            "relations": self.to_relations(both),
            "tags": self.to_tags(states[1].values),
        }

    def embed(self, sentences: tf.RaggedTensor) -> tuple[tf.RaggedTensor, tf.Tensor]:
        """Returns `rows` and `table`, such that `table[rows]` is the words' vectors."""
        words, rows = tf.unique(sentences.values)
        lower, shapes = normalize(words), words
        for pattern, mark in _SHAPES:
            shapes = tf.strings.regex_replace(shapes, pattern, mark)
        spaced = "  " + lower + " "
        spellings = [
            tf.strings.substr(spaced, -4, 3),
            tf.strings.substr(spaced, -3, 2),
            tf.strings.substr(spaced, 2, 1),
            tf.strings.substr(shapes, 0, 5),
        ]
        buckets = tf.strings.to_hash_bucket_fast(tf.stack(spellings), _BUCKETS)
        starts = [[self._first_bucket + _BUCKETS * each] for each in range(_SPELLINGS)]
        ids = [self.table.lookup(lower)[None], tf.cast(buckets, tf.int32) + starts]
        vectors = tf.gather(self.embeddings.value, tf.concat(ids, axis=0))
        return sentences.with_values(rows), tf.reduce_sum(vectors, axis=0)


def _dense(inputs: int, units: int) -> RaggedDense:
    layer = RaggedDense(units, dtype="float32")
    layer.build((None, inputs))
    return layer
