import itertools

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo import layers
from nli_zoo.backend import tf
from tests.helpers import assert_close, assert_differ, randomize
from tests.layers.batches import (
    LAYOUTS,
    any_backend,
    assert_gradients_match_finite_differences,
    ragged,
    sentences,
)

PARTS = {
    "concatenation": [2, 3, 5, -1],
    "difference": [-3, 4],
    "product": [10, -3],
    "absolute_difference": [3, 4],
}
PAIR = [np.array([[2.0, 3.0]]), np.array([[5.0, -1.0]])]


@any_backend
def test_match_defaults_to_the_papers_order():
    assert_close(layers.HeuristicMatch()(PAIR), [[2, 3, 5, -1, -3, 4, 10, -3]])


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_match_takes_any_subset_in_any_order(count):
    for names in itertools.permutations(PARTS, count):
        layer = layers.HeuristicMatch(names)
        expected = [value for name in names for value in PARTS[name]]
        assert_close(layer(PAIR), [expected])
        assert layer([keras.Input((2,))] * 2).shape == (None, len(expected))


def test_match_works_word_by_word_on_ragged_input():
    first, second = (
        tf.RaggedTensor.from_row_lengths(x.astype("f4"), [0, 1]) for x in PAIR
    )
    matched = layers.HeuristicMatch(["difference", "product"])([first, second])
    assert matched.to_list() == [[], [[-3, 4, 10, -3]]]


@pytest.mark.parametrize("names", [[], ["sum"], ["product", "product"]])
def test_match_lists_the_right_names(names):
    with pytest.raises(ValueError, match="absolute_difference"):
        layers.HeuristicMatch(names)


def test_match_does_not_broadcast_widths():
    with pytest.raises(ValueError, match="same rank and width"):
        layers.HeuristicMatch()([np.ones((1, 1)), np.ones((1, 3))])


@pytest.mark.parametrize("mode", ["max", "mean", "sum", "last"])
@given(st.lists(st.integers(0, 4), min_size=1, max_size=5), LAYOUTS)
@any_backend
def test_m2_pooling_matches_numpy_and_gives_zero_for_empty_rows(mode, lengths, layout):
    batch = [-1 - abs(words) for words in sentences(lengths, 3)]
    expected = [
        (row[-1] if mode == "last" else getattr(row, mode)(axis=0))
        if len(row)
        else np.zeros(3)
        for row in batch
    ]
    assert_close(layers.Pooling(mode)(layout(batch)), expected)


def test_with_no_mask_every_word_counts():
    assert_close(layers.Pooling("sum")(np.ones((1, 4, 2))), [[4, 4]])


def test_ragged_dense_is_a_dense_layer_on_the_concatenation():
    parts = [tf.random.normal((3, width)) for width in (2, 4)]
    layer, stock = layers.RaggedDense(5, "tanh"), keras.layers.Dense(5, "tanh")
    words = [tf.RaggedTensor.from_row_lengths(part, [2, 0, 1]) for part in parts]
    layer(words)
    randomize(layer)
    stock.build((None, 6))
    stock.set_weights(layer.get_weights())
    assert_close(layer(words).values, stock(tf.concat(parts, axis=1)))
    assert_close(layer([part[None] for part in parts])[0], layer(words).values)


