"""Sentence pairs and their labels, as plain text."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence, Set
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
        source: str | None = None,
        lines: Sequence[int] | None = None,
    ) -> None:
        self.source = source
        self.lines = lines
        self.premises = _as_list("premises", premises)
        self.hypotheses = _as_list("hypotheses", hypotheses)
        if isinstance(premises, str):
            self.premises *= len(self.hypotheses)
        elif isinstance(hypotheses, str):
            self.hypotheses *= len(self.premises)
        self.labels = None if labels is None else _as_list("labels", labels)

        columns = {
            "premises": self.premises,
            "hypotheses": self.hypotheses,
            "labels": self.labels,
        }
        counts = {name: len(rows) for name, rows in columns.items() if rows is not None}
        if len(set(counts.values())) > 1:
            listed = ", ".join(f"{count} {name}" for name, count in counts.items())
            raise ValueError(f"The lists must be of one length. Received: {listed}.")
        for index, text in enumerate(self.texts):
            if not isinstance(text, str):
                raise ValueError(
                    f"{self.locate_text(index)} must be a string. Received: {text!r}."
                )
            if not text.isascii() and text.encode(errors="replace").decode() != text:
                raise ValueError(f"{self.locate_text(index)} is not valid Unicode.")

    def __len__(self) -> int:
        return len(self.premises)

    def __repr__(self) -> str:
        return f"<{len(self):,} pairs from {self.source or 'lists'}>"

    @property
    def texts(self) -> list[str]:
        """All the premises, and then all the hypotheses."""
        return self.premises + self.hypotheses

    def locate(self, row: int) -> str:
        """Says where a pair came from."""
        place = f"position {row}" if self.lines is None else f"line {self.lines[row]}"
        return f"{self.source}, {place}" if self.source else place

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


def label_key(label: object) -> str:
    """Returns the form in which labels are compared."""
    return str(label).strip().casefold()


def _as_list(name: str, values: Iterable[object]) -> list[Any]:
    if isinstance(values, str):
        return [values]
    if isinstance(values, Set | Mapping | bytes) or not isinstance(values, Iterable):
        raise TypeError(
            f"`{name}` must be a list or the like. Received: {type(values).__name__}."
        )
    return list(values)
