"""Arguments that several commands take."""

import argparse
import json
from pathlib import Path
from typing import Any

from nli_zoo.data import Columns
from nli_zoo.training.settings import PRECISIONS
from nli_zoo.training.strategies import STRATEGIES


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds what the recipes and `nli-zoo train` share. See `options_from`."""
    add = parser.add_argument
    add("--epochs", type=int, metavar="N", help="the most passes over the pairs")
    add("--patience", type=int, metavar="N", help="stop after N epochs with no gain")
    add("--batch-size", type=int, metavar="N", help="pairs in a step, over all devices")
    add("--learning-rate", type=float, metavar="RATE", help="default: the model's own")
    add(
        "--hindsight",
        type=float,
        metavar="SHARE",
        help="how far to trust earlier epochs over the labels; 0 turns it off",
    )
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add(
        "--option",
        action="append",
        default=[],
        type=name_and_value,
        metavar="NAME=VALUE",
        help="an option of nli_zoo.build, such as units=200 or two_way=true",
    )
    add("--vectors", help="a preset, a spaCy pipeline, or a GloVe-like text file")
    add("--parser", help="builtin (the default), a parser's file, or a spaCy pipeline")
    add("--strategy", default="auto", choices=STRATEGIES, help="default: auto")
    add("--precision", choices=PRECISIONS, help="default: float32")
    add("--overwrite", action="store_true", help="replace another run in --out")


def options_from(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the keywords for `nli_zoo.build`."""
    named = {"vectors": args.vectors, "parser": args.parser}
    return dict(args.option) | {name: value for name, value in named.items() if value}


def training_keywords(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the attributes of `Settings` that were given, or else are `None`."""
    names = ("epochs", "patience", "batch_size", "learning_rate", "hindsight")
    return {name: getattr(args, name) for name in (*names, "precision", "seed")}


def name_and_value(text: str) -> tuple[str, Any]:
    """Reads `NAME=VALUE`, where the value is JSON or else text."""
    name, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    constants = {"true": True, "false": False, "None": None}
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, constants.get(value, constants.get(value.lower(), value))


def comma_separated(text: str) -> list[str]:
    """Reads `a,b,c`."""
    return [name.strip() for name in text.split(",")]


def add_data_argument(parser: argparse.ArgumentParser, files: str) -> None:
    """Adds a recipe's `--data`. `files` names the corpus's splits."""
    parser.add_argument(
        "--data",
        type=Path,
        help=f"the official release (folder or zip), or a folder of {files} "
        ".jsonl[.gz] files (default: tensorflow-datasets)",
    )


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds `--snli` and `--mnli`, for a recipe that reads both."""
    for corpus in ("snli", "mnli"):
        parser.add_argument(
            f"--{corpus}",
            type=Path,
            metavar="PATH",
            help=f"as --data in recipes/{corpus}.py (default: tensorflow-datasets)",
        )


def add_column_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds what `columns_from` reads."""
    add = parser.add_argument_group("reading files").add_argument
    for role in ("premise", "hypothesis", "label"):
        add(f"--{role}-column", metavar="NAME", help=f"if the {role}'s name is unusual")
    add(
        "--label-names",
        type=comma_separated,
        metavar="A,B,...",
        help="what the labels 0, 1 and so on mean",
    )
    add("--sheet", metavar="NAME", help="which sheet of a workbook to read")


def columns_from(args: argparse.Namespace) -> Columns:
    """Returns how to read the command's files."""
    return Columns(
        premise=args.premise_column,
        hypothesis=args.hypothesis_column,
        label=args.label_column,
        label_names=args.label_names,
        sheet=args.sheet,
    )
