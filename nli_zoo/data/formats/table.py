"""Rows of named values, and the header that names them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from nli_zoo.data.columns import Columns

# How far down a header may be, under titles and notes.
HEADER_SEARCH_ROWS = 50


class Row(NamedTuple):
    """One row of a source.

    Attributes:
        number: Its line, row or position.
        fields: Its values by column name.
        fault: Why it could not be read, if it could not.
    """

    number: int
    fields: dict[str, Any]
    fault: str | None = None


class Table(NamedTuple):
    """A source's rows.

    Attributes:
        unit: What a row's number counts: `"line"`, `"row"` or `"position"`.
        rows: The rows, read as they are asked for.
    """

    unit: str
    rows: Iterator[Row]


def is_empty(cell: object) -> bool:
    """Tells whether a cell holds nothing."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


class Header:
    """Names the cells of the rows that are under it."""

    def __init__(self, cells: Sequence[Any], columns: Columns) -> None:
        self._cells = list(cells)
        written = ["" if cell is None else str(cell).strip() for cell in cells]
        roles = columns.roles(written)
        self._needed = 1 + max(map(written.index, roles.values()))
        self._unnamed = {index for index, name in enumerate(written) if not name}
        self.names: list[str] = []
        for place, name in enumerate(written, start=1):
            taken = not name or name in self.names
            self.names.append(f"{name or 'column'}_{place}" if taken else name)

    def holds_data(self, cells: Sequence[Any]) -> bool:
        """Tells whether a row is neither blank nor this header again."""
        return not all(map(is_empty, cells)) and list(cells) != self._cells

    def row(self, number: int, cells: Sequence[Any]) -> Row:
        """Names cells, unless they may have slipped into their neighbours' columns."""
        fields = {
            name: cell
            for index, (name, cell) in enumerate(zip(self.names, cells, strict=False))
            if index not in self._unnamed or not is_empty(cell)
        }
        extra = cells[len(self.names) :]
        if len(cells) < self._needed or not all(map(is_empty, extra)):
            fault = f"it has {len(cells)} fields, and the header has {len(self.names)}."
            return Row(number, {"fields": list(cells)}, fault)
        return Row(number, fields)