def test_ragged_dropout_keeps_the_mean_and_draws_anew_only_in_training():
    words = tf.RaggedTensor.from_row_lengths(tf.ones((999, 101)), [900, 99])
    layer = layers.RaggedDropout(0.2)
    first, second = (layer(words, training=True).values.numpy() for _ in range(2))
    assert np.mean(first == 0) == pytest.approx(0.2, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(0.04, abs=0.01)
    assert_close(layer(words).values, words.values)
    with pytest.raises(ValueError, match="from 0 to below 1"):
        layers.RaggedDropout(1.0)


@any_backend
def test_forget_words_swaps_its_share_of_the_rarer_ids_and_only_in_training():
    ids = keras.ops.array(np.tile(np.int32([0, 30, 31]), (4_000, 1)))
    layer = layers.ForgetWords(0.25)
    assert np.array_equal(layer(ids), ids)
    first, second = (np.asarray(layer(ids, training=True)) for _ in range(2))
    assert_close(np.mean(first != np.asarray(ids), axis=0), [0, 0, 0.25], 0.03)
    assert first[first > 31].min() > 10**8
    assert not np.array_equal(first, second)


def test_add_and_scale_and_its_own_gradient():
    layer = layers.AddAndScale(0.5, dtype="float64")
    assert_close(layer([np.array([[1.0, 3.0]]), np.array([[0.0, 4.0]])]), [[0.1, 0.7]])
    parts = [ragged(sentences([2, 0, 1], 3, seed)) for seed in (0, 1)]
    assert_gradients_match_finite_differences(lambda *both: layer(list(both)), parts)


def test_spread_words_undoes_distinct_words():
    words = tf.ragged.constant([[7, 9, 7], [], [9]])
    ids, rows = layers.DistinctWords()(words)
    spread = layers.SpreadWords()([rows, tf.cast(ids, tf.float32)[:, None]])
    assert spread.to_list() == words[..., None].to_list()


def test_embedding_looks_up_known_ids_and_tells_unknown_ones_apart():
    embedding = layers.WordEmbedding(5, 300)
    unknown = np.random.default_rng(0).integers(5, 2**30, 50)
    vectors = embedding(tf.constant([4, *unknown])).numpy()
    assert_close(vectors[0], embedding.embeddings[4])
    assert np.triu(np.corrcoef(vectors), 1).max() < 0.8
    assert vectors[1:].std() == pytest.approx(embedding.scale, rel=0.1)
    assert_differ(*embedding(tf.constant([5, 6])))


def test_embedding_masks_padding():
    embedding, pooling = layers.WordEmbedding(5, 3), layers.Pooling("mean")
    masked = pooling(embedding(tf.constant([[1, 7, 0, 0]])))
    assert_close(masked, pooling(embedding(tf.ragged.constant([[1, 7]]))))


def test_siamese_equals_a_call_on_each_side():
    tokens = keras.Input((None,), dtype="int32", name="tokens")
    vector = layers.Pooling("mean")(layers.WordEmbedding(9, 3)(tokens))
    encoder = keras.Model({"tokens": tokens}, vector)
    sides = [{"tokens": tf.constant(ids)} for ids in ([[1, 2], [3, 0]], [[4], [5]])]
    assert_close(layers.Siamese(encoder)(sides), [encoder(side) for side in sides])


@pytest.mark.parametrize(
    ("layer", "config"),
    [
        (layers.TreeConv, {"units": 3, "num_relations": 2, "activation": "tanh"}),
        (layers.TreeConv, {"units": 1, "num_relations": 1, "child_weights": "gate"}),
        (layers.TreeConv, {"units": 1, "num_relations": 1, "child_scale": 0.5}),
        (layers.HeuristicMatch, {"heuristics": ["product", "difference"]}),
        (layers.Recurrent, {"units": 2, "cell": "rnn", "bidirectional": True}),
        (layers.HashedIndicators, {"units": 2, "buckets": 5, "tag_groups": [[1, 2]]}),
        (layers.RaggedDense, {"units": 2, "activation": "relu"}),
        (layers.RaggedDropout, {"rate": 0.25}),
        (layers.ForgetWords, {"rate": 0.25, "spared": 2}),
        (layers.WordLinks, {"num_words": 3, "size": 2, "reverses": [1, 0]}),
        (layers.Pooling, {"mode": "sum"}),
        (layers.WordEmbedding, {"vocabulary_size": 3, "width": 2, "scale": 0.1}),
    ],
)
def test_options_survive_serialization(layer, config):
    revived = keras.layers.deserialize(keras.layers.serialize(layer(**config)))
    assert config.items() <= revived.get_config().items()
