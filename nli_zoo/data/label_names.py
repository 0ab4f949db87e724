"""Label names: how they are compared, and found among a model's."""

import functools
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

NLI_LABELS = ("entailment", "neutral", "contradiction")
NO_LABEL = "-"


def label_key(label: object) -> str:
    """Returns the form in which labels are compared."""
    return _key(str(label))


@functools.lru_cache(maxsize=1_024)
def _key(label: str) -> str:
    label = unicodedata.normalize("NFKC", label)
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", label.strip().casefold())


class LabelFinder:
    """Turns what a row says into indices among a model's labels."""

    def __init__(self, names: Sequence[str], locate: Callable[[int], str]) -> None:
        self._names, self._locate = names, locate
        self._ids = {NO_LABEL: -1} | {
            label_key(name): i for i, name in enumerate(names)
        }

    def __call__(self, label: Any, row: int) -> int:
        if label is not None and (found := self._ids.get(label_key(label))) is not None:
            return found
        place = f"The label at {self._locate(row)}"
        if label is None:
            raise ValueError(f"{place} is missing. To skip a pair, label it '-'.")
        hint = label_key(label).lstrip("-").isdigit() * (
            " A number has no meaning by itself: say what 0, 1 and so on stand for "
            "with --label-names (in Python, `Columns(label_names=...)`)."
        )
        listed = ", ".join(map(repr, self._names))
        raise ValueError(f"{place} is {label!r}, but must be one of {listed}.{hint}")

    def distribution(self, shares: Mapping[str, Any], row: int) -> np.ndarray:
        """Returns probabilities by name as an array, having checked them."""
        found = np.zeros(len(self._names) + 1)  # The last is for "-".
        for label, share in shares.items():
            index = self(label, row)
            try:
                found[index] += float(share)
            except TypeError, ValueError:
                found[index] = np.nan
        if found[-1] or not ((found >= 0).all() and abs(found.sum() - 1) < 0.02):
            raise ValueError(
                f"The probabilities at {self._locate(row)} must be numbers from 0 to 1 "
                f"that add up to 1. Received: {shares!r}."
            )
        return found[:-1] / found.sum()
