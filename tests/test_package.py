import importlib
import re
import shutil
import subprocess
import sys

import pytest

from nli_zoo import download
from tests.helpers import ROOT

PUBLIC = {
    "nli_zoo": "Attention Columns PairClassifier Pairs Prediction build data evaluate "
    "evaluation explain export layers list_models list_presets load optimizers predict "
    "presets serving text train training",
    "nli_zoo.distillation": "CrossEncoder Ensemble Lessons grow label",
    "nli_zoo.data": "Columns EncodedPairs Pairs Splits load_mnli load_sample load_snli "
    "load_tfds read_pairs",
    "nli_zoo.evaluation": "Evaluation Explanation evaluate explain write_report",
    "nli_zoo.layers": "AddAndScale DistinctWords ForgetWords HashedIndicators "
    "HeuristicMatch "
    "InnerAttention KeepWeights OverlapFeatures Pooling RaggedDense RaggedDropout "
    "Recurrent Siamese SoftAlignment SpreadWords TreeAlignment TreeConv Unpad "
    "WordByWordAttention WordEmbedding WordLinks",
    "nli_zoo.serving": "export parsed_request rest_body",
    "nli_zoo.text": "RELATIONS BuiltinParser Preprocessor SpacyParser Trees Vocabulary "
    "WordVectors collapse load_vectors tokenize",
    "nli_zoo.training": "Settings get_strategy train",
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
    assert wheel.stat().st_size <= 50_000_000
    code = "import sys; sys.modules['spacy'] = None\n" + code_in(ROOT / "README.md")
    code += "print(nli_zoo.__file__)"
    printed = python("-c", code, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert "Prediction(label='entailment'" in printed
    assert str(tmp_path / "site") in printed
    packaged = ["nli_zoo_launcher.py", "nli_zoo/training/snli_runs.jsonl"]
    packaged += ["nli_zoo/text/wordnet.npz", "nli_zoo/text/wordnet.LICENSE"]
    for name in (*packaged, "nli_zoo/evaluation/pages/report.html"):
        assert (tmp_path / "site" / name).exists()


def test_the_demo_gives_each_label_from_the_preset_and_from_its_export(python):
    labels = re.findall(r"^  (\w+) +[\d.]+  ", python("recipes/demo.py"), re.M)
    assert labels == ["entailment", "neutral", "contradiction"] * 2


def test_pipelines_come_from_spacy_where_there_is_no_conda(monkeypatch, tmp_path):
    commands = []
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(
        subprocess, "run", lambda command, check: commands.append(command)
    )
    download.install_pipeline("en_core_web_sm")
    download.install_pipeline("xx_absent")
    assert commands == [[sys.executable, "-m", "spacy", "download", "xx_absent"]]


@pytest.mark.parametrize(
    "page", ["devices", "layers", "models", "presets", "serving", "training"]
)
def test_the_docs_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(code_in(ROOT / f"docs/{page}.md"), names)
    assert {"encoder", "model", "metrics"} & set(names)
