"""Reads pairs from files, data frames and lists."""

import array
import contextlib
import json
import numbers
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import more_itertools

from nli_zoo.data.columns import Columns, column_key
from nli_zoo.data.formats.sources import name_of, open_table
from nli_zoo.data.formats.table import Row, is_empty
from nli_zoo.data.label_names import NO_LABEL
from nli_zoo.data.pairs import SIDES, Pairs, Place

PROBABILITIES = "probabilities"


class Example(NamedTuple):
    """A row, with the roles of its columns worked out.

    Attributes:
        row: The row as it was read.
        place: Where it is, such as "pairs.csv, line 7".
        roles: The names of its premise, hypothesis and any label column.
        error: Why it cannot be used, if it cannot.
    """

    row: Row
    place: Place
    roles: dict[str, str]
    error: str | None = None

    def text(self, side: str) -> Any:
        """Returns the premise or the hypothesis. A number is text too."""
        value = self.row.fields[self.roles[side]]
        return "" if value is None else _as_text(value)

    def label(self, columns: Columns) -> Any:
        """Returns the label, by name if `columns` has names; or `None`."""
        value = self.row.fields.get(self.roles.get("label", ""))
        if is_empty(value):
            return None
        if (
            isinstance(value, float) and value.is_integer()
        ):  # As beside a gap in pandas.
            value = int(value)
        label = str(_as_text(value))
        if columns.label_names and label.strip().removeprefix("-").isdecimal():
            names = {-1: NO_LABEL} | dict(enumerate(columns.label_names))
            return names.get(int(label), label)
        return label


def _as_text(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value) if isinstance(value, numbers.Number) else value


def stream_examples(source: Any, columns: Columns) -> Iterator[Example]:
    """Yields every row of a source in order, whether or not it is usable.

    Raises:
        ValueError: The source as a whole cannot be read.
    """
    name = name_of(source)
    try:
        with open_table(source, columns) as (unit, rows):
            for row in rows:
                yield _example(row, Place(name, unit, row.number), columns)
    except ValueError as error:
        if name is None or str(error).startswith(name):
            raise
        raise ValueError(f"{name}, {error}") from None


def _example(row: Row, where: Place, columns: Columns) -> Example:
    fault, roles = row.fault, {}
    if fault is None:
        try:
            roles = columns.roles(list(row.fields))
        except ValueError as error:
            fault = str(error)
    return Example(row, where, roles, fault and f"{where}: {fault}")


def read_pairs(
    source: Any, columns: Columns | None = None, *, keep: Collection[str] | None = None
) -> Pairs:
    """Reads all of a source's pairs.

    Args:
        source: A CSV, TSV, JSON Lines, JSON, Parquet or xlsx file, gzipped or not, or
            `"-"` for standard input. Or a pandas frame, a dict of columns, a list of
            dicts, a list of `(premise, hypothesis[, label])`, or `Pairs`.
        columns: For columns that lack the usual names, and for numbered labels.
        keep: The other columns to keep, as `Pairs.columns`. By default, all.

    Raises:
        ValueError: A row is bad. The message gives its place and the cause.
    """
    if isinstance(source, Pairs):
        return source
    columns = columns or Columns()
    return _collect(stream_examples(source, columns), source, columns, keep)


def read_chunks(source: Any, columns: Columns | None, size: int) -> Iterator[Pairs]:
    """Like `read_pairs`, but yields `size` pairs at a time and no other columns."""
    if isinstance(source, Pairs):
        yield from map(source.take, more_itertools.sliced(range(len(source)), size))
        return
    columns = columns or Columns()
    for chunk in more_itertools.ichunked(stream_examples(source, columns), size):
        yield _collect(chunk, source, columns, keep=())


def _collect(
    examples: Iterable[Example],
    source: Any,
    columns: Columns,
    keep: Collection[str] | None,
) -> Pairs:
    wanted = None if keep is None else {column_key(name): name for name in keep}
    texts: dict[str, list[str]] = {side: [] for side in SIDES}
    labels, probabilities = [], []
    others: dict[str, list[Any]] = {}
    numbers_read = array.array("q")
    shared: dict[str, str] = {}  # Premises and labels repeat; keep one copy of each.

    def once(value: Any) -> Any:
        return shared.setdefault(value, value) if isinstance(value, str) else value

    for count, example in enumerate(examples):
        if example.error:
            raise ValueError(example.error)
        numbers_read.append(example.row.number)
        texts["premise"].append(once(example.text("premise")))
        texts["hypothesis"].append(example.text("hypothesis"))
        labels.append(once(example.label(columns)))
        probabilities.append(_probabilities(example))
        for name, value in example.row.fields.items():
            kept = name if wanted is None else wanted.get(column_key(name))
            if kept is not None and name not in example.roles.values():
                values = others.setdefault(kept, [])
                values += [None] * (count - len(values)) + [value]
    if not labels:
        raise ValueError(f"{name_of(source) or 'The list'} holds no pairs.")

    return Pairs(
        texts["premise"],
        texts["hypothesis"],
        labels if any(label is not None for label in labels) else None,
        probabilities=probabilities if any(probabilities) else None,
        columns={
            name: values + [None] * (len(labels) - len(values))
            for name, values in others.items()
        },
        source=name_of(source),
        lines=numbers_read,
        unit=example.place.unit,
    )


def _probabilities(example: Example) -> dict[str, Any] | None:
    """Reads a `probabilities` object, or columns such as `probabilities.neutral`."""
    found: Any = {}
    for name, value in example.row.fields.items():
        head, dot, label = str(name).partition(".")
        if head.lower() == PROBABILITIES and not is_empty(value):
            found = {**found, label: value} if dot else value
    if isinstance(found, str):
        with contextlib.suppress(json.JSONDecodeError):
            found = json.loads(found)
    if not isinstance(found, dict):
        raise ValueError(
            f"{example.place}: `probabilities` must give a number for each label by "
            f'name, as in {{"yes": 0.9, "no": 0.1}}. Received: {found!r}.'
        )
    return found or None
