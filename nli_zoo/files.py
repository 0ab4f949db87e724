"""Reading text files, and writing that a kill cannot leave half done."""

import codecs
import contextlib
import gzip
import io
import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

File = Path | zipfile.Path  # `isinstance` would refuse a `type` alias.
STAGING_PREFIX = ".staging-"
_WINDOWS = "nli_zoo.windows-1252"
_GZIP = b"\x1f\x8b"
_DAMAGE = (EOFError, UnicodeError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)


def _as_windows_1252(error: Any) -> tuple[str, int]:
    bad = error.object[error.start : error.end]
    return bad.decode("cp1252", "surrogateescape"), error.end


# A guess from a sample would go wrong on a stream whose first accent comes late.
codecs.register_error(_WINDOWS, _as_windows_1252)


@contextlib.contextmanager
def open_bytes(file: File | IO[bytes]) -> Iterator[Any]:
    """Yields a stream that can `peek` at a file's bytes, gunzipped if need be."""
    with contextlib.ExitStack() as stack:
        stream: Any = (
            stack.enter_context(file.open("rb")) if isinstance(file, File) else file
        )
        try:
            yield (
                gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == _GZIP else stream
            )
        except _DAMAGE as error:
            name = file if isinstance(file, File) else "standard input"
            raise ValueError(f"{name} is damaged: {error}") from None


def as_text(stream: Any) -> IO[str]:
    """Decodes Unicode or Windows-1252, and leaves line ends as they are."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    errors = _WINDOWS if encoding.startswith("utf-8") else "strict"
    return io.TextIOWrapper(stream, encoding, errors, newline="")


def numbered_lines(file: File) -> Iterator[tuple[int, str]]:
    """Yields the lines of a text file that are not blank."""
    with open_bytes(file) as stream:
        yield from (
            each for each in enumerate(as_text(stream), 1) if not each[1].isspace()
        )


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Writes a UTF-8 file whole, or leaves what was there."""
    with staging(Path(path).parent) as staged:
        staged.write_text(text, "utf-8")
        staged.replace(path)


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yields a hidden path in `folder` to write to, and then to rename into place."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=STAGING_PREFIX) as scratch:
        # A path inside, because the temporary folder itself is private to its owner.
        yield Path(scratch, "staged")
