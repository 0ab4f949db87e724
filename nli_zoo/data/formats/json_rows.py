"""Reads JSON Lines and JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from nli_zoo.data.columns import Columns
from nli_zoo.data.formats.table import Row


class _Number(float):
    """A number that, where text belongs, is text digit for digit."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


_DECODER = json.JSONDecoder(parse_float=_Number, strict=False)


def is_json_lines(line: str, columns: Columns) -> bool:
    """Tells whether a text's first line is one row, and not a whole table."""
    try:
        row = _DECODER.decode(line)
    except json.JSONDecodeError:
        return False
    if not isinstance(row, dict):
        return False
    values = list(row.values())
    nested = [value for value in values if isinstance(value, list | dict)]
    wraps_rows = any(
        isinstance(each, list) and each and isinstance(each[0], dict) for each in nested
    )
    return len(nested) < len(values) and (
        columns.is_header(list(row)) or not wraps_rows
    )


def read_json_lines(lines: Iterable[str]) -> Iterator[Row]:
    """Yields a row for each line that is not blank."""
    for number, line in enumerate(lines, start=1):
        if not line.isspace():
            try:
                yield _row(number, _DECODER.decode(line.lstrip("\ufeff")))
            except json.JSONDecodeError as error:
                fault = f"not JSON ({error.msg}). Each line must be one JSON object."
                yield Row(number, {"fields": [line.rstrip()]}, fault)


def read_json(text: str, columns: Columns) -> Iterator[Row]:
    """Yields the rows of a list of objects, an object around one, or one of columns."""
    try:
        whole = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: not JSON ({error.msg}).") from None
    if isinstance(whole, dict):
        whole = _rows_within(whole, columns)
    if not isinstance(whole, list):
        raise ValueError("line 1: expected a list of objects, one for each pair.")
    return (_row(number, row) for number, row in enumerate(whole, start=1))


def _rows_within(whole: dict[str, Any], columns: Columns) -> list[Any] | None:
    if not columns.is_header(list(whole)):
        lists = [value for value in whole.values() if isinstance(value, list)]
        return lists[0] if len(lists) == 1 else None
    if all(isinstance(value, dict) for value in whole.values()):  # As pandas writes.
        keys = dict.fromkeys(key for column in whole.values() for key in column)
        return [{name: whole[name].get(key) for name in whole} for key in keys]
    if all(isinstance(value, list) for value in whole.values()):
        if len(set(map(len, whole.values()))) > 1:
            raise ValueError("line 1: the columns differ in length.")
        rows = zip(*whole.values(), strict=True)
        return [dict(zip(whole, row, strict=True)) for row in rows]
    return [whole]


def _row(number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(number, value)
    return Row(number, {"fields": [value]}, "each pair must be one JSON object.")
