"""Trains a built-in parser on a spaCy pipeline's parses of SNLI and MultiNLI."""

import argparse
from pathlib import Path

import numpy as np

import nli_zoo
from nli_zoo.cli.arguments import add_corpus_arguments
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.text import BuiltinParser, SpacyParser
from nli_zoo.text.pipelines import DEFAULT_PIPELINE
from nli_zoo.training.parser import annotate, train_parser

COMPONENTS = ("parser", "tagger")


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("--pipeline", default=DEFAULT_PIPELINE, help="default: %(default)s")
    add("--epochs", type=int, default=6, metavar="N", help="default: %(default)s")
    add("--out", type=Path, default="runs/parser.npz", help="default: %(default)s")
    args = parser.parse_args()

    snli, mnli = nli_zoo.data.load_snli(args.snli), nli_zoo.data.load_mnli(args.mnli)
    if args.out.exists():
        print(f"{args.out} exists, so it is only scored.")
    else:
        texts = [*snli.train.texts, *mnli.train.texts]
        train_parser(texts, args.pipeline, args.out, epochs=args.epochs)

    ours = [BuiltinParser.open(args.out, each) for each in COMPONENTS]
    theirs = [SpacyParser.open(args.pipeline, each) for each in COMPONENTS]
    for name, corpus in (("SNLI validation", snli), ("MultiNLI matched", mnli)):
        texts = list(dict.fromkeys(corpus.validation.texts))
        found, wanted = annotate(ours, texts), annotate(theirs, texts)
        same = {key: (found[key].values == wanted[key].values).numpy() for key in found}
        print(
            f"{name}: {same['heads'].mean():.2%} of heads agree, "
            f"{np.mean(same['heads'] & same['relations']):.2%} with their relations, "
            f"and {same['tags'].mean():.2%} of tags."
        )


if __name__ == "__main__":
    main()
