import json
import re
import runpy
import shutil
import subprocess
import sys

import pytest

import nli_zoo
from nli_zoo.training import Settings
from nli_zoo.training.run_table import MEASURED, RunLog, markdown_table
from tests.helpers import ROOT, SAMPLE, as_jsonl


@pytest.fixture
def recipe(monkeypatch, capsys):
    """Runs a recipe in this process, and returns what it printed."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "recipes" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("paper", [False, True])
def test_the_snli_recipe(tmp_path, recipe, paper):
    (vectors := tmp_path / "vectors.txt").write_text("man 1 2 3 4\nwoman 4 3 2 1\n")
    flags = ["--data", SAMPLE, "--epochs", 2, "--seed", 3, "--out", tmp_path]
    printed = recipe("snli.py", *flags, "--vectors", vectors, *["--paper"] * paper)
    metrics = json.loads((tmp_path / "metrics.json").read_bytes())
    assert f"Test accuracy: {metrics['test_accuracy']:.2%}" in printed
    assert (metrics["seed"], len(metrics["history"])) == (3, 2)
    assert metrics["settings"]["optimizer"] == ("sgd" if paper else "adam")
    assert nli_zoo.load(tmp_path / "model").name == "tbcnn_pair"


def test_the_recipe_fails_in_one_line(tmp_path):
    command = [sys.executable, ROOT / "recipes/snli.py", "--data", tmp_path]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith(
        f"error: {tmp_path} has none of train"
    )
    assert "Traceback" not in done.stderr


def test_the_mnli_recipe_mixes_in_snli_and_reports_genres(tmp_path, recipe):
    rows = [
        json.loads(line) for line in (SAMPLE / "test.jsonl").read_bytes().splitlines()
    ]
    genres = ["fiction"] * 50 + ["travel"] * 30 + [None] * 10
    with_genres = [row | {"genre": g} for row, g in zip(rows, genres, strict=True)]
    (tmp_path / "train.jsonl").write_text(as_jsonl(rows[:30]))
    (tmp_path / "validation_matched.jsonl").write_text(as_jsonl(with_genres))
    (tmp_path / "validation_mismatched.jsonl").write_text(as_jsonl(rows[:60]))
    flags = ["--data", tmp_path, "--snli", SAMPLE, "--out", tmp_path / "run"]
    printed = recipe("mnli.py", *flags, "--model", "bow", "--option", "vectors=null")

    lines = re.findall(r"^ *(\S.*?) +([\d.]+)% on (\d+)", printed, re.M)
    assert [(name, int(count)) for name, _, count in lines] == [
        ("Matched accuracy:", 90),
        ("(no genre)", 10),
        ("fiction", 50),
        ("travel", 30),
        ("Mismatched accuracy:", 60),
    ]
    overall, *parts = (float(share) * int(count) for _, share, count in lines[:4])
    assert sum(parts) == pytest.approx(overall, abs=1)
    assert "Trained on 630 pairs" in printed


def test_paper_tables_records_each_seed_once_and_renders_them(tmp_path, recipe):
    data = shutil.copytree(SAMPLE, tmp_path / "data")
    shutil.copy(data / "validation.jsonl", data / "hard.jsonl")
    (page := tmp_path / "page.md").write_text(
        "A\n<!-- runs -->\nold\n<!-- /runs -->\nB"
    )
    flags = ["--data", data, "--out", tmp_path, "--only", "unlexicalized_features"]
    recipe("paper_tables.py", *flags, "--seeds", 1)
    shutil.rmtree(tmp_path / "unlexicalized_features")
    printed = recipe("paper_tables.py", *flags, "--page", page)

    runs = RunLog(tmp_path / "runs.jsonl").read()
    assert [run["seed"] for run in runs] == [1, 0, 2]
    assert all(run["hard_accuracy"] == run["validation_accuracy"] for run in runs)
    table = page.read_text().splitlines()[2:-2]
    assert table == printed.splitlines()[-3:]
    assert table[2].startswith("| `unlexicalized_features` | 50.4 |")
    with pytest.raises(SystemExit, match="other settings or data"):
        recipe("paper_tables.py", *flags, "--epochs", 9)


def test_the_table_gives_means_and_the_spread():
    run = {
        "row": "a",
        "train_pairs": 1_000,
        "parameters": 50,
        "embedding_parameters": 8,
    }
    runs = [
        run | {"seed": seed, "test_accuracy": share, "training_seconds": seconds}
        for seed, share, seconds in [(0, 0.80, 60), (1, 0.83, 120)]
    ]
    assert markdown_table(runs, {"a": 82.1, "b": None}).splitlines()[2:] == [
        "| `a` | 82.1 | 81.5 | 2 | 3.0 | 1,000 | 42 | 1.5 |"
    ]


def test_the_manual_s_table_is_made_from_runs_with_today_s_settings(recipe):
    table = recipe("paper_tables.py", "--render", "--log", MEASURED)
    assert table in (ROOT / "docs/results.md").read_text("utf-8")
    rows = runpy.run_path(str(ROOT / "recipes/paper_tables.py"))["ROWS"]
    runs = RunLog(MEASURED).read()
    assert {run["row"] for run in runs} >= set(nli_zoo.list_models())
    for run in runs:
        recorded = Settings(**run["settings"] | {"seed": 0})
        assert recorded.as_json() == rows[run["row"]][1].as_json()


def test_a_distilled_run_becomes_a_preset_with_a_true_card(tmp_path, recipe, sample):
    mnli = tmp_path / "mnli"
    mnli.mkdir()
    for ours, theirs in zip(
        sample._fields, ("train", "dev_matched", "dev_mismatched"), strict=True
    ):
        shutil.copy(SAMPLE / f"{ours}.jsonl", mnli / f"{theirs}.jsonl")
    corpora = ["--snli", SAMPLE, "--mnli", mnli]
    flags = ["--model", "tbcnn_pair", "--from", "tbcnn_pair_snli"]
    flags += ["--grow", 0.5, "--budget", 0.2, "--others", 0.1, 0.05, "--epochs", 1]
    recipe(
        "distill.py",
        *corpora,
        *flags,
        "--students",
        "tbcnn_pair_snli",
        "--out",
        tmp_path / "run",
    )
    rows = [
        {"premise": "A dog runs.", "hypothesis": "It moves.", "label": label}
        for label in ("entailment", "non-entailment")
    ]
    (hans := tmp_path / "hans.jsonl").write_text(as_jsonl(rows))
    flags = ["--hans", hans, "--teacher-saw", "SNLI", "--out", tmp_path]
    card = json.loads(recipe("preset.py", tmp_path / "run", "small", *corpora, *flags))

    metrics = json.loads((tmp_path / "run/metrics.json").read_bytes())
    gold, both, taught, others = card["training pairs"]["SNLI"].values()
    assert (gold, both + taught, others) == (600, 120, 60)
    assert metrics["train_pairs"] == 2 * (gold + taught) + others + 30
    assert card["accuracy before compaction"]["SNLI test"] == round(
        100 * metrics["test_accuracy"], 2
    )
    assert sorted(card["HANS accuracy"].values()) == [0, 100]
    earlier = nli_zoo.presets.card("tbcnn_pair_snli")
    assert card["started from"]["training pairs"] == earlier["training pairs"]
    assert card["accuracy"]["SNLI test"] > 75
    assert (tmp_path / "small.npz").exists()
