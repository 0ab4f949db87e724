"""Batches of random sentences, laid out in each way that a layer has to take."""

import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

from tests.helpers import assert_close


def sentences(lengths, width, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.normal(size=(count, width)).astype("f4") for count in lengths]


def ragged(rows):
    return tf.RaggedTensor.from_row_lengths(np.concatenate(rows), list(map(len, rows)))


def padded(rows):
    """Pads with junk, one place more than is needed, under a Keras mask."""
    width = max(map(len, rows)) + 1
    batch = ragged(rows).to_tensor(9, shape=(None, width, *rows[0].shape[1:]))
    mask = tf.sequence_mask(list(map(len, rows)), width)
    batch._keras_mask = mask
    return batch


LAYOUTS = st.sampled_from([ragged, padded])


def assert_rows(actual, expected, inputs):
    for found, wanted, words in zip(actual, expected, inputs, strict=True):
        assert_close(found[: len(words)], wanted)


def assert_gradients_match_finite_differences(function, batches):
    def loss(*values):
        outputs = function(*map(tf.RaggedTensor.with_values, batches, values))
        return tf.reduce_sum(tf.sin(getattr(outputs, "values", outputs)))

    values = [tf.cast(batch.values, tf.float64) for batch in batches]
    exact, numeric = tf.test.compute_gradient(tf.function(loss), values, delta=1e-5)
    for found, wanted in zip(exact, numeric, strict=True):
        assert np.abs(wanted).max() > 1e-3
        assert_close(found, wanted, 1e-6)
