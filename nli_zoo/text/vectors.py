"""Chooses the pretrained vectors that a model starts from."""

import dataclasses
import os

import more_itertools
import numpy as np

from nli_zoo import presets
from nli_zoo.messages import note
from nli_zoo.text.tokenizer import spaced_words
from nli_zoo.text.vector_sources import read_entries
from nli_zoo.text.vocabulary import Vocabulary, normalize_all

# Larger chunks live long enough to set off Python's slow, full garbage collections.
_ENTRIES_PER_CHUNK = 500


@dataclasses.dataclass(frozen=True)
class WordVectors:
    """A vocabulary, and the vectors that a source has for it.

    Attributes:
        vocabulary: The words that were asked for, and then the extra ones.
        ids: `int[found]`: the ids of the words that have a vector.
        values: `float[found, width]`: their vectors, as the source has them.
    """

    vocabulary: Vocabulary
    ids: np.ndarray
    values: np.ndarray

    def standardized(self) -> np.ndarray:
        """Returns the values centred, and scaled to a mean square of 1 in each row."""
        centred = self.values - self.values.mean(axis=0) * (len(self.values) > 1)
        return centred / np.maximum(
            np.sqrt(np.mean(centred**2, axis=1, keepdims=True)), 1e-12
        )


def load_vectors(
    source: str | os.PathLike[str], vocabulary: Vocabulary, size: int = 0
) -> WordVectors:
    """Finds vectors for a vocabulary, and prints how many of its words have one.

    A word takes its lower-case entry, or else the first entry in another case.

    Args:
        source: A preset's name, a spaCy pipeline's name or folder, or a GloVe, word2vec
            or fastText text file, which may be gzipped.
        vocabulary: The words that are needed.
        size: Grow the vocabulary to this many words with the source's first words,
            which are its commonest.
    """
    words = dict.fromkeys(vocabulary.words)
    is_preset = source in presets.list_presets() and not os.path.isfile(source)
    found = (_from_preset if is_preset else _from_entries)(
        os.fspath(source), words, size
    )
    covered = sum(word in found for word in vocabulary.words)
    if not found or (len(vocabulary) and not covered):
        raise ValueError(f"{source} has a vector for no word of the vocabulary.")
    coverage = f"{len(words) - len(vocabulary):,} common words"
    if len(vocabulary):
        share = covered / len(vocabulary)
        coverage = (
            f"{covered:,} of {len(vocabulary):,} words ({share:.1%}) and {coverage}"
        )
    note(f"Vectors from {source}: {coverage}.")
    ids = [index for index, word in enumerate(words, start=1) if word in found]
    values = np.stack([found[word] for word in words if word in found])
    return WordVectors(Vocabulary(words, check=False), np.array(ids), values)


def _from_preset(name: str, words: dict[str, None], size: int) -> dict[str, np.ndarray]:
    """Grows `words` to `size`, and returns the vectors that there are for them."""
    found = dict(zip(*presets.word_vectors(name), strict=True))
    for word in found:
        if len(words) < size:
            words[word] = None
    return found


def _from_entries(
    name: str, words: dict[str, None], size: int
) -> dict[str, np.ndarray]:
    """Likewise, for a source whose entries are written in any way."""
    found: dict[str, np.ndarray] = {}
    exact = set()
    for entries in more_itertools.chunked(read_entries(name), _ENTRIES_PER_CHUNK):
        written = [word for word, _ in entries]
        normals = normalize_all(written)
        # An entry that the tokenizer would split could never be looked up.
        tokens = spaced_words(written) if len(words) < size else [""] * len(written)
        for (word, vector), normal, token in zip(entries, normals, tokens, strict=True):
            if len(words) < size and token == word and word.split() == [word]:
                words[normal] = None
            if normal in words and normal not in exact:
                if word == normal:
                    exact.add(normal)
                if word == normal or normal not in found:
                    found[normal] = vector()
    return found
