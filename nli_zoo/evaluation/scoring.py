"""Runs a model over labelled pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nli_zoo.data import Columns, EncodedPairs, Pairs, read_pairs
from nli_zoo.data.label_names import NLI_LABELS, label_key
from nli_zoo.evaluation.metrics import Evaluation
from nli_zoo.models.saving import ModelOrPath, as_model

_NEGATIVES = {"not_entailment", "non_entailment", "no_entailment"}


def evaluate(
    model: ModelOrPath,
    source: Any,
    columns: Columns | None = None,
    *,
    cache: bool = False,
) -> Evaluation:
    """Scores a model on pairs, leaving out those labelled `"-"`.

    If the model has the three NLI labels and the pairs have `not_entailment`, the
    model's neutral and contradiction both count as that.

    Args:
        model: A model, or the path of a saved one.
        source: Anything that `nli_zoo.data.read_pairs` takes.
        columns: For columns that lack the usual names, and for numbered labels.
        cache: Whether to keep parses on disk, for the next time.
    """
    pairs, model = read_pairs(source, columns), as_model(model)
    labels, folded = _shared_labels(model.labels, pairs)
    gold = pairs.label_ids(labels)
    encoded = EncodedPairs.encode(pairs, model.preprocessor, labels, cache=cache)
    scores = model.probabilities(encoded)
    return Evaluation(
        model.name,
        pairs.take(np.flatnonzero(gold >= 0)),
        labels,
        gold[gold >= 0],
        folded[scores.argmax(axis=1)],
        scores @ np.eye(len(labels))[folded],
        skipped=len(pairs) - len(encoded),
    )


def _shared_labels(
    own: Sequence[str], pairs: Pairs
) -> tuple[Sequence[str], np.ndarray]:
    """Returns the labels to score by, and which of them each of the model's is."""
    keys = list(map(label_key, own))
    found = set(map(label_key, set(pairs.labels or ())))
    if set(keys) == set(NLI_LABELS) and (negative := sorted(found & _NEGATIVES)):
        folded = np.array([key != "entailment" for key in keys], int)
        return ("entailment", negative[0]), folded
    return own, np.arange(len(own))
