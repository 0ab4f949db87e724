"""Writes predictions as JSON Lines or as CSV."""

import csv
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

import more_itertools

_ROWS_TO_FIND_COLUMNS = 1_000
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_HARMLESS = re.compile(r"-|[+-]?\d*\.?\d+(?:[eE][+-]?\d+)?")
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def write_json_lines(rows: Iterable[dict[str, Any]], output: IO[str]) -> None:
    """Writes an object on each line. What JSON has no form for becomes text or null."""
    for row in rows:
        output.write(_to_json(row) + "\n")


def write_csv(
    rows: Iterable[dict[str, Any]], output: IO[str], labels: Sequence[str]
) -> None:
    """Writes a header and rows, with a column for each label's probability.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. Columns
    that the first rows did not have go together into `other`, as JSON.
    """
    first, rows = more_itertools.spy(rows, _ROWS_TO_FIND_COLUMNS)
    ours = ["label", *(f"probabilities.{label}" for label in labels), "error", "other"]
    found = dict.fromkeys(name for row in first for name in row)
    names = [name for name in found if name not in (*ours, "probabilities", "fields")]
    writer = csv.writer(output)
    writer.writerow(map(_cell, names + ours))
    for row in rows:
        rest = dict(row)
        shares = rest.pop("probabilities") or {}
        cells = [rest.pop(name, None) for name in (*names, "label")]
        cells += [*map(shares.get, labels), rest.pop("error", None), rest or None]
        writer.writerow(map(_cell, cells))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = _to_json(value) if isinstance(value, dict | list) else str(value)
    is_formula = _FORMULA.match(text) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if is_formula else text


def _to_json(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_without_nan(value))


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nan(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
