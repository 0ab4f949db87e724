import keras
import numpy as np
import pytest
import tensorflow as tf

from nli_zoo.optimizers import AdamWithSparseEmbeddings, PowerDecay
from tests.helpers import assert_close


def test_dense_weights_follow_keras_s_adam():
    ours, theirs = (keras.Variable(np.ones((2, 3), "f4")) for _ in range(2))
    optimizer = AdamWithSparseEmbeddings(0.1, weight_decay=0.2)
    adam = keras.optimizers.AdamW(0.1, weight_decay=0.2)
    for gradient in tf.random.normal((5, 2, 3)):
        optimizer.apply([gradient], [ours])
        adam.apply([gradient], [theirs])
    assert_close(ours.numpy(), theirs.numpy())


@pytest.mark.parametrize("sparse", [True, False])
def test_tables_follow_row_wise_adagrad_and_unused_rows_stay(sparse):
    table = keras.Variable(np.ones((4, 3), "f4"), name="embeddings")
    optimizer = AdamWithSparseEmbeddings(0.1, embedding_factor=2, weight_decay=0.2)
    expected, squares = np.ones((4, 3)), np.zeros((4, 1))
    for rows in ([0, 2, 0], [2], [1, 2]):
        gradient = tf.IndexedSlices(
            tf.random.normal((len(rows), 3)), tf.constant(rows), tf.constant([4, 3])
        )
        dense = tf.convert_to_tensor(gradient)
        optimizer.apply([gradient if sparse else dense], [table])
        for row in set(rows):
            squares[row] += np.mean(dense[row] ** 2)
            expected[row] -= 0.2 * dense[row].numpy() / np.sqrt(squares[row])
    assert_close(table.numpy(), expected)


def test_power_decay():
    schedule = PowerDecay.from_config(PowerDecay(2.0, steps=10, power=0.5).get_config())
    assert_close([schedule(step) for step in (0, 30, 150)], [2, 1, 0.5])
