"""Runs tests in a process that has the JAX backend, and cannot import TensorFlow."""

import re

import numpy as np

import nli_zoo
from tests.helpers import assert_close

NO_TENSORFLOW = "import sys; sys.modules['tensorflow'] = None\n"
TRAIN = """
import numpy as np, nli_zoo
*paths, arrays = sys.argv[1:]
inputs = dict(np.load(arrays))
labels = inputs.pop("labels")
model = nli_zoo.build("tbcnn_pair", units=32, hidden_units=32)
model.optimizer.learning_rate = 0.005
model.fit(inputs, labels, batch_size=30, epochs=6, verbose=0)
model.save(paths[0])
preset = nli_zoo.load()
np.save(paths[1], [each.predict(inputs, 100, verbose=0) for each in (model, preset)])
try:
    model.classify("A dog runs.", "It moves.")
except ValueError as error:
    print(error)
"""


def test_the_layers_match_their_references(python):
    run = "import pytest; sys.exit(pytest.main(sys.argv[1:]))"
    flags = ["-q", "-p", "no:cacheprovider", "-m", "any_backend", "tests/layers"]
    printed = python("-c", NO_TENSORFLOW + run, *flags, KERAS_BACKEND="jax")
    assert int(re.search(r"(\d+) passed", printed)[1]) >= 15


def test_tbcnn_pair_trains_there_and_reads_text_here(python, sample, tmp_path):
    inputs, labels = nli_zoo.build("tbcnn_pair").arrays(sample.train)
    np.savez(tmp_path / "arrays.npz", **inputs, labels=labels)
    paths = [tmp_path / name for name in ("model.keras", "scores.npy", "arrays.npz")]
    printed = python("-c", NO_TENSORFLOW + TRAIN, *paths, KERAS_BACKEND="jax")
    assert "needs KERAS_BACKEND=tensorflow" in printed

    model = nli_zoo.load(paths[0])
    assert nli_zoo.evaluate(model, sample.test).accuracy > 0.9
    for here, there in zip((model, nli_zoo.load()), np.load(paths[1]), strict=True):
        assert_close(here.predict(inputs, verbose=0), there, 1e-4)


def test_a_layer_that_needs_tensorflow_says_so(python):
    build = (
        "import nli_zoo, pytest\n"
        "print(pytest.raises(ValueError, nli_zoo.build, 'lexicalized_features').value)"
    )
    printed = python("-c", NO_TENSORFLOW + build, KERAS_BACKEND="jax")
    assert "HashedIndicators needs KERAS_BACKEND=tensorflow" in printed
