"""Trains the same models in a process with one replica or several, and saves them."""

import json
import sys

import keras
import numpy as np
import tensorflow as tf

import nli_zoo
from nli_zoo.data import EncodedPairs
from nli_zoo.training.hindsight import Hindsight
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

with strategy.scope():
    encoded = EncodedPairs.encode(pairs, model.preprocessor, model.labels)
    hindsight = Hindsight(encoded, len(model.labels))
    model.compile(
        keras.optimizers.SGD(0.1), hindsight.loss, weighted_metrics=[hindsight.accuracy]
    )
for _ in range(2):
    lessons = hindsight.lessons(0.5)
    model.fit(lessons.dataset(model.batching(8, shuffle=True, seed=5)), verbose=0)
    hindsight.end_epoch()
weights.append(hindsight.past)

if name == "mirrored":
    with strategy.scope():
        served = tf.saved_model.load(str(nli_zoo.export(model, out + "-export")))
        keras.config.set_dtype_policy("mixed_float16")
        halved = small_model(vocabulary=pairs)
    loss = halved.fit(halved.dataset(pairs, shuffle=True, batch_size=8), verbose=0)
    results["float16"] = loss.history["loss"]
    results["exported"] = sorted(served.signatures)
np.savez(out, *weights, results=json.dumps(results))
