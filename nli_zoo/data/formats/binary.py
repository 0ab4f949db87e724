"""Reads Parquet and xlsx. Their libraries are imported only when they are needed."""

import contextlib
import itertools
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from nli_zoo.data.columns import Columns
from nli_zoo.data.formats.table import HEADER_SEARCH_ROWS, Header, Row


def read_parquet(stream: IO[bytes]) -> Iterator[Row]:
    """Yields rows, holding one batch of them at a time."""
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(stream).iter_batches(4_096)
        rows = (row for batch in batches for row in batch.to_pylist())
        yield from itertools.starmap(Row, enumerate(rows, start=1))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"which is not a whole Parquet file: {error}") from None


def read_workbook(stream: IO[bytes], columns: Columns) -> Iterator[Row]:
    """Yields the rows of the one sheet that has pairs. Formulas give their values."""
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    except zipfile.BadZipFile, KeyError, OSError:
        raise ValueError("which is a zip file, but no whole xlsx workbook.") from None
    with contextlib.closing(workbook):
        sheets = [each for each in workbook if columns.sheet in (None, each.title)]
        if not sheets:
            raise ValueError(
                f"whose sheets are {workbook.sheetnames}, lacks {columns.sheet!r}."
            )
        header, rows = _find_header(sheets, columns)
        for number, cells in rows:
            if header.holds_data(cells):
                missing = [None] * (len(header.names) - len(cells))
                yield header.row(number, [*cells, *missing])


def _find_header(sheets: list[Any], columns: Columns) -> tuple[Header, Iterator[Any]]:
    found = {}
    seen: list[tuple[int, list[Any]]] = [(1, [])]
    for sheet in sheets:
        sheet.reset_dimensions()  # Some writers record too few rows.
        rows = enumerate(sheet.iter_rows(values_only=True), start=1)
        for number, cells in itertools.islice(rows, HEADER_SEARCH_ROWS):
            if columns.is_header(cells):
                found[sheet.title] = number, cells, rows
                break
            seen.append((number, [cell for cell in cells if cell is not None]))
    if len(found) > 1:
        raise ValueError(
            f"which has pairs in each of the sheets {list(found)}. Choose one with "
            "--sheet (in Python, `Columns(sheet=...)`)."
        )
    if not found:
        number, cells = max(seen, key=lambda row: len(row[1]))
        raise ValueError(f"row {number}: {columns.missing(cells)}")
    ((number, cells, rows),) = found.values()
    try:
        return Header(cells, columns), rows
    except ValueError as error:
        raise ValueError(f"row {number}: {error}") from None
