import sys
import types

import numpy as np
import pytest

from nli_zoo import Pairs
from nli_zoo.data.label_names import NLI_LABELS
from nli_zoo.distillation import CrossEncoder, Ensemble, label, teachers
from tests.helpers import assert_close, scores, small_model


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """Stands in for sentence-transformers, and returns the pairs that reach it."""
    seen = []

    class Model:
        config = types.SimpleNamespace(
            id2label={0: "CONTRADICTION", 1: "entailment", 2: "neutral"}
        )

        def __init__(self, name, model_kwargs):
            self.tokenizer = lambda first, second: {"input_ids": second}
            self.parameters = list

        def predict(self, pairs, **options):
            if ("P", "stop") in pairs:
                raise KeyboardInterrupt
            seen.extend(hypothesis for _, hypothesis in pairs)
            return [[0.98, 0.02, 0.0]] * len(pairs)

    monkeypatch.setenv("NLI_ZOO_CACHE", str(tmp_path))
    module = types.SimpleNamespace(CrossEncoder=Model)
    monkeypatch.setitem(sys.modules, "sentence_transformers", module)
    return seen


def test_a_teacher_s_labels_are_put_in_order_and_survive_an_interrupt(
    asked, monkeypatch
):
    monkeypatch.setattr(teachers, "_SLOW_CHUNK", 2)
    with pytest.raises(KeyboardInterrupt):
        CrossEncoder("any").probabilities(Pairs("P", ["a", "b", "a", "stop"]))
    found = CrossEncoder("any").probabilities(Pairs("P", ["b", "c", "a"]))
    assert asked == ["a", "b", "c"]
    assert_close(found, [[0.02, 0, 0.98]] * 3)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(OSError, match=r"\.\[distill\]"):
        CrossEncoder("any")


def test_an_ensemble_goes_by_label_names_and_is_cached_by_its_weights():
    pair = "A dog runs.", "It moves."
    usual, turned = small_model("bow"), small_model("rnn", labels=NLI_LABELS[::-1])
    expected = scores(usual, *pair), scores(turned, *pair)[:, ::-1]
    assert_close(
        Ensemble([usual, turned]).probabilities(Pairs(*pair)),
        np.mean(expected, axis=0),
        1e-4,
    )
    assert_close(Ensemble([usual]).probabilities(Pairs(*pair)), expected[0], 1e-4)
    with pytest.raises(ValueError, match="must have the labels"):
        Ensemble([small_model("bow", labels=["yes", "no"])])


def test_the_teacher_is_spent_on_disagreement(asked):
    yes, no = [1, 0, 0], [0, 0, 1]
    votes = {
        "gold agreed": [yes, yes],
        "gold disputed": [no, no],
        "split": [yes, no],
        "sure": [no, no],
        "also sure": [no, no],
        "sure otherwise": [yes, yes],
    }
    students = types.SimpleNamespace(
        probabilities=lambda pairs: np.mean([votes[h] for h in pairs.hypotheses], 1)
    )
    gold = Pairs("P", [*list(votes)[:2], "no label"], ["entailment", "entailment", "-"])
    lessons = label(
        gold,
        Pairs("P", list(votes)[2:]),
        CrossEncoder("any"),
        students,
        budget=2,
        others=2,
    )
    assert sorted(asked) == ["gold disputed", "split"]
    assert list(lessons.counts.values()) == [2, 1, 1, 2]
    targets = dict(
        zip(
            lessons.pairs.hypotheses,
            lessons.pairs.distributions(NLI_LABELS),
            strict=True,
        )
    )
    softened = np.array([0.02, 0, 0.98]) ** (2 / 3)
    softened /= softened.sum()
    assert_close(targets["split"], softened)
    assert_close(targets["gold disputed"], (softened + yes) / 2)
    assert_close([targets["gold agreed"], targets["sure otherwise"]], [yes, yes])


@pytest.mark.parametrize("students", [None, types.SimpleNamespace()])
def test_with_no_students_or_no_budget_the_teacher_labels_every_pair(asked, students):
    gold, grown = Pairs("P", ["gold"], ["neutral"]), Pairs("P", ["a", "b"])
    lessons = label(gold, grown, CrossEncoder("any"), students)
    assert sorted(asked) == ["a", "b", "gold"]
    assert sorted(lessons.pairs.hypotheses) == ["a", "b", "gold"]
    assert list(lessons.counts.values()) == [1, 1, 2, 0]
    assert_close(lessons.pairs.distributions(NLI_LABELS)[:, 1], [0.5, 0, 0])
