"""Batches of random sentences, laid out in each way that a layer has to take."""

import keras
import numpy as np
import pytest
from hypothesis import strategies as st
from keras.src.backend.common.masking import set_keras_mask

from nli_zoo.backend import ON_TENSORFLOW, tf
from tests.helpers import assert_close


def sentences(lengths, width, seed=0):
    generator = np.random.default_rng(seed)
    return [generator.normal(size=(count, width)).astype("f4") for count in lengths]


def ragged(rows):
    return tf.RaggedTensor.from_row_lengths(np.concatenate(rows), list(map(len, rows)))


def padded(rows, junk=9):
    """Pads with junk, one place more than is needed, under a Keras mask."""
    real = np.arange(max(map(len, rows)) + 1) < np.array([[len(row)] for row in rows])
    batch = np.full(real.shape + rows[0].shape[1:], junk, rows[0].dtype)
    batch[real] = np.concatenate(rows)
    batch = keras.ops.convert_to_tensor(batch)
    set_keras_mask(batch, keras.ops.convert_to_tensor(real))
    return batch


LAYOUTS = st.sampled_from([ragged, padded] if ON_TENSORFLOW else [padded])
# tests/devices/test_jax.py runs these on JAX too.
any_backend = pytest.mark.any_backend


def assert_rows(actual, expected, inputs):
    for found, wanted, words in zip(actual, expected, inputs, strict=True):
        assert_close(found[: len(words)], wanted)


def assert_gradients_match_finite_differences(function, batches):
    def loss(*values):
        sides = zip(batches, values, strict=True)
        outputs = function(*[batch.with_values(new) for batch, new in sides])
        return tf.reduce_sum(tf.sin(getattr(outputs, "values", outputs)))

    values = [tf.cast(batch.values, tf.float64) for batch in batches]
    exact, numeric = tf.test.compute_gradient(tf.function(loss), values, delta=1e-5)
    for found, wanted in zip(exact, numeric, strict=True):
        assert np.abs(wanted).max() > 1e-3
        assert_close(found, wanted, 1e-6)
