import dataclasses
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import nli_zoo
from nli_zoo import Pairs
from nli_zoo.training import Settings, run, train
from nli_zoo.training.run_folder import RunFolder
from tests.helpers import SMALL, assert_differ

SETTINGS = Settings(
    options=SMALL, epochs=3, batch_size=32, learning_rate=3e-3, hindsight=0.5
)
SCRIPT = f"""
import os, pathlib, signal, sys
import keras, nli_zoo, numpy
from nli_zoo.training import Settings, train

def die_after(owner, name, calls):
    original, count = getattr(owner, name), iter(range(1, 999))
    def wrapper(*args, **kwargs):
        result = original(*args, **kwargs)
        if next(count) == calls:
            os.kill(os.getpid(), signal.SIGKILL)
        return result
    setattr(owner, name, wrapper)

exec(sys.argv[2])
train(nli_zoo.data.load_sample(), {SETTINGS!r}, sys.argv[1])
"""


@pytest.fixture(scope="module")
def finished(sample, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    train(sample, SETTINGS, out)
    return out


def metrics_of(out):
    metrics = json.loads((out / "metrics.json").read_bytes())
    seconds = [epoch.pop("seconds") for epoch in metrics["history"]]
    assert metrics.pop("training_seconds") == sum(seconds)
    return metrics


def assert_same_run(first, second):
    assert metrics_of(first) == metrics_of(second)
    models = [nli_zoo.load(out / "model") for out in (first, second)]
    assert models[0].preprocessor.get_config() == models[1].preprocessor.get_config()
    np.testing.assert_equal(*(model.get_weights() for model in models))


def contents(folder):
    files = (
        path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"
    )
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_writes_its_results_and_reports_the_saved_models_accuracy(finished, sample):
    metrics = metrics_of(finished)
    model = nli_zoo.load(finished / "model")
    labels = [
        each.label
        for each in model.classify(sample.test.premises, sample.test.hypotheses)
    ]
    assert metrics["test_accuracy"] == pytest.approx(
        np.mean(np.array(labels) == sample.test.labels)
    )
    assert [metrics[f"{split}_pairs"] for split in sample._fields] == [600, 90, 90]
    assert Settings(**metrics["settings"]) == SETTINGS
    assert (finished / "serving/1/saved_model.pb").exists()
    assert {path.parent.name for path in finished.glob("logs/*/events.*")} == {
        "train",
        "validation",
    }
    assert not (finished / "checkpoint.npz").exists()


def test_the_saved_model_can_go_on_learning(finished, sample):
    model = nli_zoo.load(finished / "model")
    before = model.get_weights()[-1]
    model.fit(model.dataset(sample.test, shuffle=True), verbose=0)
    assert_differ(before, model.get_weights()[-1])


def test_r2_a_new_process_gives_the_same_weights(finished, python, tmp_path):
    hash_seed = "2" if os.getenv("PYTHONHASHSEED") == "1" else "1"
    python("-c", SCRIPT, tmp_path, "", PYTHONHASHSEED=hash_seed)
    assert_same_run(tmp_path, finished)


@pytest.mark.parametrize(
    "kill",
    [
        "die_after(keras.callbacks.CallbackList, 'on_train_batch_end', 19 + 7)",
        "die_after(keras.layers.Dense, 'save_own_variables', 3)",
        "die_after(numpy, 'savez', 2)",
        "die_after(pathlib.Path, 'rename', 2)",
    ],
    ids=[
        "in an epoch",
        "saving the model",
        "saving the checkpoint",
        "after the export",
    ],
)
def test_r3_a_killed_run_resumes_as_if_never_stopped(
    finished, sample, tmp_path, capsys, kill
):
    killed = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path, kill], capture_output=True
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr.decode()
    assert nli_zoo.load(tmp_path / "model").classify("A dog runs.", "It moves.")
    train(sample, SETTINGS, tmp_path)
    assert "Resuming after epoch" in capsys.readouterr().err
    assert_same_run(tmp_path, finished)
    assert [path.name for path in (tmp_path / "serving").iterdir()] == ["1"]
    assert not list(tmp_path.glob(".staging*"))


