"""Times nli_zoo beside its peers, and prints Markdown tables with the ratios."""

import argparse
import json
from pathlib import Path

import from_ids
import interfaces
import parsers
import plot
import raw_text
import recurrent
import tree_conv

import nli_zoo
from nli_zoo.cli.arguments import add_corpus_arguments

PARTS = ("text", "parser", "trees", "ids", "recurrent", "start-up", "interfaces")
PARSED_SENTENCES = 30_000


def main() -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    add_corpus_arguments(parser)
    names = [*nli_zoo.list_presets(), *nli_zoo.list_models()]
    add = parser.add_argument
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--models", nargs="+", choices=names, default=names, metavar="NAME")
    add("--plot", type=Path, metavar="FILE.png", help="also writes its data as .json")
    args = parser.parse_args()
    snli, mnli = nli_zoo.data.load_snli(args.snli), nli_zoo.data.load_mnli(args.mnli)
    held_out = {
        "SNLI": snli.validation + snli.test,
        "MultiNLI": mnli.validation + mnli.test,
    }

    if "text" in args.only:
        figures = raw_text.run(snli, args.models)
        if args.plot:
            args.plot.with_suffix(".json").write_text(
                json.dumps(figures, indent=2) + "\n"
            )
            plot.draw(figures, args.plot)
    if "parser" in args.only:
        parsers.run(
            {
                name: list(dict.fromkeys(pairs.texts))[:PARSED_SENTENCES]
                for name, pairs in held_out.items()
            }
        )
    if "trees" in args.only:
        tree_conv.run(snli.train)
    if "ids" in args.only:
        from_ids.run(snli)
    if "recurrent" in args.only:
        recurrent.run(snli.train)
    if "start-up" in args.only:
        interfaces.run_start_up(snli.train)
    if "interfaces" in args.only:
        interfaces.run(held_out["SNLI"], held_out["MultiNLI"], args.models)


if __name__ == "__main__":
    main()
