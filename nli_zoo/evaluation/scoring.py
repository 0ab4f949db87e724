"""Runs a model over labelled pairs."""

from collections.abc import Sequence

import numpy as np

from nli_zoo.data import EncodedPairs, Pairs
from nli_zoo.data.pairs import NLI_LABELS, label_key
from nli_zoo.evaluation.metrics import Evaluation
from nli_zoo.models.classifier import PairClassifier

_TWO_WAY = ("entailment", "not_entailment")


def evaluate(model: PairClassifier, pairs: Pairs) -> Evaluation:
    """Scores a model on pairs, leaving out those labelled `"-"`.

    If the model has the three NLI labels and the pairs have `not_entailment`, the
    model's neutral and contradiction both count as that.
    """
    labels, folded = _shared_labels(model.labels, pairs)
    gold = pairs.label_ids(labels)
    encoded = EncodedPairs.encode(pairs, model.preprocessor, labels)
    scores = model.probabilities(encoded)
    return Evaluation(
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
    if set(keys) == set(NLI_LABELS) and _TWO_WAY[1] in found:
        return _TWO_WAY, np.array([key != _TWO_WAY[0] for key in keys], int)
    return own, np.arange(len(own))
