"""Conditional encoding, without and with attention (Rocktäschel et al., 2016)."""

from collections.abc import Callable
from typing import Any

import keras

from nli_zoo.layers import (
    HeuristicMatch,
    InnerAttention,
    KeepWeights,
    Pooling,
    RaggedDense,
    Recurrent,
    SpreadWords,
    WordByWordAttention,
)
from nli_zoo.models.parts import Graph, Setup, chain

TUNED = {
    "epochs": 7,
    "batch_size": 128,
    "learning_rate": 4e-3,
    "embedding_factor": 2.0,
    "weight_decay": 0.05,
}
WORD_BY_WORD_TUNED = TUNED | {
    "options": {"compare_words": True, "word_dropout": 0.15},
    "epochs": 6,
}


def conditional_lstm(
    setup: Setup, *, units: int = 100, dropout: float = 0.05, word_dropout: float = 0.1
) -> Graph:
    """One LSTM reads the premise, and a second goes on from its memory."""
    inputs, sides = _project_words(setup, units, word_dropout)
    _, hypothesis = _reader(units)(*sides)
    return inputs, setup.classify(Pooling("last")(hypothesis), units, "tanh", dropout)


def attention_lstm(
    setup: Setup, *, units: int = 100, dropout: float = 0.05, word_dropout: float = 0.1
) -> Graph:
    """The same, with the last state attending over the premise."""
    inputs, sides = _project_words(setup, units, word_dropout)
    premise, hypothesis = _reader(units)(*sides)
    last = Pooling("last")(hypothesis)
    summary = KeepWeights(name="over_premise")(InnerAttention(units)([premise, last]))
    features = keras.layers.Concatenate()([summary, last])
    return inputs, setup.classify(features, units, "tanh", dropout)


def word_by_word_attention(
    setup: Setup,
    *,
    units: int = 100,
    two_way: bool = False,
    compare_words: bool = False,
    dropout: float = 0.05,
    word_dropout: float = 0.1,
) -> Graph:
    """The same, attending at every word, and if `two_way` on the swapped pair too.

    With `compare_words`, each word is also matched with what it attended to. In the
    paper, a mismatch can show only in the last summary.
    """
    inputs, sides = _project_words(setup, units, word_dropout)
    read = _reader(units)
    attend = WordByWordAttention(units, return_aligned=compare_words)
    compare = chain(HeuristicMatch(), RaggedDense(units, "relu"), Pooling("max"))
    combine = RaggedDense(units, "tanh")

    def one_way(first: Any, second: Any, name: str) -> Any:
        states = read(first, second)
        summary, weights, *aligned = attend(states)
        summary = KeepWeights(name=name)([summary, weights])
        compared = [compare([states[1], each]) for each in aligned]
        return combine([summary, Pooling("last")(states[1]), *compared])

    features = one_way(sides[0], sides[1], "over_premise")
    if two_way:
        swapped = one_way(sides[1], sides[0], "over_hypothesis")
        features = keras.layers.Concatenate()([features, swapped])
    return inputs, setup.classify(features, dropout=dropout)


def _project_words(setup: Setup, units: int, dropout: float) -> Graph:
    sentence, (rows, table) = setup.read_words(dropout)
    return setup.encode_pair(sentence, SpreadWords()([rows, RaggedDense(units)(table)]))


def _reader(units: int) -> Callable[[Any, Any], list[Any]]:
    """Returns a function from two sentences' words to their states."""
    first_lstm, second_lstm = Recurrent(units, return_memory=True), Recurrent(units)
    for lstm in (first_lstm, second_lstm):
        lstm.build((None, None, units))
    # Starting alike, they give like words like states, which attention can then find.
    second_lstm.set_weights(first_lstm.get_weights())

    def read(first: Any, second: Any) -> list[Any]:
        states, memory = first_lstm(first)
        return [states, second_lstm(second, memory=memory)]

    return read
