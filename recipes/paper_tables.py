"""Reproduces Table 3 of Mou et al. (2016) on SNLI, and adds the rest of the zoo.

Each run is recorded as a line of JSON, and the table is made from those lines. Stop at
any time: the same command goes on from where it was. All of it takes some hours.
"""

import argparse
import dataclasses
import sys
from pathlib import Path
from typing import Any

import nli_zoo
from nli_zoo.cli.arguments import add_data_argument
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.data import Pairs, Splits
from nli_zoo.text.pipelines import DEFAULT_PIPELINE, DEFAULT_VECTORS
from nli_zoo.training import Settings, train
from nli_zoo.training.run_table import RunLog, markdown_table, replace_table

QUICK_SECONDS = 600  # A row whose first run trains in less gets two more seeds.
# A preset's vectors have learned from SNLI, and from a teacher.
SPACY = {"vectors": DEFAULT_VECTORS, "parser": DEFAULT_PIPELINE}


def tuned(model: str, **options: Any) -> Settings:
    """Returns the settings of `recipes/snli.py --model`, with `SPACY` and these."""
    return Settings.for_model(model, options=SPACY | options)


def bowman(model: str, epochs: int = 10) -> Settings:
    """Returns the settings of a baseline row. docs/results.md lists the deviations."""
    changes = {"options": SPACY | {"activation": "relu"}, "epochs": epochs}
    return dataclasses.replace(tuned(model), **changes)  # type: ignore[arg-type]


def mou(*heuristics: str, **options: Any) -> Settings:
    """Returns the settings of a TBCNN-pair row, likewise."""
    options |= SPACY | {
        "trees": "collapsed",
        "heuristics": ["concatenation", *heuristics],
        "hidden_units": [],
        "classifier_units": 300,
        "dropout": 0.1,
        "word_dropout": 0.1,
    }
    return Settings(options=options, epochs=4, learning_rate=2e-3, embedding_factor=5.0)


def flagship(**options: Any) -> Settings:
    """Returns the settings of `tbcnn_align`, on the parser that it is served with."""
    return tuned("tbcnn_align", parser="builtin", **options)


def parikh() -> Settings:
    """Returns the settings of decomposable attention in its paper's form."""
    options = SPACY | {"dropout": 0.07, "word_dropout": 0.12}
    return dataclasses.replace(
        tuned("decomposable_attention"), options=options, epochs=16
    )


# Each row's published test accuracy, from all 549,367 training pairs, and its settings.
# The first nine are Table 3. A row with a model's own name has its recipe's settings.
ROWS = {
    "unlexicalized_features": (50.4, tuned("unlexicalized_features")),
    "lexicalized_plain": (78.2, tuned("lexicalized_features", mark_shared=False)),
    "bow_cat": (75.3, bowman("bow")),
    "rnn_cat": (72.2, bowman("rnn")),
    "lstm_cat": (77.6, bowman("lstm", epochs=8)),
    "tbcnn_cat": (79.3, mou()),
    "tbcnn_cat_difference": (81.6, mou("difference")),
    "tbcnn_cat_product": (80.7, mou("product")),
    "tbcnn_all_three": (82.1, mou("difference", "product")),
    "tbcnn_all_three_no_children": (
        None,
        mou("difference", "product", child_weights="none"),
    ),
    "hypothesis_only": (None, tuned("lstm")),
    "lexicalized_features": (None, tuned("lexicalized_features")),
    "bow": (None, tuned("bow")),
    "rnn": (None, tuned("rnn")),
    "lstm": (None, tuned("lstm")),
    "tbcnn_pair": (None, tuned("tbcnn_pair")),
    "tbcnn_pair_no_children": (None, tuned("tbcnn_pair", child_weights="none")),
    "conditional_lstm": (80.9, tuned("conditional_lstm")),
    "attention_lstm": (82.3, tuned("attention_lstm")),
    "word_by_word_plain": (
        83.5,
        dataclasses.replace(tuned("attention_lstm"), model="word_by_word_attention"),
    ),
    "word_by_word_attention": (None, tuned("word_by_word_attention")),
    "word_by_word_two_way": (None, tuned("word_by_word_attention", two_way=True)),
    "inner_attention": (84.2, tuned("inner_attention")),
    "decomposable_plain": (86.3, parikh()),
    "decomposable_attention": (None, tuned("decomposable_attention")),
    "esim": (88.0, tuned("esim")),
    "tbcnn_align": (None, flagship()),
    "tbcnn_align_no_trees": (None, flagship(use_trees=False)),
}


def parse_arguments() -> argparse.Namespace:
    """Reads the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser, "train, validation and test")
    add = parser.add_argument
    add("--hard", type=Path, help="SNLI-hard (default: hard.jsonl[.gz] in --data)")
    add("--hans", type=Path, help="HANS, to score each run on it too")
    add("--out", type=Path, default=Path("runs", "tables"), help="default: %(default)s")
    add("--only", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW")
    add("--seeds", nargs="+", type=int, help="default: 0, and 1 and 2 for quick rows")
    add("--epochs", type=int, help="for a trial: this many for every row")
    add("--log", type=Path, help="the record of runs (default: OUT/runs.jsonl)")
    add("--page", type=Path, help="a Markdown page whose table to replace")
    add("--render", action="store_true", help="make the table from the record alone")
    return parser.parse_args()


def run(
    row: str, settings: Settings, splits: Splits, extras: dict[str, Pairs], out: Path
) -> dict[str, Any]:
    """Trains one seed of one row, and returns its figures."""
    if row == "hypothesis_only":
        splits = Splits(*map(without_premises, splits))
        extras = {name: without_premises(pairs) for name, pairs in extras.items()}
    metrics = train(splits, settings, out, export=False)
    model = nli_zoo.load(out / "model")
    for name, pairs in extras.items():
        metrics[f"{name}_accuracy"] = nli_zoo.evaluate(
            model, pairs, cache=True
        ).accuracy
    return metrics


def without_premises(pairs: Pairs) -> Pairs:
    """Returns the pairs with one and the same premise."""
    return Pairs(".", pairs.hypotheses, pairs.labels)


def run_missing(args: argparse.Namespace, log: RunLog) -> None:
    """Trains each chosen row and seed that is not yet on record."""
    splits = nli_zoo.data.load_snli(args.data)
    beside = sorted(args.data.glob("hard.jsonl*")) if args.data else []
    files = {"hard": args.hard or next(iter(beside), None), "hans": args.hans}
    extras = {name: nli_zoo.data.read_pairs(at) for name, at in files.items() if at}
    data = [pairs.digest() for pairs in splits]
    for seed in args.seeds or range(3):
        for row in args.only:
            settings = ROWS[row][1]
            epochs = args.epochs or settings.epochs
            settings = dataclasses.replace(settings, seed=seed, epochs=epochs)
            done = log.comparable_runs(row, settings, data)
            is_slow = 0 in done and done[0]["training_seconds"] >= QUICK_SECONDS
            if seed not in done and (args.seeds or not is_slow):
                print(f"Training {row}, seed {seed}.", file=sys.stderr)
                out = args.out / row / str(seed)
                log.add(row, data, run(row, settings, splits, extras, out))


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    args = parse_arguments()
    log = RunLog(args.log or args.out / "runs.jsonl")
    if not args.render:
        run_missing(args, log)
    table = markdown_table(log.read(), {row: ROWS[row][0] for row in ROWS})
    if args.page:
        replace_table(args.page, table)
    print(table)


if __name__ == "__main__":
    main()
