import csv
import io
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import tensorflow as tf

import nli_zoo
from nli_zoo import prediction
from nli_zoo.cli import command
from tests.helpers import ROOT, SAMPLE, as_jsonl, assert_close, scores, small_model

PROGRAM = Path(sys.executable).with_name("nli-zoo")


@pytest.fixture(scope="module")
def saved(tmp_path_factory, sample):
    path = tmp_path_factory.mktemp("saved") / "model.keras"
    small_model("bow", vocabulary=sample.train).save(path)
    return path


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process. Returns its output, and any error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            command.main(list(map(str, arguments)))
        except SystemExit as stop:
            return capsys.readouterr().out, stop.code
        return capsys.readouterr().out, None

    return run


def test_f2_f5_predict_answers_every_row_in_its_place(cli, saved, monkeypatch):
    monkeypatch.setattr(prediction, "_CHUNK_SIZES", (1, 3))
    Path("pairs.csv").write_text(
        "id,premise,hypothesis,Label,error\n"
        "1,A dog runs.,n/a,-,mine\n"
        "2,A dog runs., ,neutral,\n"
        "3,A man is rowing a boat.,None,typo,\n"
        f"4,{'word ' * 4_097},nan,neutral,\n"
        "5,A,B,C,D,E\n"
        '6,"never closed,B,neutral,\n'
        "7,A cat naps.,42,,\n"
    )
    printed, error = cli("predict", saved, "pairs.csv")
    rows = list(map(json.loads, printed.splitlines()))
    assert re.fullmatch(
        r"error: .*pairs.csv, line 3 is empty. Rows not scored: 4.", error
    )
    assert [row.get("id") or row["fields"][0] for row in rows] == list("1234567")
    good = [row for row in rows if "error" not in row]
    assert [row["gold_label"] for row in good] == ["-", "typo", ""]
    assert good[0]["input_error"] == "mine"
    texts = [row["premise"] for row in good], ["n/a", "None", "42"]
    expected = scores(nli_zoo.load(saved), *texts)
    assert_close([list(row["probabilities"].values()) for row in good], expected)
    for index, cause in {
        1: "empty",
        3: "4,097 tokens",
        4: "6 fields",
        5: "quotes",
    }.items():
        assert rows[index]["label"] is None
        assert re.search(f"line {index + 2}.*{cause}", rows[index]["error"])


def test_a_report_borrows_no_other_run_s_learning_curves(cli, saved):
    Path("own.keras").write_bytes(saved.read_bytes())
    Path("metrics.json").write_text('{"of": "something else"}')
    flags = ["--report", "report.html"]
    assert cli("evaluate", "own.keras", SAMPLE / "test.jsonl", *flags)[1] is None
    assert "while learning" not in Path("report.html").read_text("utf-8")


def test_predict_reads_no_further_than_it_has_to(saved):
    endless = ((f"Text {n}.", "A text.") for n in itertools.count())
    rows = list(itertools.islice(nli_zoo.predict(saved, endless), 40))
    assert rows[-1]["premise"] == "Text 39."
    assert int(next(endless)[0][5:-1]) < 2_000


def test_f7_csv_holds_no_formula_and_loses_no_column(cli, saved, monkeypatch):
    monkeypatch.setattr(nli_zoo.data.writing, "_ROWS_TO_FIND_COLUMNS", 1)
    rows = [
        {"premise": "=1+1", "hypothesis": " @SUM(A1)", "=id": -1.5, "label": "-"},
        {"premise": 'A "b",\nc', "hypothesis": "-2+3", "late": float("nan")},
    ]
    Path("pairs.jsonl").write_text(as_jsonl(rows))
    printed, error = cli("predict", saved, "pairs.jsonl", "--format", "csv")
    header, first, second = csv.reader(io.StringIO(printed, newline=""))
    assert error is None
    assert header[:6] == [
        "premise",
        "hypothesis",
        "'=id",
        "gold_label",
        "label",
        "probabilities.entailment",
    ]
    assert first[:4] == ["'=1+1", "' @SUM(A1)", "-1.5", "-"]
    assert [*second[:2], second[-1]] == ['A "b",\nc', "'-2+3", '{"late": null}']


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_predictions_are_training_data(cli, saved, sample, form):
    printed, _ = cli("predict", saved, SAMPLE / "test.jsonl", "--format", form)
    Path("taught").write_text(printed, newline="")
    pairs, model = nli_zoo.data.read_pairs("taught"), nli_zoo.load(saved)
    assert pairs.labels == sample.test.labels
    assert_close(
        pairs.distributions(model.labels),
        scores(model, pairs.premises, pairs.hypotheses),
    )


