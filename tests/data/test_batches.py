import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from nli_zoo import Pairs
from nli_zoo.data import EncodedPairs
from nli_zoo.data.batching import Batching
from nli_zoo.data.shapes import choose_widths
from nli_zoo.text import Trees
from tests.helpers import SAMPLE, assert_close, small_model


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
    dataset = numbered(count).dataset(Batching(batch_size, shuffle=True))
    assert len(dataset) == len(list(dataset)) == -(-count // batch_size)
    assert sorted(one_epoch(dataset)) == list(range(count))
    for inputs, labels in dataset:
        np.testing.assert_array_equal(inputs["hypothesis_tokens"][:, 0], labels + 1)


def test_r1_each_epoch_has_a_new_order_that_the_seed_fixes():
    def three_epochs(seed):
        dataset = numbered(100).dataset(Batching(8, shuffle=True, seed=seed))
        return [tuple(one_epoch(dataset)) for _ in range(3)]

    assert three_epochs(0) == three_epochs(0)
    assert len({*three_epochs(0), *three_epochs(1)}) == 6
    assert one_epoch(numbered(100).dataset(Batching(8, shuffle=False))) == list(
        range(100)
    )


def test_shuffled_batches_are_bucketed_by_length():
    batches = [
        x["premise_tokens"].numpy()
        for x, _ in numbered(2000).dataset(Batching(16, shuffle=True))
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
    assert (
        numbered(9).dataset(Batching(2, shuffle=True)).options().autotune.enabled
        is False
    )


def test_unlabelled_rows_are_skipped_and_counted(model, capsys):
    pairs = Pairs(
        "A dog runs.", ["One.", "", "Three."], ["Neutral ", "-", "entailment"]
    )
    assert one_epoch(model.dataset(pairs, shuffle=False)) == [1, 0]
    assert "Skipping 1 pairs" in capsys.readouterr().err


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("shuffle", [False, True])
@settings(max_examples=6)
@given(
    st.lists(
        st.lists(
            st.sampled_from([1, 7, 128, 129, 300, 4_096]), min_size=1, max_size=20
        ),
        min_size=1,
        max_size=2,
    )
)
def test_a_long_text_is_never_padded_against_many_short_ones(fixed, shuffle, parts):
    starts, lengths = tf.constant([0, len(parts[0])]), np.concatenate(parts)
    dataset = Batching(8, shuffle, fixed_shapes=fixed).dataset(
        [np.int16(part)[:, None] for part in parts],
        lambda part: lambda rows, shape: (rows + starts[part], shape),
    )
    batches = list(dataset.as_numpy_iterator())
    assert len(batches) == len(dataset)
    order = np.concatenate([rows for rows, _ in batches])
    assert list(sorted(order) if shuffle else order) == list(range(len(lengths)))
    for rows, shape in batches:
        needed = len(rows), lengths[rows].max()
        count, width = shape if fixed else needed
        assert np.all(np.array([count, width]) >= needed)
        assert count == 1 or count * width <= 1_024


def test_a_corpus_takes_eight_shapes_and_little_padding():
    # Skewed like SNLI's, whose means are 14 and 8.
    lengths = (
        np.random.default_rng(0).gamma([6, 7], [2.3, 1.2], (50_000, 2)).astype(int) + 1
    )
    widths, chosen = choose_widths(lengths)
    assert len(widths) <= 8
    assert np.all(widths[chosen] >= lengths)
    assert lengths.sum() > 0.75 * widths[chosen].sum()


def test_fixed_shapes_are_filled_with_rows_of_no_weight():
    batching = Batching(7, shuffle=True, fixed_shapes=True, replicas=2)
    batches = list(numbered(200).dataset(batching).as_numpy_iterator())
    shapes = {tuple(each.shape for each in x.values()) for x, _, _ in batches}
    assert len(shapes) <= 8
    assert {shape[0][0] for shape in shapes} == {8}
    for inputs, labels, weights in batches:
        np.testing.assert_equal(inputs["premise_tokens"][:, 0], (labels + 1) * weights)
    assert sum(weights.sum() for *_, weights in batches) == 200


@pytest.mark.parametrize("shuffle", [False, True])
def test_r6_all_ten_rows_count_in_fixed_batches_of_four(model, sample, shuffle):
    pairs = sample.test.take(range(10))
    fixed = model.dataset(pairs, shuffle=shuffle, batch_size=4, fixed_shapes=True)
    whole = model.dataset(pairs, shuffle=False)
    assert_close(*(model.evaluate(each, verbose=0) for each in (fixed, whole)))
    if not shuffle:
        unlabelled = Pairs(pairs.premises, pairs.hypotheses)
        bare = model.dataset(unlabelled, shuffle=False, batch_size=4, fixed_shapes=True)
        for batches in (fixed.prefetch(1), bare):
            assert_close(*(model.predict(each, verbose=0) for each in (batches, whole)))


def rows_of(dataset):
    return [
        (
            *(
                tuple(ids[row][x[f"{name.partition('_')[0]}_tokens"][row] > 0])
                for name, ids in sorted(x.items())
            ),
            label,
        )
        for x, labels in dataset.as_numpy_iterator()
        for row, label in enumerate(labels.tolist())
    ]


@pytest.mark.parametrize("soft", [False, True])
def test_shards_hold_what_the_pairs_do_and_need_no_parser(
    model, sample, tmp_path, monkeypatch, soft
):
    model.write_shards(SAMPLE / "test.jsonl", tmp_path, soft=soft, pairs_per_shard=40)
    assert len(list(tmp_path.glob("*.shard"))) == 3
    expected = rows_of(model.dataset(sample.test, shuffle=False, soft=soft))
    monkeypatch.delattr(type(model.preprocessor), "encode")
    assert rows_of(model.dataset(tmp_path, shuffle=False, soft=soft)) == expected
    shuffled = model.dataset(tmp_path, shuffle=True, batch_size=16, soft=soft)
    first, second = rows_of(shuffled), rows_of(shuffled)
    assert first != second
    assert sorted(first) == sorted(second) == sorted(expected)
    assert len(shuffled) == 7


def test_shards_are_kept_from_the_wrong_model_and_from_being_overwritten(
    model, sample, tmp_path
):
    model.write_shards(sample.test, tmp_path)
    with pytest.raises(ValueError, match="another vocabulary"):
        small_model().dataset(tmp_path, shuffle=True)
    with pytest.raises(FileExistsError, match="not empty"):
        model.write_shards(sample.train, tmp_path)
    with pytest.raises(FileNotFoundError, match="read_pairs"):
        model.dataset(SAMPLE / "test.jsonl", shuffle=True)
    with pytest.raises(ValueError, match="position 1 is empty"):
        model.write_shards(
            Pairs("A", ["B", ""], ["neutral"] * 2), tmp_path / "new", pairs_per_shard=1
        )
    assert not (tmp_path / "new").exists()
