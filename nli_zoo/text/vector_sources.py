"""Reads word vectors from a spaCy pipeline or from a text file."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from nli_zoo.files import numbered_lines
from nli_zoo.text.pipelines import DEFAULT_VECTORS, find_pipeline, how_to_install

# Most of a source is never needed, so a vector is read only when it is asked for.
type Entry = tuple[str, Callable[[], np.ndarray]]

_EXPECTED = (
    "A vectors file is text (not word2vec's binary form), with a word and its numbers "
    "on each line, and spaces between them."
)


def read_entries(source: str | os.PathLike[str]) -> Iterator[Entry]:
    """Yields each word of a source with its vector, in the source's own order."""
    name = os.fspath(source)
    if os.path.isfile(name):
        return _read_text_file(Path(name))
    if folder := find_pipeline(name):
        return _read_pipeline(name, folder)
    advice = how_to_install(name if name.isidentifier() else DEFAULT_VECTORS)
    raise FileNotFoundError(
        f"`vectors` is {name!r}, which is neither a file nor a spaCy pipeline. "
        f"{advice} To start from random vectors, pass `vectors=None`."
    )


def _read_pipeline(name: str, folder: Path) -> Iterator[Entry]:
    import spacy

    vocab = spacy.vocab.Vocab().from_disk(folder / "vocab")
    if not vocab.vectors.key2row:
        raise ValueError(
            f"The spaCy pipeline {name!r} has no table of word vectors. "
            f"Use one that has, such as {DEFAULT_VECTORS}."
        )
    read = np.asarray(vocab.vectors.data).__getitem__
    for key, row in vocab.vectors.key2row.items():
        if key in vocab.strings:
            yield vocab.strings[key], partial(read, row)


def _read_text_file(path: Path) -> Iterator[Entry]:
    """Reads GloVe, word2vec and fastText text: a word and its numbers on each line."""
    width = 0
    for number, line in numbered_lines(path):
        # Bytes split on ASCII space alone, and some words hold a no-break space.
        fields = line.encode(errors="replace").split()
        place = f"{path}, line {number}"
        if not width:
            if len(fields) == 2 and all(map(bytes.isdigit, fields)):
                width = int(fields[1])  # The "count width" header.
                continue
            if not (width := _trailing_numbers(fields)):
                raise ValueError(f"{place}: found no numbers. {_EXPECTED}")
        if len(fields) == width and line[0].isspace():
            continue  # Some files have a vector for white space.
        if len(fields) != width + 1 and (found := _trailing_numbers(fields)) != width:
            raise ValueError(
                f"{place}: expected {width} numbers, found {found}. {_EXPECTED}"
            )
        yield (
            b" ".join(fields[:-width]).decode(),
            partial(_to_vector, fields[-width:], place),
        )


def _trailing_numbers(fields: list[bytes]) -> int:
    for count, field in enumerate(reversed(fields[1:])):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields) - 1


def _to_vector(fields: list[bytes], place: str) -> np.ndarray:
    try:
        return np.asarray_chkfinite(np.array(fields).astype(np.float32))
    except ValueError:
        raise ValueError(
            f"{place}: not every value is a finite number. {_EXPECTED}"
        ) from None
