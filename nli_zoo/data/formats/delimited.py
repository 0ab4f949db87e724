"""Reads CSV and TSV."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import more_itertools

from nli_zoo.data.columns import Columns
from nli_zoo.data.formats.table import HEADER_SEARCH_ROWS, Header, Row

_DELIMITERS = "\t,;|"
_LINES_TO_JUDGE_QUOTING = 2_000
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_delimited(text: Iterable[str], columns: Columns) -> Iterator[Row]:
    """Yields the rows under the first line that, at some delimiter, is a header."""
    lines = more_itertools.peekable(enumerate(text, start=1))
    header, delimiter = _find_header(lines, columns)
    width = len(header.names)
    # Corpora publish TSV in which a quote is just a character. Spreadsheets quote.
    is_plain = delimiter == "\t" and _never_quotes(
        [line for _, line in lines[:_LINES_TO_JUDGE_QUOTING]], width
    )
    for number, line in lines:
        cells = _split(line, delimiter)
        if '"' in line and not (is_plain and len(cells) == width):
            ahead = (lines[index][1] for index in itertools.count())
            try:
                cells, following = _unquote(line, ahead, delimiter)
                more_itertools.consume(lines, len(following))
            except csv.Error as error:
                if delimiter != "\t" or len(cells) != width:
                    fault = f"its quotes do not pair up ({error})."
                    yield Row(number, {"fields": cells}, fault)
                    continue
                is_plain = True
        if header.holds_data(cells):
            yield header.row(number, cells)


def _find_header(
    lines: Iterator[tuple[int, str]], columns: Columns
) -> tuple[Header, str]:
    seen = []
    for number, line in itertools.islice(lines, HEADER_SEARCH_ROWS):
        for delimiter in _DELIMITERS:
            try:
                cells = next(
                    csv.reader([line], delimiter=delimiter, skipinitialspace=True)
                )
                if columns.is_header(cells):
                    return Header(cells, columns), delimiter
            except csv.Error:
                continue
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
            if line.strip():
                seen.append((number, delimiter, cells))
    if not seen:
        raise ValueError("line 1: the file is empty.")
    # The likeliest header is the first line of the commonest shape.
    shapes = [(delimiter, len(cells)) for _, delimiter, cells in seen]
    best = max(shapes, key=lambda shape: (shape[1] > 1, shapes.count(shape)))
    number, _, cells = seen[shapes.index(best)]
    raise ValueError(f"line {number}: {columns.missing(cells)}")


def _split(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _unquote(
    line: str, ahead: Iterator[str], delimiter: str
) -> tuple[list[str], list[str]]:
    """Returns the cells of a quoted record, and the further lines that it took."""
    following: list[str] = []
    source = itertools.chain(
        [line], more_itertools.side_effect(following.append, _until_end(ahead))
    )
    padded = delimiter != "\t" and f'{delimiter} "' in line
    cells = next(
        csv.reader(source, delimiter=delimiter, strict=True, skipinitialspace=padded)
    )
    # In a corpus's TSV two stray quotes can pair up, and would swallow whole rows.
    tabs = {each.count("\t") for each in (line, *following) if not each.isspace()}
    if following and delimiter == "\t" and tabs == {len(cells) - 1}:
        raise csv.Error("one is still open at the end of the line")
    return cells, following


def _until_end(lines: Iterator[str]) -> Iterator[str]:
    return more_itertools.iter_suppress(lines, IndexError)


def _never_quotes(lines: Sequence[str], width: int) -> bool:
    """Tells whether each line is a whole row, and some quote is not quoting."""
    rows = [_split(line, "\t") for line in lines if not line.isspace()]
    return all(len(cells) >= width for cells in rows) and any(
        '"' in cell and not _QUOTED.fullmatch(cell)
        for cells in rows
        if len(cells) == width
        for cell in cells
    )
