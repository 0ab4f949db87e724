"""Each attention layer against its equations, written as plain loops."""

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo import layers
from nli_zoo.backend import tf
from nli_zoo.layers.tree_alignment import _HASTE
from tests.helpers import assert_close, randomize
from tests.layers.batches import (
    LAYOUTS,
    any_backend,
    assert_gradients_match_finite_differences,
    assert_rows,
    ragged,
    sentences,
)

WIDTH, UNITS = 3, 4
LENGTHS = st.lists(st.integers(0, 5), min_size=1, max_size=3)
PAIR_LENGTHS = st.lists(st.tuples(*[st.integers(0, 5)] * 2), min_size=1, max_size=3)


def softmax(scores):
    odds = np.exp(np.array(scores))
    return odds / odds.sum() if len(odds) else odds


def built(layer, *inputs):
    layer(*inputs)
    randomize(layer)
    return layer, {weight.name: weight.numpy() for weight in layer.weights}


def assert_weights(actual, expected):
    """Each pair's matrix sits in the top left corner, and all the rest is zero."""
    for found, wanted in zip(np.asarray(actual), expected, strict=True):
        whole = np.zeros_like(found)
        whole[: wanted.shape[0], : wanted.shape[1]] = wanted
        assert_close(found, whole)


@pytest.mark.parametrize("guided", [False, True])
@given(LENGTHS, LAYOUTS)
@any_backend
def test_inner_attention(guided, lengths, layout):
    batch = sentences(lengths, WIDTH)
    queries = np.random.default_rng(2).normal(size=(len(batch), 2)).astype("f4")
    inputs = [layout(batch), keras.ops.array(queries)] if guided else layout(batch)
    layer, w = built(layers.InnerAttention(UNITS), inputs)

    vectors, weights = [], []
    for words, query in zip(batch, queries, strict=True):
        query = query if guided else words.sum(axis=0) / max(len(words), 1)
        a = softmax(
            [
                np.tanh(word @ w["word_kernel"] + query @ w["query_kernel"])
                @ w["score_kernel"][:, 0]
                for word in words
            ]
        )
        vectors.append(a @ words)
        weights.append(a[None])
    outputs = layer(inputs)
    assert_close(outputs[0], vectors)
    assert_weights(outputs[1], weights)


@given(PAIR_LENGTHS, LAYOUTS)
@any_backend
def test_word_by_word_attention(lengths, layout):
    sides = [
        sentences(each, WIDTH, seed)
        for seed, each in enumerate(zip(*lengths, strict=True))
    ]
    inputs = list(map(layout, sides))
    layer, w = built(layers.WordByWordAttention(UNITS, return_aligned=True), inputs)

    summaries, weights = [], []
    for premise, hypothesis in zip(*sides, strict=True):
        r, a = np.zeros(WIDTH), np.zeros((len(hypothesis), len(premise)))
        for t, q in enumerate(hypothesis):
            guide = q @ w["hypothesis_kernel"] + r @ w["recurrent_kernel"] + w["bias"]
            a[t] = softmax(
                [
                    np.tanh(p @ w["premise_kernel"] + guide) @ w["score_kernel"][:, 0]
                    for p in premise
                ]
            )
            r = a[t] @ premise + np.tanh(r @ w["carry_kernel"])
        summaries.append(r)
        weights.append(a)
    outputs = layer(inputs)
    assert_close(outputs[0], summaries)
    assert_weights(outputs[1], weights)
    assert_rows(
        outputs[2], list(map(np.matmul, weights, sides[0], strict=True)), sides[1]
    )


def test_word_by_word_attention_starts_by_finding_like_states():
    premise = 0.1 * tf.random.normal((1, 5, 50))
    _, weights = layers.WordByWordAttention(50)([premise, premise[:, ::-1]])
    assert weights[0].numpy().argmax(axis=1).tolist() == [4, 3, 2, 1, 0]


def weights_over(others, keys, other_keys):
    rows = [softmax([key @ other for other in other_keys]) for key in keys]
    return np.reshape(rows, (len(keys), len(others)))


