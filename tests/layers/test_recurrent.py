"""`Recurrent` against Keras's own layers, run on one sentence at a time."""

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.layers import Recurrent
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
LENGTHS = st.lists(st.integers(0, 4), min_size=1, max_size=4)


def make(**options):
    layer = Recurrent(UNITS, **options)
    layer.build((None, None, WIDTH))
    randomize(layer)
    return layer


def by_keras(cell, words, memory=None):
    """Returns the state at each word, and the last memory."""
    states = (
        [np.zeros((1, UNITS), "f4")] * 2 if memory is None else [0 * memory, memory]
    )
    outputs = np.zeros((len(words), UNITS))
    for time, word in enumerate(words):
        is_lstm = isinstance(cell, keras.layers.LSTMCell)
        outputs[time], states = cell(word[None], states[: 1 + is_lstm])
    return outputs, states[-1][0]


@pytest.mark.parametrize("cell", ["lstm", "rnn"])
@given(LENGTHS, LAYOUTS)
@any_backend
def test_matches_keras_both_ways_and_from_a_table(cell, lengths, layout):
    layer, batch = make(cell=cell, bidirectional=True), sentences(lengths, WIDTH)
    forward, backward = layer.cells
    expected = [
        np.hstack([by_keras(forward, row)[0], by_keras(backward, row[::-1])[0][::-1]])
        for row in batch
    ]
    assert_rows(layer(layout(batch)), expected, batch)
    rows = np.split(np.arange(sum(lengths))[::-1], np.cumsum(lengths)[:-1])
    table = keras.ops.array(np.concatenate([*batch, np.ones((1, WIDTH), "f4")])[::-1])
    assert_rows(layer([layout([row + 1 for row in rows]), table]), expected, batch)


@given(LENGTHS, LAYOUTS)
@any_backend
def test_memory_goes_in_and_comes_out(lengths, layout):
    layer, batch = make(return_memory=True), sentences(lengths, WIDTH)
    first = keras.random.normal((len(batch), UNITS))
    states, last = layer(layout(batch), memory=first)
    expected = [
        by_keras(layer.cells[0], row, memory[None])
        for row, memory in zip(batch, first, strict=True)
    ]
    assert_rows(states, [each[0] for each in expected], batch)
    assert_close(last, [each[1] for each in expected])


def test_m2_gradients_reach_through_memory_and_both_directions():
    first = make(return_memory=True, dtype="float64")
    second = make(bidirectional=True, dtype="float64")
    assert_gradients_match_finite_differences(
        lambda a, b: second(b, memory=first(a)[1]),
        [ragged(sentences(each, WIDTH)) for each in ([2, 0, 3, 0], [1, 2, 3, 0])],
    )


def test_only_an_lstm_has_memory():
    with pytest.raises(ValueError, match="needs an LSTM"):
        Recurrent(UNITS, "rnn", return_memory=True)
