"""Predictions beside their gold labels, and the figures that follow from them."""

import collections
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from nli_zoo.data import Pairs

_Z = 1.959964  # For 95%.
_CONFIDENCE_BINS = 10
_FEW_VALUES = 20


@dataclasses.dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's answers on labelled pairs.

    Attributes:
        model_name: The model's architecture.
        pairs: The pairs that were scored.
        labels: The label names.
        gold: `int[pairs]`: each pair's own label, as an index into `labels`.
        predicted: `int[pairs]`: the model's.
        probabilities: `float[pairs, labels]`.
        skipped: How many other pairs were left out for being labelled `"-"`.
    """

    model_name: str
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

    @functools.cached_property
    def confidence(self) -> np.ndarray:
        """`float[pairs]`: the probability of each predicted label."""
        return self.probabilities[np.arange(len(self.gold)), self.predicted]

    @property
    def accuracy_interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the accuracy."""
        share, extra = self.accuracy, _Z**2 / len(self.gold)
        margin = (share * (1 - share) * extra + extra**2 / 4) ** 0.5
        low, high = (
            (share + extra / 2 + each) / (1 + extra) for each in (-margin, margin)
        )
        return max(low, 0.0), min(high, 1.0)

    @property
    def confusion(self) -> np.ndarray:
        """`int[gold, predicted]`."""
        count = len(self.labels)
        cells = np.bincount(self.gold * count + self.predicted, minlength=count**2)
        return cells.reshape(count, count)

    @property
    def classes(self) -> dict[str, dict[str, Any]]:
        """Each label's precision, recall, F1 and number of pairs. 0 / 0 counts as 0."""
        table = self.confusion
        counts = (
            each.tolist() for each in (table.diagonal(), table.sum(0), table.sum(1))
        )
        return {
            label: {
                "precision": hits / max(claimed, 1),
                "recall": hits / max(present, 1),
                "f1": 2 * hits / max(claimed + present, 1),
                "pairs": present,
            }
            for label, hits, claimed, present in zip(self.labels, *counts, strict=True)
        }

    def reliability(self) -> np.ndarray:
        """Returns mean confidence, accuracy and pairs for each tenth that has any."""
        bins = np.minimum(self.confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1)
        _, groups, counts = np.unique(
            bins.astype(int), return_inverse=True, return_counts=True
        )
        means = (
            np.bincount(groups, x) / counts for x in (self.confidence, self.correct)
        )
        return np.stack([*means, counts], axis=1)

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over `reliability`'s bins."""
        confidence, accuracy, counts = self.reliability().T
        return float(np.average(abs(confidence - accuracy), weights=counts))

    def to_dict(self, by: Sequence[str] | None = None) -> dict[str, Any]:
        """Returns every figure, ready for JSON.

        Args:
            by: The columns to slice by. By default, each that has from 2 to 20 values,
                which repeat.
        """
        if by is None:
            most = min(_FEW_VALUES, len(self.gold) // 2)
            by = [
                name
                for name, values in self.pairs.columns.items()
                if not any(isinstance(value, list | dict) for value in values)
                and 2 <= len(set(map(str, values))) <= most
            ]
        return {
            "accuracy": self.accuracy,
            "accuracy_interval": self.accuracy_interval,
            "pairs": len(self.gold),
            "skipped": self.skipped,
            "labels": list(self.labels),
            "classes": self.classes,
            "confusion": self.confusion.tolist(),
            "calibration_error": self.calibration_error,
            "slices": {column: self.slices(column) for column in by},
        }

    def slices(self, column: str) -> dict[str, dict[str, Any]]:
        """Returns the accuracy and the number of pairs for each value of a column.

        Rows that lack a value come under `""`.
        """
        groups = collections.defaultdict(list)
        for value, hit in zip(
            self.pairs.column(column), self.correct.tolist(), strict=True
        ):
            groups["" if value is None else str(value).strip()].append(hit)
        return {
            name: {"accuracy": sum(hits) / len(hits), "pairs": len(hits)}
            for name, hits in sorted(groups.items())
        }