@pytest.mark.parametrize("keyed", [False, True])
@given(PAIR_LENGTHS, LAYOUTS)
@any_backend
def test_soft_alignment(keyed, lengths, layout):
    lengths = list(zip(*lengths, strict=True))
    words = [sentences(lengths[side], WIDTH, side) for side in (0, 1)]
    keys = (
        [sentences(lengths[side], 2, side + 2) for side in (0, 1)] if keyed else words
    )
    outputs = layers.SoftAlignment()(list(map(layout, words + keys * keyed)))
    for own, other in ((0, 1), (1, 0)):
        weights = list(
            map(weights_over, words[other], keys[own], keys[other], strict=True)
        )
        assert_rows(
            outputs[own],
            list(map(np.matmul, weights, words[other], strict=True)),
            words[own],
        )
        assert_weights(outputs[own + 2], weights)


def agreement(word, other, use_roles):
    """Each is a word's id, its relation and its head's id."""
    same = [mine == theirs for mine, theirs in zip(word, other, strict=True)]
    return [*same, same[1] and same[2]] if use_roles else same[:1]


@pytest.mark.parametrize(("use_roles", "kinds"), [(False, 0), (True, 0), (True, 2)])
@given(PAIR_LENGTHS, LAYOUTS)
@any_backend
def test_tree_alignment(use_roles, kinds, lengths, layout):
    draw = np.random.default_rng(3).integers
    lengths = list(zip(*lengths, strict=True))
    words = [sentences(lengths[side], WIDTH, side) for side in (0, 1)]
    trees = [
        [(draw(0, 3, n), draw(-1, n, n), draw(0, 2, n)) for n in each]
        for each in lengths
    ]
    inputs = [
        *map(layout, words),
        *([*map(layout, zip(*side, strict=True))] for side in trees),
    ]
    if kinds:
        linker = layers.WordLinks.from_links([1], [2], [0b01], reverses=[1, 0])
        inputs.append(linker([inputs[2][0], inputs[3][0]]))
    layer, _ = built(layers.TreeAlignment(use_roles), inputs)
    count = 4 if use_roles else 1
    sharpness, bonus = 0.7, np.array([1.5, -0.5, 0.8, 0.3, 0.9, -0.4][: count + kinds])
    layer.set_weights([np.log(sharpness) / _HASTE, bonus / _HASTE])
    outputs = layer(inputs)

    def linked(mine, theirs, side):
        pair = (theirs, mine) if side else (mine, theirs)
        return [pair == (1, 2), pair == (2, 1)]

    def roles(ids, heads, relations):
        above = [None if head < 0 else ids[head] for head in heads]
        return list(zip(ids, relations, above, strict=True))

    for own, other in ((0, 1), (1, 0)):
        aligned, weights, agreements = [], [], []
        for row, (mine, theirs) in enumerate(
            zip(words[own], words[other], strict=True)
        ):
            a = np.zeros((len(mine), len(theirs)))
            found = np.zeros((len(mine), len(bonus) + 1 + kinds))
            for i, role in enumerate(roles(*trees[own][row])):
                flags = [
                    agreement(role, x, use_roles) + linked(role[0], x[0], own)[:kinds]
                    for x in roles(*trees[other][row])
                ]
                flags = np.reshape(flags, (-1, len(bonus)))
                a[i] = softmax(sharpness * theirs @ mine[i] + flags @ bonus)
                found[i] = [*a[i] @ flags, flags[:, 0].any(), *flags[:, count:].any(0)]
            # The other side's weights meet their own reference, in its turn.
            given_back = np.sum(outputs[3 - own][row], axis=0)[: len(mine)]
            aligned.append(a @ theirs)
            weights.append(a)
            agreements.append(np.column_stack([found, given_back]))
        assert_rows(outputs[own], aligned, words[own])
        assert_weights(outputs[own + 2], weights)
        assert_rows(outputs[own + 4], agreements, words[own])


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: layers.InnerAttention(UNITS, **options),
        lambda **options: layers.WordByWordAttention(UNITS, **options),
        layers.SoftAlignment,
    ],
    ids=["inner", "word by word", "alignment"],
)
def test_m2_gradients_are_right_even_beside_empty_rows(make):
    layer = make(dtype="float64")
    sides = [ragged(sentences(each, WIDTH)) for each in ([2, 0, 1, 0], [3, 2, 0, 0])]
    if isinstance(layer, layers.InnerAttention):
        assert_gradients_match_finite_differences(lambda a: layer(a)[0], sides[:1])
    else:
        assert_gradients_match_finite_differences(lambda *both: layer(both)[0], sides)
