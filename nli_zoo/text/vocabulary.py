"""Words to ids."""

import collections
import functools
from collections.abc import Iterable, Sequence

import more_itertools

from nli_zoo.backend import tf
from nli_zoo.text.tokenizer import TEXTS_PER_SLICE, normalize, tokenize

_UNKNOWN_IDS = 2**30


class Vocabulary:
    """Gives each word an id, without regard to letter case.

    Id 0 is padding, and `words[i]` has id `i + 1`. No word is reserved. A word that is
    not listed gets an id above those, made from its hash: two unknown words then share
    an id once in a billion.

    Args:
        words: Distinct lower-case words with no white space in them.
        check: Whether to make sure of that. A saved model's words need no check.

    Example:
        >>> import tensorflow as tf
        >>> Vocabulary(["a", "dog"]).lookup(tf.constant(["A", "DOG"])).numpy().tolist()
        [1, 2]
    """

    def __init__(self, words: Iterable[str], *, check: bool = True) -> None:
        self.words = tuple(words)
        if check and self.words:
            self._check()

    def _check(self) -> None:
        seen = set()
        for word, normal in zip(self.words, normalize_all(self.words), strict=True):
            if word != normal or word.split() != [word] or word in seen:
                raise ValueError(
                    "A vocabulary's words must be distinct, in lower case, and without "
                    f"spaces or curly quotes. Received: {word!r}."
                )
            seen.add(word)

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Vocabulary:
        """Returns the words of `texts`, commonest first and then alphabetically."""
        counts: collections.Counter[str] = collections.Counter()
        for some in more_itertools.chunked(dict.fromkeys(texts), TEXTS_PER_SLICE):
            words, _, times = tf.unique_with_counts(normalize(tokenize(some).values))
            counts.update(
                dict(
                    zip(
                        map(bytes.decode, words.numpy()),
                        times.numpy().tolist(),
                        strict=True,
                    )
                )
            )
        return cls(sorted(counts, key=lambda word: (-counts[word], word)))

    def __len__(self) -> int:
        return len(self.words)

    @functools.cached_property
    def table(self) -> tf.lookup.StaticHashTable:
        """The lookup table, which an export has to track."""
        return id_table(self.words)

    def lookup(self, words: tf.Tensor) -> tf.Tensor:
        """Returns the `int32` id of each word."""
        distinct, index = tf.unique(tf.reshape(words, [-1]))
        shape, words = tf.shape(words), normalize(distinct)
        ids = self.table.lookup(words)
        hashes = tf.strings.to_hash_bucket_fast(words, _UNKNOWN_IDS)
        ids = tf.where(ids > 0, ids, len(self) + 1 + tf.cast(hashes, tf.int32))
        return tf.reshape(tf.gather(ids, index), shape)


def id_table(names: Sequence[str]) -> tf.lookup.StaticHashTable:
    """Returns a table that numbers `names` from 1, and gives 0 for anything else."""
    with tf.init_scope():
        # The empty key is there because a table cannot be empty.
        keys = tf.constant(["", *names])
        pairs = tf.lookup.KeyValueTensorInitializer(keys, tf.range(len(names) + 1))
        return tf.lookup.StaticHashTable(pairs, default_value=0)


def normalize_all(words: Sequence[str]) -> list[str]:
    """`normalize`, for Python strings."""
    return [word.decode() for word in normalize(tf.constant(words, tf.string)).numpy()]
