"""The arguments that the corpus recipes share, and the run that they describe."""

import argparse
import json
from pathlib import Path
from typing import Any

from nli_zoo.data import Splits
from nli_zoo.models.zoo import list_models
from nli_zoo.training import Settings, train


def recipe_parser(description: str | None, files: str) -> argparse.ArgumentParser:
    """Returns a parser of the shared arguments. `files` names the corpus's splits."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default="tbcnn_pair", choices=list_models())
    add_data_argument(parser, files)
    parser.add_argument("--epochs", type=int, help="default: the model's own number")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--out", type=Path, help="default: runs/CORPUS/MODEL[-paper]")
    parser.add_argument(
        "--paper", action="store_true", help="use the paper's settings, not the best"
    )
    add_option_argument(parser)
    parser.add_argument(
        "--vectors", help="a spaCy pipeline, or a GloVe, word2vec or fastText text file"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace another run in --out"
    )
    return parser


def add_data_argument(parser: argparse.ArgumentParser, files: str) -> None:
    """Adds `--data`."""
    parser.add_argument(
        "--data",
        type=Path,
        help=f"the official release (folder or zip), or a folder of {files} "
        ".jsonl[.gz] files (default: tensorflow-datasets)",
    )


def add_option_argument(parser: argparse.ArgumentParser) -> None:
    """Adds `--option`, which gives `options` as a list of names and values."""
    parser.add_argument(
        "--option",
        dest="options",
        action="append",
        default=[],
        type=_option,
        metavar="NAME=VALUE",
        help="an option of nli_zoo.build, such as units=200 or two_way=true",
    )


def _option(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    constant = value.lower() if value.lower() in ("true", "false") else value
    try:
        return name, json.loads(constant)
    except json.JSONDecodeError:
        return name, value


def run_recipe(
    args: argparse.Namespace, corpus: str, splits: Splits
) -> tuple[dict[str, Any], Path]:
    """Trains as the arguments say, and returns the metrics and the run's folder."""
    out = args.out or Path("runs", corpus, args.model + "-paper" * args.paper)
    options = dict(args.options) | ({"vectors": args.vectors} if args.vectors else {})
    settings = Settings.for_model(
        args.model,
        paper=args.paper,
        epochs=args.epochs,
        seed=args.seed,
        options=options,
    )
    return train(splits, settings, out, overwrite=args.overwrite), out
