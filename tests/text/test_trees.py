import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.text import Trees, collapse
from nli_zoo.text.trees import MAX_WORDS, reaches_root


def edges(trees, row=0):
    words, heads, relations = (field.to_list()[row] for field in trees)
    return [
        b" ".join([word, relation, words[head] if head >= 0 else b"-"]).decode()
        for word, head, relation in zip(words, heads, relations, strict=True)
    ]


@pytest.mark.parametrize(
    ("sentence", "parse", "expected"),
    [
        (
            "sits In cars and vans .",
            "-1 ROOT 0 prep 1 pobj 2 cc 2 conj 0 punct",
            ["sits ROOT -", "cars prep_in sits", "vans conj_and cars"],
        ),
        (
            "sits right by it",
            "-1 ROOT 2 advmod 0 prep 2 pobj",
            ["sits ROOT -", "right advmod sits", "it prep_by sits"],
        ),
        (
            "peers from behind it",
            "-1 ROOT 0 prep 1 pcomp 2 pobj",
            ["peers ROOT -", "from prep peers", "it prep_behind from"],
        ),
        (
            "sits in it or on that",
            "-1 ROOT 0 prep 1 pobj 1 cc 1 conj 4 pobj",
            ["sits ROOT -", "it prep_in sits", "or cc sits", "that prep_on sits"],
        ),
        (
            "But looks up",
            "1 cc -1 ROOT 1 prep",
            ["But cc looks", "looks ROOT -", "up prep looks"],
        ),
        ("In Rome", "-1 ROOT 0 pobj", ["In ROOT -", "Rome pobj In"]),
        ("? !", "-1 punct 0 punct", ["? punct -"]),
        (
            "Go . Stay .",
            "-1 ROOT 0 punct -1 ROOT 2 punct",
            ["Go ROOT -", "Stay ROOT -"],
        ),
    ],
)
def test_collapses(sentence, parse, expected):
    assert edges(collapse(Trees.from_parses([sentence], [parse]))) == expected


@st.composite
def parse(draw):
    relations = st.sampled_from(
        ["prep", "pobj", "pcomp", "cc", "conj", "punct", "amod"]
    )
    size = draw(st.integers(1, 8))
    fields = [
        f"{draw(st.integers(-1, word - 1))} {draw(relations)}" for word in range(size)
    ]
    return " ".join(f"w{word}" for word in range(size)), " ".join(fields)


@given(st.lists(parse(), min_size=1, max_size=3))
def test_any_forest_stays_a_forest_whatever_its_batch_mates(parses):
    basic = Trees.from_parses(*zip(*parses, strict=True))
    collapsed = collapse(basic)
    assert tf.reduce_all(reaches_root(collapsed.heads))
    for row, (sentence, fields) in enumerate(parses):
        assert edges(collapsed, row) == edges(
            collapse(Trees.from_parses([sentence], [fields]))
        )
        roots = [
            [e for e in edges(trees, row) if e.endswith("-")]
            for trees in (basic, collapsed)
        ]
        assert roots[0] == roots[1]


def test_the_deepest_tree_is_not_taken_for_a_cycle():
    heads = tf.ragged.constant([list(range(-1, MAX_WORDS - 1)), [1, 0, -1]])
    deep, cyclic = reaches_root(heads).to_list()
    assert all(deep)
    assert cyclic == [False, False, True]
