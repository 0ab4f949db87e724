import inspect
import json
import time
from pathlib import Path

import keras
import numpy as np

import nli_zoo
from nli_zoo.models.zoo import ARCHITECTURES

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "nli_zoo/data/sample"
SMALL = {
    "vectors": None,
    "embedding_dim": 12,
    "units": 16,
    "hidden_units": 10,
}


def randomize(layer):
    """Non-zero biases and negative activations, behind which padding cannot hide."""
    generator = np.random.default_rng(0)
    for weight in layer.trainable_weights:
        scale = weight.shape[-2] ** -0.5 if "kernel" in weight.name else 0.4
        weight.assign(generator.normal(0, scale, weight.shape))


def small_options(name, **sizes):
    """Those of `SMALL`, and of any other sizes, that an architecture takes."""
    taken = [*inspect.signature(nli_zoo.build).parameters]
    if name in ARCHITECTURES:
        taken += inspect.signature(ARCHITECTURES[name].wire).parameters
    sizes = SMALL | {"buckets": 5_000} | sizes
    return {option: value for option, value in sizes.items() if option in taken}


def small_model(name="tbcnn_pair", **options):
    keras.utils.set_random_seed(0)
    model = nli_zoo.build(name, **small_options(name) | options)
    randomize(model)
    return model


def scores(model, premises, hypotheses):
    predictions = model.classify(premises, hypotheses)
    return np.array([list(each.probabilities.values()) for each in predictions])


def assert_close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def assert_differ(first, second):
    assert np.abs(np.subtract(first, second)).max() > 1e-4


def as_jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.02)
