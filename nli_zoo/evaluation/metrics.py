"""Predictions beside their gold labels, and the figures that follow from them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from nli_zoo.data import Pairs


@dataclasses.dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's answers on labelled pairs.

    Attributes:
        pairs: The pairs that were scored.
        labels: The label names.
        gold: `int[pairs]`: each pair's own label, as an index into `labels`.
        predicted: `int[pairs]`: the model's.
        probabilities: `float[pairs, labels]`.
        skipped: How many other pairs were left out for being labelled `"-"`.
    """

    pairs: Pairs
    labels: Sequence[str]
    gold: np.ndarray = dataclasses.field(repr=False)
    predicted: np.ndarray = dataclasses.field(repr=False)
    probabilities: np.ndarray = dataclasses.field(repr=False)
    skipped: int = 0

    @property
    def correct(self) -> np.ndarray:
        """`bool[pairs]`."""
        return self.gold == self.predicted

    @property
    def accuracy(self) -> float:
        """The share of pairs that the model got right."""
        return float(self.correct.mean())

    def slices(self, column: str) -> dict[str, dict[str, Any]]:
        """Returns the accuracy and the number of pairs for each value of a column.

        Rows that lack a value come under `""`.
        """
        values = self.pairs.columns[column]
        names, groups = np.unique(
            ["" if value is None else str(value) for value in values],
            return_inverse=True,
        )
        counts, right = np.bincount(groups), np.bincount(groups, self.correct)
        return {
            str(name): {"accuracy": float(hits / count), "pairs": int(count)}
            for name, hits, count in zip(names, right, counts, strict=True)
        }
