import contextlib
import json
import os
import signal
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

import nli_zoo
from nli_zoo.training import get_strategy
from tests.devices.tpu_ops import unknown_to_tpus
from tests.helpers import ROOT, SAMPLE, assert_close, wait_until
from tests.private_network import private_network

REPLICAS = ["-m", "tests.devices.replicas"]


@contextlib.contextmanager
def two_workers(arguments, logs):
    """Starts a process for each list of arguments, as one cluster on loopback."""
    addresses = ["127.0.0.1:23450", "127.0.0.1:23451"]
    with contextlib.ExitStack() as stack:
        inside = stack.enter_context(private_network())
        workers = []
        for index, own in enumerate(arguments):
            task = {"type": "worker", "index": index}
            config = json.dumps({"cluster": {"worker": addresses}, "task": task})
            log = stack.enter_context((logs / f"{index}.log").open("w"))
            worker = subprocess.Popen(
                [*inside, sys.executable, *map(str, own)],
                cwd=ROOT,
                env=os.environ | {"TF_CONFIG": config, "no_proxy": "127.0.0.1"},
                stdout=log,
                stderr=log,
            )
            stack.enter_context(worker)
            stack.callback(worker.kill)
            workers.append(worker)
        yield workers


def finish(workers, logs):
    for index, worker in enumerate(workers):
        assert worker.wait(240) == 0, (logs / f"{index}.log").read_text()[-4000:]
    return [(logs / f"{index}.log").read_text() for index in range(2)]


def read(path):
    with np.load(path.with_suffix(".npz")) as saved:
        arrays = dict(saved)
    return json.loads(arrays.pop("results").item()), arrays


@pytest.fixture(scope="module")
def alone(python, tmp_path_factory):
    python(*REPLICAS, "single", out := tmp_path_factory.mktemp("single") / "out")
    return read(out)


def assert_same_training(found, expected):
    assert (expected[0]["replicas"], found[0]["replicas"]) == (1, 2)
    for name in ("tbcnn_pair", "lstm"):
        assert_close(found[0][name], expected[0][name], 1e-4)
    for name, values in expected[1].items():
        assert_close(found[1][name], values, 1e-4)


def test_r5_two_devices_train_and_score_as_one_does(alone, python, tmp_path):
    python(*REPLICAS, "mirrored", tmp_path / "out")
    found = read(tmp_path / "out")
    assert_same_training(found, alone)
    assert np.isfinite(found[0]["float16"]).all()
    assert "serving_default" in found[0]["exported"]


def test_r5_two_workers_train_and_score_as_one_device_does(alone, tmp_path):
    outs = [tmp_path / "first", tmp_path / "second"]
    with two_workers([[*REPLICAS, "auto", out] for out in outs], tmp_path) as workers:
        finish(workers, tmp_path)
    for out in outs:
        assert_same_training(read(out), alone)


def test_the_recipe_resumes_after_a_worker_is_killed_and_only_the_chief_writes(
    tmp_path,
):
    # As if on two hosts, with no disk in common.
    outs = [tmp_path / "chief", tmp_path / "other"]
    flags = ["recipes/snli.py", "--strategy", "multi-worker", "--data", SAMPLE]
    flags += ["--model", "bow", "--option", "vectors=null", "--batch-size", 16]
    flags += ["--option", "embedding_dim=16", "--epochs", 8, "--patience", 8]
    flags += ["--hindsight", 0.5, "--out"]
    with two_workers([[*flags, out] for out in outs], tmp_path) as workers:
        wait_until((outs[0] / "checkpoint.npz").exists)
        workers[1].send_signal(signal.SIGKILL)
    assert not (outs[0] / "metrics.json").exists()

    with two_workers([[*flags, out] for out in outs], tmp_path) as workers:
        logs = finish(workers, tmp_path)
    metrics = json.loads((outs[0] / "metrics.json").read_bytes())
    for log in logs:
        assert "Resuming after epoch" in log
        assert f"Test accuracy: {metrics['test_accuracy']:.2%}" in log
    assert len(metrics["history"]) == 8
    best = metrics["history"][metrics["best_epoch"] - 1]["val_accuracy"]
    assert metrics["validation_accuracy"] == pytest.approx(best)
    assert nli_zoo.load(outs[0] / "model").name == "bow"
    assert not outs[1].exists()


@pytest.fixture
def devices(monkeypatch):
    """Pretends that there are these devices, and returns the mocks of their set-up."""
    for name in ("TF_CONFIG", "TPU_NAME"):
        monkeypatch.delenv(name, raising=False)
    calls = mock.Mock()
    for owner, name in (
        (tf.distribute.cluster_resolver, "TPUClusterResolver"),
        (tf.config, "experimental_connect_to_cluster"),
        (tf.tpu.experimental, "initialize_tpu_system"),
        (tf.distribute, "TPUStrategy"),
        (tf.distribute, "MirroredStrategy"),
    ):
        monkeypatch.setattr(owner, name, getattr(calls, name))

    def have(**counts):
        for lister in ("list_physical", "list_logical", "get_visible"):
            found = lambda kind: [kind] * counts.get(kind, 0)  # noqa: E731
            monkeypatch.setattr(tf.config, f"{lister}_devices", found)
        get_strategy.cache_clear()
        return calls

    yield have
    get_strategy.cache_clear()


def test_a_local_tpu_is_set_up_in_order_and_by_name(devices):
    calls = devices(TPU=8)
    assert get_strategy("auto") is calls.TPUStrategy.return_value
    resolver = calls.TPUClusterResolver.return_value
    assert calls.mock_calls == [
        mock.call.TPUClusterResolver("local"),
        mock.call.experimental_connect_to_cluster(resolver),
        mock.call.initialize_tpu_system(resolver),
        mock.call.TPUStrategy(resolver),
    ]


def test_auto_mirrors_only_several_gpus(devices):
    assert not devices(GPU=1).mock_calls
    assert get_strategy("auto") is tf.distribute.get_strategy()
    calls = devices(GPU=2)
    get_strategy("auto")
    assert calls.mock_calls == [mock.call.MirroredStrategy(["GPU", "GPU"])]


def test_a_strategy_that_cannot_be_had_says_why_and_asks_nobody(devices, monkeypatch):
    calls = devices()
    for name, reason in (("tpu", "no TPU"), ("multi-worker", "needs TF_CONFIG")):
        with pytest.raises(ValueError, match=reason):
            get_strategy(name)
    monkeypatch.setenv("TF_CONFIG", "[1")
    with pytest.raises(ValueError, match="TF_CONFIG is not"):
        get_strategy("auto")
    assert not calls.mock_calls


def test_tracing_for_a_tpu_takes_the_fixed_kernels(model, sample):
    inputs, *_ = next(
        iter(model.dataset(sample.test, shuffle=False, fixed_shapes=True))
    )

    def step():
        return model(inputs)

    def on_tpu():
        return tf.compat.v1.tpu.rewrite(step)

    ragged, fixed = (
        unknown_to_tpus(
            tf.function(each, autograph=False).get_concrete_function().graph
        )
        for each in (step, on_tpu)
    )
    assert {"Unique", "Where"} <= ragged
    assert {op for op in fixed if not op.startswith("TPU")} == set()
