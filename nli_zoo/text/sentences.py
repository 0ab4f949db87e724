"""What a model reads of a batch of sentences: words, tagged words or trees."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nli_zoo.backend import tf
from nli_zoo.text.trees import Trees, split_fields


class Words(NamedTuple):
    """A batch of sentences.

    Attributes:
        tokens: `[batch, (words)]`: the words, as strings or as ids.
    """

    tokens: tf.RaggedTensor


class TaggedWords(NamedTuple):
    """A batch of tagged sentences. Each field is `[batch, (words)]`.

    Attributes:
        tokens: The words, as strings or as ids.
        tags: Their parts of speech, as strings or as ids.
    """

    tokens: tf.RaggedTensor
    tags: tf.RaggedTensor

    @classmethod
    def from_parses(
        cls, sentences: Sequence[str], parses: Sequence[str]
    ) -> TaggedWords:
        """Returns strings, from what a tagging `SpacyParser` takes and gives."""
        return cls(split_fields(sentences), split_fields(parses))


type Sentences = Words | TaggedWords | Trees


def concatenate(batches: Iterable[Sentences]) -> Sentences:
    """Returns the rows of one or more batches as one."""
    batches = list(batches)
    if len(batches) == 1:
        return batches[0]
    fields = (tf.concat(field, axis=0) for field in zip(*batches, strict=True))
    return type(batches[0])(*fields)


def places_of(field: tf.RaggedTensor, chosen: tf.Tensor) -> tf.RaggedTensor:
    """Returns where the `chosen` rows' words lie among a field's flat values."""
    # A ragged `tf.gather` would walk the whole corpus's row splits for each batch.
    ends = (tf.gather(field.row_splits, each) for each in (chosen, chosen + 1))
    return tf.ragged.range(*(tf.cast(each, tf.int32) for each in ends))
