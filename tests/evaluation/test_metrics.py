import json

import numpy as np
import pytest

import nli_zoo
from nli_zoo import Columns, Pairs
from nli_zoo.evaluation import Evaluation
from tests.helpers import assert_close, scores


def test_every_figure_of_a_worked_example():
    shares = np.array([0.95, 0.95, 0.65, 0.65, 0.35, 0.05, 0.05, 0.05, 0.05, 0.05])
    columns = {"genre": ["a"] * 4 + [None] * 6, "id": range(10)}
    found = Evaluation(
        "a model",
        Pairs("p", ["h"] * 10, columns=columns),
        ["yes", "no", "unused"],
        gold=np.array([0, 0, 0, 1, 0, 0, 1, 1, 1, 1]),
        predicted=(shares < 0.5).astype(int),
        probabilities=np.stack([shares, 1 - shares, 0 * shares], axis=1),
    )
    figures = json.loads(json.dumps(found.to_dict()))
    assert (figures["accuracy"], figures["pairs"]) == (0.7, 10)
    assert_close(figures["accuracy_interval"], [0.3968, 0.8922], 1e-4)
    assert figures["confusion"] == [[3, 2, 0], [1, 4, 0], [0, 0, 0]]
    assert_close(
        [list(each.values()) for each in figures["classes"].values()],
        [[3 / 4, 3 / 5, 2 / 3, 5], [4 / 6, 4 / 5, 8 / 11, 5], [0, 0, 0, 0]],
    )
    # Seven answers at 0.95, of which six are right; and three at 0.65, with one.
    assert_close(figures["calibration_error"], (7 * 0.95 - 6 + 3 * 0.65 - 1) / 10)
    assert figures["slices"] == {
        "genre": {
            "": {"accuracy": 4 / 6, "pairs": 6},
            "a": {"accuracy": 0.75, "pairs": 4},
        }
    }


def test_f1_f2_names_order_and_explained_numbers_give_one_accuracy(model, sample):
    rows = list(
        zip(
            sample.test.premises,
            sample.test.hypotheses,
            sample.test.labels,
            strict=True,
        )
    )
    predicted = [
        each.label
        for each in model.classify(sample.test.premises, sample.test.hypotheses)
    ]
    expected = np.mean(np.array(predicted) == sample.test.labels)
    assert nli_zoo.evaluate(model, rows[::-1]).accuracy == expected

    names = ["contradiction", "entailment", "neutral"]
    numbered = [(p, h, names.index(label)) for p, h, label in rows] + [("A", "B", -1)]
    found = nli_zoo.evaluate(model, numbered, Columns(label_names=names))
    assert (found.accuracy, len(found.pairs), found.skipped) == (expected, 90, 1)
    with pytest.raises(ValueError, match=r"position 0.*no meaning by itself"):
        nli_zoo.evaluate(model, numbered)


@pytest.mark.parametrize("negative", ["not_entailment", "Non-Entailment"])
def test_a_three_way_model_is_folded_for_two_way_pairs(model, sample, negative):
    texts = sample.test.premises, sample.test.hypotheses
    labels = [x if x == "entailment" else negative for x in sample.test.labels]
    found, three_way = (
        nli_zoo.evaluate(model, Pairs(*texts, labels)),
        scores(model, *texts),
    )
    assert found.gold.tolist() == [label == negative for label in labels]
    assert found.predicted.tolist() == (three_way.argmax(axis=1) > 0).tolist()
    assert_close(found.probabilities.T, [three_way[:, 0], 1 - three_way[:, 0]])
