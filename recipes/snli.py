"""Trains a model on SNLI, reports its test accuracy and exports it."""

import nli_zoo
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.cli.recipe import parse_arguments, recipe_parser, run_recipe


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    args = parse_arguments(recipe_parser(__doc__, "train, validation and test"))
    metrics, out = run_recipe(args, "snli", nli_zoo.data.load_snli(args.data))
    print(
        f"Test accuracy: {metrics['test_accuracy']:.2%} on {metrics['test_pairs']:,} "
        f"pairs, after training on {metrics['train_pairs']:,}. Results are in {out}."
    )


if __name__ == "__main__":
    main()
