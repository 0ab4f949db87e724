"""Reading text files, and writing that a kill cannot leave half done."""

import contextlib
import gzip
import io
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

File = Path | zipfile.Path
STAGING_PREFIX = ".staging-"
_DAMAGE = (EOFError, UnicodeError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)


def numbered_lines(file: File) -> Iterator[tuple[int, str]]:
    """Yields the lines of a Unicode file, gzipped or not, that are not blank.

    Bytes that are not UTF-8 become lone surrogates, for the caller to judge.
    """
    with file.open("rb") as raw:
        stream: Any = (
            gzip.GzipFile(fileobj=raw) if file.name.lower().endswith(".gz") else raw
        )
        try:
            encoding = json.detect_encoding(stream.peek(4)[:4])
            with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as lines:
                yield from (
                    each for each in enumerate(lines, 1) if not each[1].isspace()
                )
        except _DAMAGE as error:
            raise ValueError(f"{file} is damaged: {error}") from None


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yields a hidden path in `folder` to write to, and then to rename into place."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=STAGING_PREFIX) as scratch:
        # A path inside, because the temporary folder itself is private to its owner.
        yield Path(scratch, "staged")
