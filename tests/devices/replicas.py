"""Trains the same models in a process with one replica or several, and saves them."""

import json
import sys

import keras
import numpy as np
import tensorflow as tf

import nli_zoo
from tests.helpers import small_model

name, out = sys.argv[1:3]
if name == "mirrored":
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(
        cpu, [tf.config.LogicalDeviceConfiguration()] * 2
    )
strategy = nli_zoo.training.get_strategy(name)
sample = nli_zoo.data.load_sample().train
# With batches of 8, the second leaves one replica nothing.
pairs = sample.take(range(9))

results, weights = {"replicas": strategy.num_replicas_in_sync}, []
for model_name, options, fixed_shapes in (
    ("tbcnn_pair", {"l2": 1e-3}, False),
    ("lstm", {}, True),
):
    with strategy.scope():
        options |= {"dropout": 0.0, "word_dropout": 0.0, "vocabulary": pairs}
        model = small_model(model_name, **options)
        batches = model.dataset(
            pairs, shuffle=True, batch_size=8, seed=5, fixed_shapes=fixed_shapes
        )
    checks = model.dataset(
        sample.take(range(20, 33)),
        shuffle=False,
        batch_size=8,
        fixed_shapes=fixed_shapes,
    )
    history = model.fit(batches, epochs=3, validation_data=checks, verbose=0).history
    results[model_name] = [history[key] for key in sorted(history)]
    weights += [*model.get_weights(), model.predict(checks, verbose=0)]

if name == "mirrored":
    with strategy.scope():
        served = tf.saved_model.load(str(nli_zoo.export(model, out + "-export")))
        keras.config.set_dtype_policy("mixed_float16")
        halved = small_model(vocabulary=pairs)
    loss = halved.fit(halved.dataset(pairs, shuffle=True, batch_size=8), verbose=0)
    results["float16"] = loss.history["loss"]
    results["exported"] = sorted(served.signatures)
np.savez(out, *weights, results=json.dumps(results))