def test_fine_tuning_takes_other_labels_and_refuses_to_replace_its_source(
    cli, saved, sample
):
    labels = [int(label == "entailment") for label in sample.train.labels]
    frame = pd.DataFrame(sample.train.as_columns() | {"label": labels})
    frame.to_parquet("pairs.parquet")
    flags = ["--train", "pairs.parquet", "--out", "run", "--epochs", 1]
    assert "is 'bow', not 'lstm'" in cli("train", "lstm", *flags, "--from", saved)[1]
    printed, error = cli(
        "train", "bow", *flags, "--from", saved, "--class-weights", "1=2"
    )
    assert error is None
    assert re.fullmatch(
        r"Validation accuracy: .* on 60 pairs, .* on 540\..*\n", printed
    )
    assert nli_zoo.load("run/model").labels == ("0", "1")
    again = cli("train", "bow", *flags, "--from", "run/model", "--overwrite")
    assert "Choose another folder" in again[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate {model} absent.csv", "absent.csv: No such file or directory."),
        ("evaluate {model} {sample} --by genre", "has no column 'genre'"),
        ("evaluate absent {sample}", "no saved model at absent"),
        ("predict {model} --premise A", "both --premise and --hypothesis"),
        ("train tbcnn --train {sample} --out run", "Did you mean 'tbcnn_pair'"),
        ("train bow --train {sample} --out run --option units=wide", "`units` must be"),
    ],
)
def test_a_mistake_is_one_line_and_no_result(cli, saved, arguments, message):
    words = [
        word.format(model=saved, sample=SAMPLE / "test.jsonl")
        for word in arguments.split()
    ]
    printed, error = cli(*words, *["--option", "vectors=null"] * ("train" in words))
    assert printed == ""
    assert message in error
    assert "\n" not in error


def test_the_installed_program_pipes_and_prints_nothing_of_tensorflow_s(saved):
    loud = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    done = subprocess.run(
        [PROGRAM, "predict", saved, "-"],
        input="premise;hypothesis\r\nA café.;A place.\r\n;B\r\n".encode("utf-16"),
        capture_output=True,
        env=loud | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    )
    assert [json.loads(line)["premise"] for line in done.stdout.splitlines()] == [
        "A café.",
        "",
    ]
    assert done.returncode == 1
    assert done.stderr.decode().splitlines() == [
        "error: The premise at standard input, line 3 is empty. Rows not scored: 1."
    ]


def test_the_walk_from_a_spreadsheet_to_an_export(cli):
    page = (ROOT / "docs/your-data.md").read_text("utf-8")
    printed, names = {}, {}
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", page, re.S):
        if language == "python":
            exec(block, names)
            continue
        for line in block.replace("\\\n", "").splitlines():
            line, _, target = line.partition(" > ")
            program, *arguments = shlex.split(line)
            output, error = cli(*arguments)
            assert (program, error) == ("nli-zoo", None)
            printed[arguments[0]] = output
            if target:
                Path(target).write_text(output, newline="")

    assert set(printed) == {"list", "train", "evaluate", "predict", "explain", "export"}
    assert all(name in printed["list"] for name in nli_zoo.list_models())
    figures = json.loads(printed["evaluate"])
    assert figures["accuracy"] > 0.9
    assert figures["pairs"] == len(pd.read_csv("answers.csv")) == 90
    assert "while learning" in Path("report.html").read_text("utf-8")
    assert all(name in printed["list"] for name in nli_zoo.list_presets())
    version, _, docker, _, curl = printed["export"].splitlines()
    assert Path(version, "saved_model.pb").exists()
    assert f"{Path(version).parent.resolve()}:/models/nli:ro" in shlex.split(docker)
    (row,) = json.loads(shlex.split(curl)[-1])["instances"]
    served = tf.saved_model.load(version)
    request = {name: tf.constant([text]) for name, text in row.items()}
    assert served.signatures["serving_default"](**request)["error"] == b""
