"""Sentence pairs and their labels, as plain text."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nli_zoo.data.label_names import NO_LABEL, LabelFinder

SIDES = ("premise", "hypothesis")


class Place(NamedTuple):
    """Where a pair came from, as in "pairs.csv, line 7"."""

    source: str | None
    unit: str
    number: int

    def __str__(self) -> str:
        return f"{self.source}, " * bool(self.source) + f"{self.unit} {self.number}"


class Pairs:
    """Premises and hypotheses, with or without labels.

    Args:
        premises: Texts. A single string goes with every hypothesis.
        hypotheses: Texts, or a single string.
        labels: A label name for each pair; `"-"` where annotators did not agree.
        probabilities: For each pair, a teacher's probability of each label by name, or
            `None`. Training learns these in place of that pair's label.
        columns: Anything else that is known of each pair, as a list for each name.
        source: The file that the pairs came from, for error messages.
        lines: Each pair's line in that file.
        unit: What `lines` counts, if not lines.

    Example:
        >>> len(Pairs("A dog runs.", ["It moves.", "It sleeps."]))
        2
    """

    def __init__(
        self,
        premises: str | Iterable[str],
        hypotheses: str | Iterable[str],
        labels: Iterable[str | int] | None = None,
        *,
        probabilities: Iterable[Mapping[str, float] | None] | None = None,
        columns: Mapping[str, Iterable[Any]] | None = None,
        source: str | None = None,
        lines: Sequence[int] | None = None,
        unit: str = "line",
    ) -> None:
        self.source = source
        self.locate: Callable[[int], str] = partial(_locate, source, unit, lines)
        self.columns = {
            name: as_list(name, values) for name, values in (columns or {}).items()
        }
        self.premises = as_list("premises", premises)
        self.hypotheses = as_list("hypotheses", hypotheses)
        if isinstance(premises, str):
            self.premises *= len(self.hypotheses)
        elif isinstance(hypotheses, str):
            self.hypotheses *= len(self.premises)
        self.labels = None if labels is None else as_list("labels", labels)
        self.probabilities = (
            None if probabilities is None else as_list("probabilities", probabilities)
        )

        lists = self.columns | {
            "premises": self.premises,
            "hypotheses": self.hypotheses,
            "labels": self.labels,
            "probabilities": self.probabilities,
        }
        counts = {name: len(rows) for name, rows in lists.items() if rows is not None}
        if len(set(counts.values())) > 1:
            listed = ", ".join(f"{count} {name}" for name, count in counts.items())
            raise ValueError(f"The lists must be of one length. Received: {listed}.")
        check_texts(self.texts, self.locate_text)

    def __len__(self) -> int:
        return len(self.premises)

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs from {self.source or 'lists'}>"

    @property
    def texts(self) -> list[str]:
        """All the premises, and then all the hypotheses."""
        return self.premises + self.hypotheses

    @property
    def origin(self) -> str:
        """What error messages call these pairs."""
        return self.source or "the input"

    def column(self, name: str) -> list[Any]:
        """Returns a column by its name in any letter case."""
        lists = self.as_columns()
        for found in (name, *lists):
            if found in lists and found.casefold() == name.casefold():
                return lists[found]
        raise ValueError(f"{self.origin} has no column {name!r}, only {list(lists)}.")

    def as_columns(self) -> dict[str, list[Any]]:
        """Returns every list by its column's name, as for `pandas.DataFrame`."""
        own = {
            "premise": self.premises,
            "hypothesis": self.hypotheses,
            "label": self.labels,
            "probabilities": self.probabilities,
        }
        return self.columns | {k: rows for k, rows in own.items() if rows is not None}

    def __add__(self, other: Pairs) -> Pairs:
        def join(first: list[Any] | None, second: list[Any] | None) -> Any:
            if first is None and second is None:
                return None
            return (first or [None] * len(self)) + (second or [None] * len(other))

        joined = Pairs(
            self.premises + other.premises,
            self.hypotheses + other.hypotheses,
            join(self.labels, other.labels),
            probabilities=join(self.probabilities, other.probabilities),
            columns={
                name: join(self.columns.get(name), other.columns.get(name))
                for name in self.columns | other.columns
            },
            source=f"{self.origin} and {other.origin}",
        )
        joined.locate = partial(_locate_in_either, len(self), self.locate, other.locate)
        return joined

    def take(self, rows: Iterable[int]) -> Pairs:
        """Returns the pairs at these positions. They still know their origin."""
        chosen = list(map(int, rows))

        def pick(values: list[Any]) -> list[Any]:
            return [values[row] for row in chosen]

        taken = Pairs(
            pick(self.premises),
            pick(self.hypotheses),
            self.labels and pick(self.labels),
            probabilities=self.probabilities and pick(self.probabilities),
            columns={name: pick(values) for name, values in self.columns.items()},
            source=self.source,
        )
        taken.locate = partial(_locate_among, chosen, self.locate)
        return taken

    def locate_text(self, index: int) -> str:
        """Says where `texts[index]` came from."""
        side, row = divmod(index, len(self))
        return f"The {SIDES[side]} at {self.locate(row)}"

    def is_labelled(self) -> np.ndarray:
        """Tells which pairs have probabilities, or a label other than `"-"`."""
        rows = zip(
            self._or_gaps(self.labels), self._or_gaps(self.probabilities), strict=True
        )
        return np.array(
            [bool(soft) or str(hard).strip() != NO_LABEL for hard, soft in rows]
        )

    def _or_gaps(self, values: list[Any] | None) -> list[Any]:
        return values or [None] * len(self)

    def label_ids(self, names: Sequence[str]) -> np.ndarray:
        """Returns each label's index in `names`, whatever its case; -1 for `"-"`.

        A pair with probabilities and no label counts as its likeliest label.
        """
        if self.labels is None and self.probabilities is None:
            raise ValueError(
                f"There are no labels in {self.origin}. If their column has an unusual "
                "name, give it with --label-column (in Python, `Columns(label=...)`)."
            )
        find = LabelFinder(names, self.locate)
        ids = np.empty(len(self), np.int32)
        rows = zip(
            self._or_gaps(self.labels), self._or_gaps(self.probabilities), strict=True
        )
        for row, (label, shares) in enumerate(rows):
            if label is None and shares:
                ids[row] = find.distribution(shares, row).argmax()
            else:
                ids[row] = find(label, row)
        return ids

    def distributions(self, names: Sequence[str]) -> np.ndarray:
        """Returns `float32[pairs, names]` to learn, with zeros for a `"-"`."""
        targets = np.eye(len(names) + 1, len(names), dtype=np.float32)[
            self.label_ids(names)
        ]
        find = LabelFinder(names, self.locate)
        for row, shares in enumerate(self.probabilities or ()):
            if shares:
                targets[row] = find.distribution(shares, row)
        return targets

    def digest(self) -> str:
        """Returns a fingerprint of the texts and labels."""
        digest = hashlib.sha256()
        for column in (self.premises, self.hypotheses, self.labels or ()):
            digest.update(json.dumps(column, default=str).encode())
        if self.probabilities:
            digest.update(json.dumps(self.probabilities, default=str).encode())
        return digest.hexdigest()[:16]


def _locate(
    source: str | None, unit: str, lines: Sequence[int] | None, row: int
) -> str:
    place = ("position", row) if lines is None else (unit, lines[row])
    return str(Place(source, *place))


def _locate_among(chosen: list[int], locate: Callable[[int], str], row: int) -> str:
    return locate(chosen[row])


def _locate_in_either(
    count: int, first: Callable[[int], str], second: Callable[[int], str], row: int
) -> str:
    return first(row) if row < count else second(row - count)


def check_texts(texts: list[Any], locate: Callable[[int], str]) -> list[str]:
    """Returns `texts` if each is a valid string. `locate` says where a bad one is."""
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"{locate(index)} must be a string. Received: {text!r}.")
        if not text.isascii() and text.encode(errors="replace").decode() != text:
            raise ValueError(f"{locate(index)} is not valid Unicode.")
    return texts


def as_list(name: str, values: Iterable[object]) -> list[Any]:
    """Returns an ordered collection as a list, and a string as a list of one."""
    if isinstance(values, str):
        return [values]
    if isinstance(values, Set | Mapping | bytes) or not isinstance(values, Iterable):
        raise TypeError(
            f"`{name}` must be a list or the like. Received: {type(values).__name__}."
        )
    return list(values)
