"""Makes some classes count for more than others."""

import dataclasses
import numbers
from collections.abc import Mapping, Sequence

import numpy as np

from nli_zoo.data import EncodedPairs, Pairs
from nli_zoo.data.label_names import label_key


def class_weights(
    wanted: str | Mapping[str, float] | None, pairs: Pairs, labels: Sequence[str]
) -> np.ndarray | None:
    """Returns each label's weight, such that a training pair weighs 1 on average."""
    if wanted is None:
        return None
    counts = pairs.distributions(labels).sum(axis=0)
    keys = list(map(label_key, labels))
    if wanted == "balanced":
        weights = 1 / np.maximum(counts, 1)
    elif isinstance(wanted, Mapping) and all(
        label_key(name) in keys
        and isinstance(weight, numbers.Real)
        and 0 < weight < np.inf
        for name, weight in wanted.items()
    ):
        given = {label_key(name): weight for name, weight in wanted.items()}
        weights = np.array([given.get(key, 1) for key in keys])
    else:
        raise ValueError(
            "`class_weights` must be 'balanced', or positive numbers for any of "
            f"{', '.join(map(repr, labels))}. Received: {wanted!r}."
        )
    return (weights * counts.sum() / (weights @ counts)).astype(np.float32)


def weighted(pairs: EncodedPairs, weights: np.ndarray | None) -> EncodedPairs:
    """Returns the pairs, each with the weight of its class."""
    if weights is None:
        return pairs
    return dataclasses.replace(
        pairs, weights=pairs.distributions(len(weights)) @ weights
    )
