"""Dependency trees as ragged tensors, and how they collapse."""

from collections.abc import Sequence
from typing import NamedTuple

from nli_zoo.backend import tf
from nli_zoo.text.tokenizer import normalize

MAX_WORDS = 4_096


class Trees(NamedTuple):
    """A batch of dependency forests. Each field is `[batch, (words)]`.

    Attributes:
        tokens: The words, as strings or as ids.
        heads: The position of each word's parent in its sentence; -1 for a root.
        relations: Each word's relation to its parent, as strings or as ids.
    """

    tokens: tf.RaggedTensor
    heads: tf.RaggedTensor
    relations: tf.RaggedTensor

    @classmethod
    def from_parses(cls, sentences: Sequence[str], parses: Sequence[str]) -> Trees:
        """Returns trees of strings, from what `SpacyParser.parse` takes and gives."""
        words, fields = split_fields(sentences), split_fields(parses).values
        heads = tf.strings.to_number(fields[::2], tf.int32)
        return cls(words, words.with_values(heads), words.with_values(fields[1::2]))


def split_fields(lines: Sequence[str]) -> tf.RaggedTensor:
    """Splits Python strings at single spaces, into `string[batch, (fields)]`."""
    return tf.strings.split(tf.constant(lines, tf.string), " ")


def collapse(trees: Trees) -> Trees:
    """Turns prepositions and conjunctions into relations, and drops punctuation.

    "sits in cars and vans" becomes sits -prep_in-> cars -conj_and-> vans. A word
    leaves only if its relation-to-be has a word to go on, and a root never does. The
    other children of a word that leaves move up to their nearest ancestor that stays.

    Args:
        trees: Basic trees of strings, with spaCy's English relations.
    """
    words = normalize(trees.tokens.values)
    relations = trees.relations.values
    parents = _parents(trees.heads)
    positions = tf.range(tf.size(parents))
    is_child = parents >= 0

    def labelled(*names: str) -> tf.Tensor:
        return is_child & tf.reduce_any(relations[:, None] == names, axis=1)

    def last_child(chosen: tf.Tensor) -> tf.Tensor:
        """For each word, its last chosen child; negative if it has none."""
        owners = tf.where(chosen, parents, -1)
        return tf.math.unsorted_segment_max(positions, owners, tf.size(parents))

    def of_parent(values: tf.Tensor) -> tf.Tensor:
        return tf.gather(values, tf.maximum(parents, 0))

    is_object = labelled("pobj", "pcomp")
    # In "from behind it", "behind" leaves, so "from" has to stay.
    is_object &= last_child(is_object) < 0
    is_preposition = is_child & (last_child(is_object) >= 0)
    is_object &= of_parent(is_preposition)
    relations_after = tf.where(is_object, "prep_" + of_parent(words), relations)

    conjunction = of_parent(last_child(labelled("cc") & ~is_preposition))
    is_conjunct = labelled("conj") & ~is_preposition & (conjunction >= 0)
    is_conjunction = (conjunction == positions) & of_parent(
        last_child(is_conjunct) >= 0
    )
    joined_by = "conj_" + tf.gather(words, tf.maximum(conjunction, 0))
    relations_after = tf.where(is_conjunct, joined_by, relations_after)

    leaves = is_preposition | is_conjunction | labelled("punct")
    return _remove(
        trees._replace(relations=trees.relations.with_values(relations_after)), leaves
    )


def reaches_root(heads: tf.RaggedTensor) -> tf.RaggedTensor:
    """Tells for each word whether its chain of heads ends, rather than loops."""
    parents = _parents(heads)
    return heads.with_values(_ancestors(parents, tf.ones_like(parents, tf.bool)) < 0)


def starts_of(rows: tf.RaggedTensor) -> tf.Tensor:
    """Returns, for each flat value, where its row starts."""
    return tf.gather(tf.cast(rows.row_starts(), tf.int32), rows.value_rowids())


def _parents(heads: tf.RaggedTensor) -> tf.Tensor:
    """Returns heads as indices into the flat values."""
    return tf.where(heads.values < 0, -1, heads.values + starts_of(heads))


def _ancestors(parents: tf.Tensor, skipped: tf.Tensor) -> tf.Tensor:
    """Returns each word's nearest ancestor that is not skipped, or -1."""
    for _ in range(MAX_WORDS.bit_length()):  # Each round doubles the reach.
        index = tf.maximum(parents, 0)
        climbs = (parents >= 0) & tf.gather(skipped, index)
        parents = tf.where(climbs, tf.gather(parents, index), parents)
    return parents


def _remove(trees: Trees, leaves: tf.Tensor) -> Trees:
    stays = trees.heads.with_values(~leaves)
    counts = tf.cumsum(tf.cast(~leaves, tf.int32))
    before = tf.concat([[0], counts], axis=0)
    row_starts = tf.gather(before, starts_of(stays))
    parents = _ancestors(_parents(trees.heads), leaves)
    renumbered = tf.gather(before, tf.maximum(parents, 0)) - row_starts
    heads = trees.heads.with_values(tf.where(parents < 0, -1, renumbered))
    fields = trees._replace(heads=heads)
    return Trees(*(tf.ragged.boolean_mask(field, stays) for field in fields))
