"""Reads pairs from JSON Lines."""

import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nli_zoo.data.pairs import SIDES, Pairs
from nli_zoo.files import File, numbered_lines

_FIELDS = {
    "premise": ("premise", "sentence1"),
    "hypothesis": ("hypothesis", "sentence2"),
    "label": ("gold_label", "label"),
}


def read_jsonl(
    path: str | os.PathLike[str] | zipfile.Path, columns: Sequence[str] = ()
) -> Pairs:
    """Reads a JSON Lines file, which may be gzipped.

    Each line has `premise` and `hypothesis`, or `sentence1` and `sentence2`. Either
    every line or none has `gold_label` or `label`. Letter case does not matter.
    Those of `columns` that any line has are kept, as `Pairs.columns`.
    """
    file = path if isinstance(path, zipfile.Path) else Path(path)
    wanted = _FIELDS | {name: (name.lower(),) for name in columns}
    fields: dict[str, list[Any]] = {field: [] for field in wanted}
    lines = []
    shared: dict[Any, Any] = {}  # Premises repeat; keep one copy of each.
    for number, row in _rows(file):
        lines.append(number)
        for field, names in wanted.items():
            value = next((row[name] for name in names if name in row), None)
            if value is None and field in SIDES:
                raise ValueError(
                    f"{file}, line {number}: there is no "
                    f"{' or '.join(map(repr, names))}. The fields are {list(row)}."
                )
            fields[field].append(
                shared.setdefault(value, value) if isinstance(value, str) else value
            )
    if not lines:
        raise ValueError(f"{file} holds no pairs.")
    found = {
        field: values
        for field, values in fields.items()
        if any(value is not None for value in values)
    }
    return Pairs(
        *(found.pop(field, None) for field in _FIELDS),  # type: ignore[arg-type]
        columns=found,
        source=str(file),
        lines=lines,
    )


def _rows(file: File) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in numbered_lines(file):
        try:
            line.encode()
            # A bare number where text belongs is text, digit for digit.
            row = json.loads(line, parse_int=str, parse_float=str, strict=False)
        except UnicodeEncodeError:
            raise ValueError(
                f"{file}, line {number}: not UTF-8. Save the file as UTF-8."
            ) from None
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{file}, line {number}: not JSON ({error.msg}). "
                "Each line must be one JSON object."
            ) from None
        if not isinstance(row, dict):
            raise ValueError(
                f"{file}, line {number}: each line must be one JSON object."
            )
        yield number, {key.strip().lower(): value for key, value in row.items()}
