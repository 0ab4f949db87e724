import importlib
import json
import re
import shutil
import subprocess
import sys

import pytest

import nli_zoo
from nli_zoo import download
from tests.helpers import ROOT

SAMPLE = ROOT / "nli_zoo/data/sample"
PUBLIC = {
    "nli_zoo": "PairClassifier Pairs Prediction build data export layers list_models "
    "load optimizers serving text training",
    "nli_zoo.data": "EncodedPairs Pairs Splits load_sample load_snli read_jsonl",
    "nli_zoo.layers": "DistinctWords HeuristicMatch Pooling Siamese "
    "TreeConv Unpad WordEmbedding",
    "nli_zoo.serving": "export parsed_request rest_body",
    "nli_zoo.text": "Preprocessor SpacyParser Trees Vocabulary WordVectors collapse "
    "load_vectors tokenize",
    "nli_zoo.training": "Settings train",
}


def code_in(page):
    return "".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))


@pytest.mark.parametrize("module", PUBLIC)
def test_public_names(module):
    assert importlib.import_module(module).__all__ == PUBLIC[module].split()


def test_the_readme_s_code_runs_from_a_wheel_outside_the_checkout(tmp_path, python):
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "runs", "build", "dist")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)
    (wheel,) = tmp_path.glob("*.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    code = code_in(ROOT / "README.md") + "print(nli_zoo.__file__)"
    printed = python("-c", code, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert "Prediction(label='entailment'" in printed
    assert str(tmp_path / "site") in printed


def test_the_demo_s_export_repeats_its_predictions(python):
    rows = re.findall(r"^  (\w+) +[\d.]+  (.*)", python("recipes/demo.py"), re.M)
    assert rows[:3] == rows[3:]
    assert [label for label, _ in rows[:3]] == [
        "entailment",
        "neutral",
        "contradiction",
    ]


@pytest.mark.parametrize("paper", [False, True])
def test_the_snli_recipe(tmp_path, python, paper):
    (vectors := tmp_path / "vectors.txt").write_text("man 1 2 3 4\nwoman 4 3 2 1\n")
    flags = [
        "--data",
        SAMPLE,
        "--epochs",
        2,
        "--seed",
        3,
        "--out",
        tmp_path,
        "--vectors",
        vectors,
    ]
    printed = python("recipes/snli.py", *flags, *["--paper"] * paper)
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


def test_pipelines_come_from_spacy_where_there_is_no_conda(monkeypatch, tmp_path):
    commands = []
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(
        subprocess, "run", lambda command, check: commands.append(command)
    )
    download.install_pipeline("en_core_web_sm")
    download.install_pipeline("xx_absent")
    assert commands == [[sys.executable, "-m", "spacy", "download", "xx_absent"]]


@pytest.mark.parametrize("page", ["layers", "models", "serving", "training"])
def test_the_docs_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code_in(ROOT / f"docs/{page}.md"), names)
    assert {"encoder", "model", "metrics"} & set(names)
