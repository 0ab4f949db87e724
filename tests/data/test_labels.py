import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo import Pairs
from nli_zoo.data.label_names import NLI_LABELS
from nli_zoo.data.labels import find_labels, hold_out
from tests.helpers import assert_close


def labelled(labels):
    lines = range(2, len(labels) + 2)
    return Pairs("a", ["b"] * len(labels), labels, source="pairs.csv", lines=lines)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Contradiction", "Entailment ", "NEUTRAL", "neutral", "-"], NLI_LABELS),
        (
            ["not entailment", "not_entailment", "entailment"],
            ("entailment", "not entailment"),
        ),
        (["café", "café", "cafe\u0301", "tea"], ("café", "tea")),
        (["1", "-1", "0"], ("-1", "0", "1")),
        (["Yes", "Yes", "yes", *["No"] * 99], ("No", "Yes")),
        (
            ["class 1"] * 9 + ["class 2"] * 9 + ["class 3"] * 2,
            ("class 1", "class 2", "class 3"),
        ),
    ],
)
def test_f2_f3_classes_are_found_whatever_their_case_and_order(labels, expected):
    assert (
        find_labels(labelled(labels)) == find_labels(labelled(labels[::-1])) == expected
    )


@pytest.mark.parametrize(
    ("classes", "slips"),
    [
        (NLI_LABELS, ["contradictory"] * 9),
        (NLI_LABELS, ["unsure"] * 9),
        (["entailment", "not_entailment"], ["entailmnet"] * 2),
        (["same", "different"], ["diferent"] * 2),
        (["yes", "no"], ["y"]),
    ],
)
def test_f3_no_accidental_class(classes, slips):
    line = 9 * len(classes) + 2
    with pytest.raises(ValueError, match=f"pairs.csv, line {line} is '{slips[0]}'"):
        find_labels(labelled([*classes] * 9 + slips))


def test_one_class_is_too_few():
    with pytest.raises(ValueError, match=r"two or more labels.*\['yes'\]"):
        find_labels(labelled(["yes", "YES", "-"]))


def test_probabilities_stand_in_for_labels():
    shares = [{"NO": 0.75, "yes": "0.25"}, {"yes": 1}, None, None]
    pairs = Pairs("a", ["b"] * 4, [None, "-", "no", "-"], probabilities=shares)
    assert_close(
        pairs.distributions(["yes", "no"]), [[0.25, 0.75], [1, 0], [0, 1], [0, 0]]
    )
    assert pairs.label_ids(["yes", "no"]).tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize("share", [0.9, -0.5, "high", None, float("nan")])
def test_probabilities_must_add_up(share):
    pairs = Pairs("a", "b", probabilities=[{"yes": 0.5, "no": share}])
    with pytest.raises(ValueError, match="probabilities at position 0"):
        pairs.distributions(["yes", "no"])


@given(st.lists(st.integers(1, 3), min_size=20, max_size=60), st.randoms())
def test_held_out_premises_are_on_one_side_whatever_the_row_order(sizes, random):
    forms = ["Text {}.", "text  {} .", " TEXT {}."]
    premises = [form.format(n) for n, size in enumerate(sizes) for form in forms[:size]]
    train, held = hold_out(Pairs(premises, "b"))
    assert sorted(train.premises + held.premises) == sorted(premises)
    assert 0 <= len(held) - len(premises) / 10 <= 3
    numbers = [
        {text.split()[1].strip(".") for text in x.premises} for x in (train, held)
    ]
    assert not set.intersection(*numbers)
    random.shuffle(premises)
    assert np.array_equal(
        *map(sorted, (hold_out(Pairs(premises, "b"))[1].premises, held.premises))
    )


def test_a_single_premise_cannot_be_split():
    with pytest.raises(ValueError, match="too few different premises"):
        hold_out(Pairs("a", ["b", "c"]))
