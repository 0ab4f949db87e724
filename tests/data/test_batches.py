import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from nli_zoo import Pairs
from nli_zoo.data import EncodedPairs, batching
from nli_zoo.text import Trees
from tests.helpers import small_model


def numbered(count):
    """Pair n has the label n, and both its sentences repeat the word n + 1."""
    lengths = np.random.default_rng(0).integers(1, 30, count)
    ids = tf.RaggedTensor.from_row_lengths(
        np.repeat(np.arange(count) + 1, lengths), lengths
    )
    rows = np.stack([np.arange(count)] * 2, axis=1)
    return EncodedPairs(Trees(ids, ids, ids), rows, np.arange(count))


def one_epoch(dataset):
    return [row for _, labels in dataset for row in labels.numpy().tolist()]


@settings(max_examples=10)
@given(st.integers(1, 200), st.integers(1, 50))
def test_r1_each_row_comes_once_an_epoch_with_its_own_label(count, batch_size):
    dataset = numbered(count).dataset(batch_size, shuffle=True)
    assert len(dataset) == len(list(dataset)) == -(-count // batch_size)
    assert sorted(one_epoch(dataset)) == list(range(count))
    for inputs, labels in dataset:
        np.testing.assert_array_equal(inputs["hypothesis_tokens"][:, 0], labels + 1)


def test_r1_each_epoch_has_a_new_order_that_the_seed_fixes():
    def three_epochs(seed):
        dataset = numbered(100).dataset(8, shuffle=True, seed=seed)
        return [tuple(one_epoch(dataset)) for _ in range(3)]

    assert three_epochs(0) == three_epochs(0)
    assert len({*three_epochs(0), *three_epochs(1)}) == 6
    assert one_epoch(numbered(100).dataset(8, shuffle=False)) == list(range(100))


def test_shuffled_batches_are_bucketed_by_length():
    batches = [
        x["premise_tokens"].numpy() for x, _ in numbered(2000).dataset(16, shuffle=True)
    ]
    assert sum(np.sum(ids == 0) for ids in batches) < 0.1 * sum(
        ids.size for ids in batches
    )
    widths = [ids.shape[1] for ids in batches[:32]]
    assert widths != sorted(widths)


@pytest.mark.parametrize(("batch_size", "steps"), [(1000, 1), (32, 3)])
def test_r1_fit_knows_its_length_and_never_warns(sample, caplog, batch_size, steps):
    model = small_model()
    dataset = model.dataset(sample.test, shuffle=True, batch_size=batch_size)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        history = model.fit(dataset, epochs=3, verbose=0)
    assert history.params["steps"] == steps
    assert keras.ops.convert_to_numpy(model.optimizer.iterations) == 3 * steps


def test_autotuning_which_can_stall_the_end_of_an_epoch_is_off():
    assert numbered(9).dataset(2, shuffle=True).options().autotune.enabled is False


def test_unlabelled_rows_are_skipped_and_counted(model, capsys):
    pairs = Pairs(
        "A dog runs.", ["One.", "", "Three."], ["Neutral ", "-", "entailment"]
    )
    assert one_epoch(model.dataset(pairs, shuffle=False)) == [1, 0]
    assert "Skipping 1 pairs" in capsys.readouterr().err


@pytest.mark.parametrize("shuffle", [False, True])
@settings(max_examples=8)
@given(st.lists(st.sampled_from([1, 7, 128, 129, 300, 4_096]), min_size=1, max_size=30))
def test_a_long_text_is_never_padded_against_many_short_ones(shuffle, lengths):
    lengths = np.array(lengths)
    indices = (
        batching.shuffled(lengths, 8, 0) if shuffle else batching.in_order(lengths, 8)
    )
    for batches in (
        list(indices.as_numpy_iterator()),
        batching.by_length(lengths, 1_024),
    ):
        assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
        for batch in batches:
            assert len(batch) == 1 or len(batch) * lengths[batch].max() <= 1_024
    assert len(list(indices)) == len(indices)
    assert shuffle or list(np.concatenate(list(indices))) == list(range(len(lengths)))
