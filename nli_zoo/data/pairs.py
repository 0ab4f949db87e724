"""Sentence pairs and their labels, as plain text."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import partial
from typing import Any

import numpy as np

NLI_LABELS = ("entailment", "neutral", "contradiction")
NO_LABEL = "-"
SIDES = ("premise", "hypothesis")


class Pairs:
    """Premises and hypotheses, with or without labels.

    Args:
        premises: Texts. A single string goes with every hypothesis.
        hypotheses: Texts, or a single string.
        labels: A label name for each pair; `"-"` where annotators did not agree.
        columns: Anything else that is known of each pair, as a list for each name.
        source: The file that the pairs came from, for error messages.
        lines: Each pair's line in that file.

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
        columns: Mapping[str, Iterable[Any]] | None = None,
        source: str | None = None,
        lines: Sequence[int] | None = None,
    ) -> None:
        self.source = source
        self.locate: Callable[[int], str] = partial(_locate, source, lines)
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

        lists = self.columns | {
            "premises": self.premises,
            "hypotheses": self.hypotheses,
            "labels": self.labels,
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

    def __add__(self, other: "Pairs") -> "Pairs":
        if (self.labels is None) != (other.labels is None):
            raise ValueError("Pairs with labels cannot be joined to pairs without.")
        joined = Pairs(
            self.premises + other.premises,
            self.hypotheses + other.hypotheses,
            None if self.labels is None else self.labels + (other.labels or []),
            columns={
                name: self._column(name) + other._column(name)
                for name in self.columns | other.columns
            },
            source=" and ".join(each.source or "lists" for each in (self, other)),
        )
        joined.locate = partial(_locate_in_either, len(self), self.locate, other.locate)
        return joined

    def _column(self, name: str) -> list[Any]:
        return self.columns.get(name) or [None] * len(self)

    def take(self, rows: Iterable[int]) -> "Pairs":
        """Returns the pairs at these positions, which still know where they are from."""
        chosen = list(map(int, rows))

        def pick(values: list[Any]) -> list[Any]:
            return [values[row] for row in chosen]

        taken = Pairs(
            pick(self.premises),
            pick(self.hypotheses),
            self.labels and pick(self.labels),
            columns={name: pick(values) for name, values in self.columns.items()},
            source=self.source,
        )
        taken.locate = partial(_locate_among, chosen, self.locate)
        return taken

    def locate_text(self, index: int) -> str:
        """Says where `texts[index]` came from."""
        side, row = divmod(index, len(self))
        return f"The {SIDES[side]} at {self.locate(row)}"

    def label_ids(self, names: Sequence[str]) -> np.ndarray:
        """Returns each label's index in `names`, whatever its case; -1 for `"-"`."""
        if self.labels is None:
            raise ValueError(f"There are no labels in {self.source or 'the lists'}.")
        index = {NO_LABEL: -1} | {label_key(name): i for i, name in enumerate(names)}
        ids = np.empty(len(self), np.int32)
        for row, label in enumerate(self.labels):
            if (found := index.get(label_key(label))) is None:
                hint = (
                    " A number has no meaning by itself: use its name."
                    * label_key(label).lstrip("-").isdigit()
                )
                raise ValueError(
                    f"The label at {self.locate(row)} is {label!r}, but must be one of "
                    f"{', '.join(map(repr, names))}.{hint} Other labels need "
                    "`nli_zoo.build(..., labels=[...])`."
                )
            ids[row] = found
        return ids

    def digest(self) -> str:
        """Returns a fingerprint of the texts and labels."""
        digest = hashlib.sha256()
        for column in (self.premises, self.hypotheses, self.labels or ()):
            digest.update(json.dumps(column, default=str).encode())
        return digest.hexdigest()[:16]


def _locate(source: str | None, lines: Sequence[int] | None, row: int) -> str:
    place = f"position {row}" if lines is None else f"line {lines[row]}"
    return f"{source}, {place}" if source else place


def _locate_among(chosen: list[int], locate: Callable[[int], str], row: int) -> str:
    return locate(chosen[row])


def _locate_in_either(
    count: int, first: Callable[[int], str], second: Callable[[int], str], row: int
) -> str:
    return first(row) if row < count else second(row - count)


def label_key(label: object) -> str:
    """Returns the form in which labels are compared."""
    return str(label).strip().casefold()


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
