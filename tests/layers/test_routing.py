import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.backend import tf
from nli_zoo.layers import Pooling, routing
from tests.helpers import assert_close


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 29)), max_size=40))
def test_sums_of_rows_and_their_gradients_are_a_product_with_counts(dtype, routes):
    """float32 takes the sparse product, and any other type the segment sum."""
    sources, targets = np.int32(routes).reshape(-1, 2).T
    counts = np.zeros((30, 4))
    np.add.at(counts, (targets, sources), 1)
    draw = np.random.default_rng(0)
    values, upstream = (tf.constant(draw.random((n, 3)), dtype) for n in (4, 30))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(values)
        gathered = routing.gather_rows(values, sources)
        both = [
            routing.sum_rows(values, sources, targets, 30),
            routing.sum_rows(gathered, None, targets, 30),
        ]
    for sums in both:
        assert_close(sums, counts @ values.numpy())
        gradient = tf.convert_to_tensor(tape.gradient(sums, values, upstream))
        assert_close(gradient, counts.T @ upstream.numpy())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("sources", [None, [0, 1, 2]])
def test_factors_multiply_rows_and_their_gradients(dtype, sources):
    values = tf.constant([[1.0], [10.0], [100.0]], dtype)
    with tf.GradientTape() as tape:
        tape.watch(values)
        sums = routing.sum_rows(values, sources, [1, 0, 1], 2, tf.constant([2.0, 3, 4]))
    assert_close(sums, [[30], [402]])
    assert_close(tf.convert_to_tensor(tape.gradient(sums, values)), [[2], [3], [4]])


@pytest.mark.parametrize(("size", "count"), [(0, 0), (3, 0), (0, 50)])
def test_a_graph_sums_nothing_into_any_number_of_rows(size, count):
    none = tf.zeros([0], tf.int32)
    graph = tf.function(routing.sum_rows, autograph=False)
    sums = graph(tf.ones((size, 4)), none, none, tf.constant(count))
    assert np.array_equal(sums, np.zeros((count, 4)))


@pytest.mark.parametrize("source", [-1, 2])
def test_a_row_outside_the_table_is_an_error(source):
    with pytest.raises(tf.errors.InvalidArgumentError, match="out of bounds"):
        routing.sum_rows(tf.ones((2, 3)), tf.constant([source]), tf.constant([0]), 1)


@given(st.lists(st.integers(0, 5), max_size=30))
def test_the_counting_sort_is_stable(keys):
    order = routing.stable_order(tf.constant(keys, tf.int32), 6)
    assert order.numpy().tolist() == np.argsort(keys, kind="stable").tolist()


@pytest.mark.parametrize("as_graph", [False, True])
def test_words_that_tie_for_the_maximum_share_its_gradient(as_graph):
    def gradient(values):
        with tf.GradientTape() as tape:
            tape.watch(values)
            words = tf.RaggedTensor.from_row_lengths(values, [2, 0, 1, 0])
            pooled = Pooling("max")(words)
        return tape.gradient(pooled, values)

    run = tf.function(gradient, autograph=False) if as_graph else gradient
    found = run(tf.constant([[1.0, 5.0], [1.0, 2.0], [-3.0, -4.0]]))
    assert_close(found, [[0.5, 1], [0.5, 0], [1, 1]])
