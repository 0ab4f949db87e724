"""Decides which pairs the slow teacher sees, and what a student learns of each."""

from typing import NamedTuple

import numpy as np

from nli_zoo.data import Pairs
from nli_zoo.data.label_names import NLI_LABELS
from nli_zoo.distillation.teachers import CrossEncoder, Ensemble

_GOLD_WEIGHT = 0.5
# A cross-encoder is surer than it is right, and its doubts are worth learning.
_TEMPERATURE = 1.5


class Lessons(NamedTuple):
    """Pairs with probabilities to learn, and who gave them.

    Attributes:
        pairs: The gold pairs, and then the grown ones that were kept.
        counts: How many pairs had each kind of label.
    """

    pairs: Pairs
    counts: dict[str, int]


def label(
    gold: Pairs,
    grown: Pairs,
    teacher: CrossEncoder | Ensemble,
    students: Ensemble | None = None,
    *,
    budget: int | None = None,
    others: int = 0,
    seed: int = 0,
) -> Lessons:
    """Has the teacher label what any students are least agreed on, or else all.

    A gold label counts as one more student's vote. What is learned of a gold pair is
    half that label, and half the teacher's answer or else the students'.

    Args:
        gold: Pairs that people labelled.
        grown: Unlabelled pairs, from `grow`.
        teacher: The model to learn from.
        students: Fast models, to spare a slow teacher.
        budget: With students, how many pairs the teacher labels. By default, all.
        others: How many more grown pairs to keep, with the students' labels.
        seed: Fixes that choice.
    """
    gold = gold.take(np.flatnonzero(gold.is_labelled()))
    truth = gold.distributions(NLI_LABELS)
    pairs = Pairs(gold.premises + grown.premises, gold.hypotheses + grown.hypotheses)
    if students is None or budget is None:
        targets, budget = np.zeros((len(pairs), len(NLI_LABELS))), len(pairs)
    else:
        targets = students.probabilities(pairs)

    # The chance that two draws from the votes differ: unsure counts as disagreeing.
    doubt = 1 - np.sum(targets**2, axis=1)
    doubt[: len(gold)] = 1 - np.sum(targets[: len(gold)] * truth, axis=1)
    ranked = np.argsort(-doubt, kind="stable")
    asked, rest = ranked[:budget], ranked[budget:]
    if len(asked):
        answers = teacher.probabilities(pairs.take(asked))
        targets[asked] = answers ** (1 / _TEMPERATURE)
    targets /= targets.sum(axis=1, keepdims=True)
    targets[: len(gold)] += _GOLD_WEIGHT * (truth - targets[: len(gold)])

    taught = asked[asked >= len(gold)]
    spare = np.random.default_rng(seed).permutation(rest[rest >= len(gold)])
    # Labels take turns: what students are sure of is mostly contradiction.
    chosen_label = np.eye(len(NLI_LABELS))[targets[spare].argmax(axis=1)]
    turns = np.sum(chosen_label.cumsum(axis=0) * chosen_label, axis=1)
    spare = spare[np.argsort(turns, kind="stable")[:others]]
    kept = np.concatenate([np.arange(len(gold)), taught, spare])
    chosen = pairs.take(kept)
    chosen.probabilities = [
        dict(zip(NLI_LABELS, row, strict=True)) for row in targets[kept].tolist()
    ]
    counts = {
        "gold": len(gold),
        "gold, also labelled by the teacher": len(asked) - len(taught),
        "grown, labelled by the teacher": len(taught),
        "grown, labelled by the students": len(spare),
    }
    return Lessons(chosen, counts)
