"""Opens any source of pairs as a table."""

import contextlib
import dataclasses
import io
import itertools
import os
import sys
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import more_itertools

from nli_zoo.data.columns import Columns
from nli_zoo.data.formats.binary import read_parquet, read_workbook
from nli_zoo.data.formats.delimited import read_delimited
from nli_zoo.data.formats.json_rows import is_json_lines, read_json, read_json_lines
from nli_zoo.data.formats.table import Row, Table
from nli_zoo.data.pairs import SIDES, Pairs, as_list
from nli_zoo.files import as_text, open_bytes

STANDARD_INPUT = "-"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclasses.dataclass(frozen=True)
class Named:
    """Rows that are in no file, with a name for error messages."""

    source: str
    rows: Iterable[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows)


def is_file(source: Any) -> bool:
    """Tells whether a source names a file, or standard input."""
    return isinstance(source, str | os.PathLike | zipfile.Path)


def name_of(source: Any) -> str | None:
    """Returns what error messages call a source."""
    if not is_file(source):
        return source.source if isinstance(source, Pairs | Named) else None
    return "standard input" if source == STANDARD_INPUT else str(source)


@contextlib.contextmanager
def open_table(source: Any, columns: Columns) -> Iterator[Table]:
    """Yields a source's rows. A file's kind is told from its content.

    Errors in a file as a whole read on from its name, as in "line 3: ...".
    """
    if not is_file(source):
        yield Table("position", _python_rows(source))
        return
    if source == STANDARD_INPUT:
        source = sys.stdin.buffer
    with open_bytes(
        Path(source) if isinstance(source, str | os.PathLike) else source
    ) as stream:
        start = stream.peek(4)[:4]
        if start == _OLD_EXCEL:
            raise ValueError("which is an old or encrypted workbook. Save it as xlsx.")
        if start in (b"PAR1", b"PK\3\4"):  # Both are read from the end.
            whole = stream if stream.seekable() else io.BytesIO(stream.read())
            is_parquet = start == b"PAR1"
            yield Table(
                "row",
                read_parquet(whole) if is_parquet else read_workbook(whole, columns),
            )
        else:
            yield _text_table(as_text(stream), str(source).lower(), columns)


def _text_table(text: Iterable[str], name: str, columns: Columns) -> Table:
    leading, rest = more_itertools.before_and_after(str.isspace, text)
    blank = list(leading)
    first, rest = more_itertools.spy(rest)
    lines = itertools.chain(blank, rest)
    opening = "".join(first).lstrip()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv"):  # A title may start with a bracket.
        return Table("line", read_delimited(lines, columns))
    said_lines = suffix in (".jsonl", ".ndjson") and not opening.startswith("[")
    if said_lines or is_json_lines(opening, columns):
        return Table("line", read_json_lines(lines))
    if suffix == ".json" or opening.startswith(("{", "[")):
        return Table("row", read_json("".join(lines), columns))
    return Table("line", read_delimited(lines, columns))


def _python_rows(source: Any) -> Iterator[Row]:
    """Reads `Pairs`, a data frame, a dict of columns, or a list of dicts or tuples."""
    if isinstance(source, Pairs):
        source = source.as_columns()
    elif hasattr(source, "isna"):  # A data frame, in which a gap is a NaN.
        source = source.astype(object).mask(source.isna(), None).to_dict("list")
    if isinstance(source, Mapping):
        lists = {str(name): as_list(name, values) for name, values in source.items()}
        rows = zip(*lists.values(), strict=True)
        source = (dict(zip(lists, row, strict=True)) for row in rows)
    for position, row in enumerate(source):
        if isinstance(row, Mapping):
            yield Row(position, dict(row))
        elif (
            isinstance(row, Sequence)
            and not isinstance(row, str)
            and len(row) in (2, 3)
        ):
            yield Row(position, dict(zip((*SIDES, "label"), row, strict=False)))
        else:
            fault = (
                "expected a dict, or (premise, hypothesis), with or without a label."
            )
            yield Row(position, {"fields": [row]}, fault)
