"""Trains a zoo model on gold pairs and on new ones that a teacher labelled.

Stop at any time: every label is cached, and the same command goes on from there.
"""

import argparse
import dataclasses
import functools
import json
import operator
import shlex
import sys
from pathlib import Path

import nli_zoo
from nli_zoo.cli.arguments import (
    add_corpus_arguments,
    add_training_arguments,
    options_from,
)
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.cli.recipe import parse_arguments, recipe_settings
from nli_zoo.distillation import CrossEncoder, Ensemble, grow, label
from nli_zoo.files import write_text
from nli_zoo.training import train
from nli_zoo.training.strategies import is_chief


def make_parser() -> argparse.ArgumentParser:
    """Returns the parser of the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--model", default="tbcnn_align", choices=nli_zoo.list_models())
    add("--out", type=Path, required=True, help="the run's folder")
    add("--from", dest="start_from", metavar="MODEL", help="a model to go on from")
    add_corpus_arguments(parser)
    add("--snli-only", action="store_true", help="leave MultiNLI out of training")
    add("--extra", type=Path, metavar="FILE", help="more gold pairs, to go with SNLI")
    add("--teacher", metavar="NAME", help="a cross-encoder (default: the students)")
    add("--students", nargs="+", metavar="MODEL", help="fast models, to spare it work")
    add("--teacher-dtype", default="float32", choices=("float32", "bfloat16"))
    for name, default, what in (
        ("grow", 4.0, "new pairs to make"),
        ("budget", 1.25, "with students, pairs for the teacher to label"),
        ("others", 0.75, "other new pairs to keep, with the students' labels"),
    ):
        add(
            f"--{name}",
            type=float,
            nargs="+",
            default=[default],
            metavar="TIMES",
            help=f"{what}, for each gold pair (default: {default}). A second number "
            "is for MultiNLI",
        )
    add_training_arguments(parser)
    return parser


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    args = parse_arguments(make_parser())
    if not (args.teacher or args.students):
        raise ValueError("Give a --teacher, --students, or both.")
    amounts = args.grow, args.budget, args.others
    if max(map(len, amounts)) > 2:
        raise ValueError("--grow, --budget and --others take one number or two.")
    args.hindsight = args.hindsight or 0.0  # A teacher's answers are soft already.
    settings = recipe_settings(args)
    if args.start_from:
        settings = dataclasses.replace(
            settings, start_from=args.start_from, options=options_from(args)
        )
    snli = nli_zoo.data.load_snli(args.snli)
    if args.extra:
        snli = snli._replace(train=snli.train + nli_zoo.data.read_pairs(args.extra))
    corpora = {} if args.snli_only else {"MultiNLI": nli_zoo.data.load_mnli(args.mnli)}
    corpora["SNLI"] = snli
    held_out = [
        text
        for splits in corpora.values()
        for text in splits.validation.texts + splits.test.texts
    ]
    students = args.students and Ensemble(
        nli_zoo.load(each, parser="builtin") for each in args.students
    )
    teacher = (
        CrossEncoder(args.teacher, args.teacher_dtype) if args.teacher else students
    )

    lessons = {}
    for name, splits in corpora.items():
        count, budget, others = (
            round(times[0 if name == "SNLI" else -1] * len(splits.train))
            for times in amounts
        )
        grown = grow(splits.train, count, avoid=held_out)
        lessons[name] = label(
            splits.train, grown, teacher, students, budget=budget, others=others
        )
    pairs, validation = (
        functools.reduce(operator.add, parts)
        for parts in (
            [each.pairs for each in lessons.values()],
            [each.validation for each in corpora.values()],
        )
    )
    metrics = train(
        (pairs, validation, snli.test),
        settings,
        args.out,
        overwrite=args.overwrite,
        strategy=args.strategy,
    )

    record = {
        "command": shlex.join(["python", "recipes/distill.py", *sys.argv[1:]]),
        "started from": args.start_from,
        "teacher": teacher.name,
        "students": students and students.name,
        "pairs": {name: each.counts for name, each in lessons.items()},
    }
    if is_chief(args.strategy):
        write_text(args.out / "distillation.json", json.dumps(record, indent=2) + "\n")
    print(json.dumps(record["pairs"], indent=2))
    print(f"SNLI test accuracy: {metrics['test_accuracy']:.2%}. See {args.out}.")


if __name__ == "__main__":
    main()
