import random

import pytest
import tensorflow as tf

from nli_zoo import Pairs
from nli_zoo.distillation import edits, grow
from nli_zoo.distillation.growing import SHARES
from nli_zoo.distillation.neighbours import neighbours
from nli_zoo.text import Vocabulary, tokenize


def parsed(words, heads, relations):
    return edits.Sentence(words.split(), heads, relations.split())


CHASING = parsed(
    "A big dog is chasing the cat .",
    [2, 2, 4, 4, -1, 6, 4, 4],
    "det amod nsubj aux ROOT det dobj punct",
)
RESTING = parsed("It is n't resting", [3, 3, 3, -1], "nsubj aux neg ROOT")


@pytest.mark.parametrize(
    ("edit", "sentence", "expected"),
    [
        (edits.swap_arguments, CHASING, {"The cat is chasing a big dog."}),
        (edits.swap_arguments, RESTING, {None}),
        (edits.shorten, CHASING, {"A dog is chasing the cat."}),
        (edits.negate, RESTING, {"It is resting"}),
        (
            edits.negate,
            CHASING,
            {"A big dog is not chasing the cat.", "No big dog is chasing the cat."},
        ),
    ],
)
def test_edits(edit, sentence, expected):
    assert {edit(sentence, random.Random(seed)) for seed in range(30)} == expected


def test_a_substitute_has_been_seen_in_the_same_place():
    other = CHASING._replace(words=["A", "small", *CHASING.words[2:]])
    substitute = edits.Substitutes([CHASING, other, RESTING])
    found = {substitute(CHASING, random.Random(seed)) for seed in range(30)}
    assert found == {"A small dog is chasing the cat.", None}


def test_neighbours_share_rare_words():
    texts = [
        "a red kite flies",
        "a tuba is played",
        "a kite is red",
        "a man played tuba",
    ]
    found = neighbours(tokenize(tf.constant(texts)), 1, seed=0)
    assert [each.tolist() for each in found] == [[2], [3], [0], [1]]


def test_grown_pairs_are_new_seeded_and_hold_no_held_out_sentence(sample):
    unguarded = grow(sample.train, 400, avoid=[])
    held_out = unguarded.hypotheses[:50]
    avoid = [text.upper().rstrip(".") + "  " for text in held_out]
    grown = grow(sample.train, 400, avoid=avoid)
    assert grown.digest() == grow(sample.train, 400, avoid=avoid).digest()
    assert set(grown.texts).isdisjoint(held_out)
    rows, old = (
        set(zip(p.premises, p.hypotheses, strict=True)) for p in (grown, sample.train)
    )
    assert len(rows - old) == 400
    assert set(grown.columns["method"]) == set(SHARES)
    known = {*Vocabulary.from_texts(sample.train.texts).words, "no", "not"}
    assert set(Vocabulary.from_texts(grown.texts).words) <= known


def test_a_tiny_corpus_gives_what_it_can():
    assert len(grow(Pairs("Dogs", ["Cats"]), 50, avoid=[])) < 5
