"""Trains a model on SNLI, reports its test accuracy and exports it."""

import argparse
import sys
from pathlib import Path

import nli_zoo
from nli_zoo.training import Settings, train


def parse_arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="tbcnn_pair", choices=nli_zoo.list_models())
    parser.add_argument(
        "--data",
        type=Path,
        help="the official release (folder or zip), or a folder of train, validation "
        "and test .jsonl[.gz] files (default: tensorflow-datasets)",
    )
    parser.add_argument("--epochs", type=int, help="default: the model's own number")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--out", type=Path, help="default: runs/snli/MODEL[-paper]")
    parser.add_argument(
        "--paper",
        action="store_true",
        help="use the paper's architecture and hyper-parameters",
    )
    parser.add_argument(
        "--vectors", help="a spaCy pipeline, or a GloVe, word2vec or fastText text file"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace another run in --out"
    )
    return parser.parse_args()


def main() -> None:
    """Runs the recipe."""
    args = parse_arguments()
    out = args.out or Path("runs", "snli", args.model + "-paper" * args.paper)
    settings = Settings.for_model(
        args.model,
        paper=args.paper,
        epochs=args.epochs,
        seed=args.seed,
        options={"vectors": args.vectors} if args.vectors else None,
    )
    metrics = train(
        nli_zoo.data.load_snli(args.data), settings, out, overwrite=args.overwrite
    )
    print(
        f"Test accuracy: {metrics['test_accuracy']:.2%} on {metrics['test_pairs']:,} "
        f"pairs, after training on {metrics['train_pairs']:,}. Results are in {out}."
    )


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run the same command to resume.")
