"""Natural language inference on your own pairs."""

import argparse
import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

import nli_zoo
from nli_zoo.cli.arguments import (
    add_column_arguments,
    add_training_arguments,
    columns_from,
    comma_separated,
    name_and_value,
    options_from,
    training_keywords,
)
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.data.writing import write_csv, write_json_lines
from nli_zoo.evaluation.report import aligned, summary, write_report
from nli_zoo.files import write_text
from nli_zoo.serving.commands import how_to_serve
from nli_zoo.training.run_table import measured_models

_FILE = "CSV, TSV, JSON Lines, JSON, Parquet or xlsx; - for standard input"


def _list(args: argparse.Namespace) -> None:
    """Shows the presets and the architectures, with their measured figures."""
    sets = ("SNLI test", "MultiNLI mismatched")
    lines = [["Preset", *(f"{name} %" for name in sets)]]
    for preset in nli_zoo.list_presets():
        scores = nli_zoo.presets.card(preset)["accuracy"]
        lines.append([preset, *(f"{scores[name]:.1f}" for name in sets)])
    print(aligned(lines), aligned(measured_models()), sep="\n\n")
    print("\nPresets come trained. Minutes are for training a model on one core.")


def _train(args: argparse.Namespace) -> None:
    """Trains a model on labelled pairs, and writes DIR/model."""
    with contextlib.redirect_stdout(sys.stderr):  # Keras prints its progress.
        nli_zoo.train(
            args.name,
            args.train,
            args.validation,
            out=args.out,
            start_from=args.start_from,
            labels=args.labels,
            columns=columns_from(args),
            options=options_from(args),
            overwrite=args.overwrite,
            strategy=args.strategy,
            class_weights=args.class_weights,
            **training_keywords(args),
        )
    metrics = json.loads((args.out / "metrics.json").read_bytes())
    print(
        f"Validation accuracy: {metrics['validation_accuracy']:.2%} on "
        f"{metrics['validation_pairs']:,} pairs, after training on "
        f"{metrics['train_pairs']:,}. The model is {args.out / 'model'}."
    )


def _evaluate(args: argparse.Namespace) -> None:
    """Scores a model on labelled pairs."""
    pairs = nli_zoo.data.read_pairs(args.file, columns_from(args))
    for column in args.by or ():
        pairs.column(column)  # A wrong name should not wait for the model.
    found = nli_zoo.evaluate(args.model, pairs)
    print(json.dumps(found.to_dict(args.by)) if args.json else summary(found, args.by))
    if args.report:
        # A metrics.json beside any other saved model describes something else.
        path = Path(args.model).resolve()
        run = path.parent if path.name == "model" else None
        write_report(found, args.report, by=args.by, run=run)


def _predict(args: argparse.Namespace) -> None:
    """Writes a prediction for each row to standard output."""
    pair = args.premise, args.hypothesis
    if pair.count(None) != (0 if args.file is None else 2):
        raise ValueError("Give either FILE, or both --premise and --hypothesis.")
    model = nli_zoo.load(args.model)
    source = [pair] if args.file is None else args.file
    failures, first_error = 0, None

    def rows() -> Iterator[dict[str, Any]]:
        nonlocal failures, first_error
        predictions = nli_zoo.predict(model, source, columns_from(args))
        for row in tqdm(
            predictions, "Predicting", unit=" pairs", delay=2, disable=None
        ):
            failures += "error" in row
            first_error = first_error or row.get("error")
            yield row

    if args.format == "csv":
        write_csv(rows(), sys.stdout, model.labels)
    else:
        write_json_lines(rows(), sys.stdout)
    sys.stdout.flush()
    if failures:
        raise ValueError(f"{first_error} Rows not scored: {failures:,}.")


def _explain(args: argparse.Namespace) -> None:
    """Writes a page that shows why a pair got its label."""
    found = nli_zoo.explain(args.model, args.premise, args.hypothesis)
    write_text(args.out, found.to_html())
    write_json_lines([found.prediction._asdict()], sys.stdout)


def _export(args: argparse.Namespace) -> None:
    """Writes a SavedModel as the next version under DIR."""
    model = nli_zoo.load(args.model, parser=args.parser)
    print(nli_zoo.export(model, args.folder))
    print(how_to_serve(model, args.folder))


def _class_weights(text: str) -> str | dict[str, Any]:
    return (
        text if text == "balanced" else dict(map(name_and_value, comma_separated(text)))
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("nli-zoo", description=__doc__)
    parser.add_argument("--version", action="version", version=nli_zoo.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, *, takes_model: bool = True) -> argparse.ArgumentParser:
        name, about = run.__name__.lstrip("_"), run.__doc__
        own = commands.add_parser(name, help=about, description=about)
        own.set_defaults(run=run)
        if takes_model:
            own.add_argument("model", metavar="MODEL", help="a preset or a saved model")
        return own

    command(_list, takes_model=False)

    train = command(_train, takes_model=False)
    add = train.add_argument
    add("name", metavar="NAME", help="an architecture: see `nli-zoo list`")
    add("--train", required=True, metavar="FILE", help=_FILE)
    add("--validation", metavar="FILE", help="default: hold some training pairs out")
    add("--out", required=True, type=Path, metavar="DIR", help="the run's folder")
    add(
        "--from",
        dest="start_from",
        metavar="MODEL",
        help="a preset or model to go on from",
    )
    add("--labels", type=comma_separated, metavar="A,B,...", help="default: the file's")
    add(
        "--class-weights",
        type=_class_weights,
        metavar="balanced|LABEL=WEIGHT,...",
        help="how much each class counts",
    )
    add_training_arguments(train)

    evaluate = command(_evaluate)
    add = evaluate.add_argument
    add("file", metavar="FILE", help=_FILE)
    add("--json", action="store_true", help="print the figures as JSON")
    add(
        "--by",
        action="append",
        metavar="COLUMN",
        help="slice by this (default: each column with few values)",
    )
    add("--report", type=Path, metavar="FILE.html", help="write a page with plots")

    predict = command(_predict)
    add = predict.add_argument
    add("file", nargs="?", metavar="FILE", help=_FILE)
    add("--premise", metavar="TEXT", help="with --hypothesis, in place of FILE")
    add("--hypothesis", metavar="TEXT")
    add("--format", choices=("jsonl", "csv"), default="jsonl", help="default: jsonl")

    for reader in (train, evaluate, predict):
        add_column_arguments(reader)

    add = command(_explain).add_argument
    add("--premise", required=True, metavar="TEXT")
    add("--hypothesis", required=True, metavar="TEXT")
    add("--out", required=True, type=Path, metavar="FILE.html")

    add = command(_export).add_argument
    add("folder", type=Path, metavar="DIR")
    add("--parser", help="builtin, for a model that was trained on spaCy's parses")
    return parser


@one_line_errors()
def main(arguments: Sequence[str] | None = None) -> None:
    """Runs `nli-zoo`."""
    args = _parser().parse_args(arguments)
    # Whatever the locale, results are UTF-8 and CSV keeps its own line ends.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    args.run(args)
