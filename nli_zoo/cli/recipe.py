"""The arguments that the corpus recipes share, and the run that they describe."""

import argparse
from pathlib import Path
from typing import Any

from nli_zoo.cli.arguments import (
    add_data_argument,
    add_training_arguments,
    options_from,
    training_keywords,
)
from nli_zoo.data import Splits
from nli_zoo.models.zoo import list_models
from nli_zoo.text.pipelines import DEFAULT_VECTORS
from nli_zoo.training import Settings, get_strategy, train


def recipe_parser(description: str | None, files: str) -> argparse.ArgumentParser:
    """Returns a parser of the shared arguments. `files` names the corpus's splits."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default="tbcnn_pair", choices=list_models())
    add_data_argument(parser, files)
    parser.add_argument("--out", type=Path, help="default: runs/CORPUS/MODEL[-paper]")
    parser.add_argument(
        "--paper", action="store_true", help="use the paper's settings, not the best"
    )
    add_training_arguments(parser)
    return parser


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Reads the command line, and starts the strategy before TensorFlow is used."""
    args = parser.parse_args()
    args.strategy = get_strategy(args.strategy)
    return args


def recipe_settings(args: argparse.Namespace, *, paper: bool = False) -> Settings:
    """Returns the settings that the arguments describe."""
    # A preset's vectors have learned from these corpora, and from a teacher.
    options = {"vectors": DEFAULT_VECTORS} | options_from(args)
    return Settings.for_model(
        args.model, paper=paper, options=options, **training_keywords(args)
    )


def run_recipe(
    args: argparse.Namespace, corpus: str, splits: Splits
) -> tuple[dict[str, Any], Path]:
    """Trains as the arguments say, and returns the metrics and the run's folder."""
    out = args.out or Path("runs", corpus, args.model + "-paper" * args.paper)
    settings = recipe_settings(args, paper=args.paper)
    return train(
        splits, settings, out, overwrite=args.overwrite, strategy=args.strategy
    ), out