def test_r3_keeps_the_best_epoch_and_its_patience_across_a_stop(
    sample, tmp_path, monkeypatch
):
    # With its labels rotated, validation gets worse as the model learns.
    wrong = sample.validation.labels[1:] + sample.validation.labels[:1]
    splits = sample._replace(
        validation=Pairs(
            sample.validation.premises, sample.validation.hypotheses, wrong
        )
    )
    settings = dataclasses.replace(SETTINGS, epochs=9, patience=2)
    save = RunFolder.write_checkpoint

    count = itertools.count(1)

    def stop_after_two(self, checkpoint):
        save(self, checkpoint)
        if next(count) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(RunFolder, "write_checkpoint", stop_after_two)
    with pytest.raises(KeyboardInterrupt):
        train(splits, settings, tmp_path)
    metrics = train(splits, settings, tmp_path)
    scores = [epoch["val_accuracy"] for epoch in metrics["history"]]
    assert (metrics["best_epoch"], len(scores)) == (1, 3)
    assert np.float32(metrics["validation_accuracy"]) == scores[0] > scores[-1]


def test_hindsight_starts_to_count_in_the_second_epoch(finished, sample, tmp_path):
    settings = dataclasses.replace(SETTINGS, hindsight=0.0)
    plain = train(sample, settings, tmp_path, export=False)["history"]
    history = metrics_of(finished)["history"]
    for name in ("loss", "accuracy", "val_loss", "val_accuracy"):
        assert history[0][name] == pytest.approx(plain[0][name], abs=1e-3)
    assert history[1]["loss"] != pytest.approx(plain[1]["loss"], abs=1e-3)


@pytest.fixture
def occupied(finished, tmp_path, monkeypatch):
    """A copy of the finished run, which the test must leave as it is."""
    monkeypatch.delattr(run, "fit")
    yield shutil.copytree(finished, tmp_path / "run")
    assert contents(tmp_path / "run") == contents(finished)


def test_r4_the_same_command_again_changes_nothing(occupied, sample):
    assert train(sample, SETTINGS, occupied) == json.loads(
        (occupied / "metrics.json").read_bytes()
    )


def test_r4_another_run_is_refused(occupied, sample):
    with pytest.raises(FileExistsError, match=r"differs in seed\..*--overwrite"):
        train(sample, dataclasses.replace(SETTINGS, seed=1), occupied)
    with pytest.raises(FileExistsError, match=r"differs in data\."):
        train(sample._replace(test=sample.validation), SETTINGS, occupied)
    with (
        RunFolder(occupied).locked(),
        pytest.raises(FileExistsError, match="Another run"),
    ):
        train(sample, SETTINGS, occupied)


def test_r4_bad_data_costs_nothing_even_with_overwrite(occupied, sample):
    with pytest.raises(ValueError, match="is empty"):
        train(
            sample._replace(test=Pairs("A", "", ["neutral"])),
            SETTINGS,
            occupied,
            overwrite=True,
        )


def test_r4_a_model_from_elsewhere_is_refused(finished, sample, tmp_path):
    shutil.copytree(finished / "model", tmp_path / "model")
    with pytest.raises(FileExistsError, match="holds model from another run"):
        train(sample, SETTINGS, tmp_path)


def test_r4_overwrite_replaces_the_run_and_nothing_else(finished, sample, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    (tmp_path / "notes.txt").write_text("mine")
    train(sample, dataclasses.replace(SETTINGS, epochs=1), tmp_path, overwrite=True)
    before, after = contents(finished), contents(tmp_path)
    assert not {path for path in before if path.parts[0] == "logs"} & set(after)
    assert len(metrics_of(tmp_path)["history"]) == 1
    assert [path.name for path in (tmp_path / "serving").iterdir()] == ["1"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_diverged_model_is_not_kept(sample, tmp_path):
    settings = dataclasses.replace(SETTINGS, optimizer="sgd", learning_rate=1e30)
    with pytest.raises(ValueError, match="diverged"):
        train(sample, settings, tmp_path)
    assert not (tmp_path / "model").exists()
