"""Trains a model on MultiNLI, reports its accuracy by split and genre, and exports it.

The best epoch is chosen on the matched pairs. The mismatched ones are only reported.
"""

import nli_zoo
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.cli.recipe import parse_arguments, recipe_parser, run_recipe


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    files = "train, validation_matched and validation_mismatched"
    parser = recipe_parser(__doc__, files)
    parser.add_argument(
        "--snli",
        nargs="?",
        default=False,
        metavar="PATH",
        help="train on SNLI's training pairs too, from PATH or tensorflow-datasets",
    )
    args = parse_arguments(parser)

    corpus, splits = "mnli", nli_zoo.data.load_mnli(args.data)
    if args.snli is not False:
        snli = nli_zoo.data.load_snli(args.snli).train
        corpus, splits = "allnli", splits._replace(train=splits.train + snli)
    metrics, out = run_recipe(args, corpus, splits)

    for name, split in (("Matched", "validation"), ("Mismatched", "test")):
        accuracy, count = metrics[f"{split}_accuracy"], metrics[f"{split}_pairs"]
        print(f"{name} accuracy: {accuracy:.2%} on {count:,} pairs.")
        for genre, found in metrics[f"{split}_genres"].items():
            share, count = found["accuracy"], found["pairs"]
            print(f"  {genre or '(no genre)':<12} {share:.2%} on {count:,}")
    print(f"Trained on {metrics['train_pairs']:,} pairs. Results are in {out}.")


if __name__ == "__main__":
    main()
