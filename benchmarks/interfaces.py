"""Times models through each interface, on small, large and long inputs."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from raw_text import open_model, served
from timing import print_table, seconds

import nli_zoo
from nli_zoo import Pairs
from nli_zoo.cli.command import main
from nli_zoo.text import Vocabulary

PROGRAM = Path(sys.executable).with_name("nli-zoo")


def cases_from(snli: Pairs, mnli: Pairs) -> dict[str, Pairs]:
    """Returns the inputs by name. Each SNLI and long case is ten times another."""
    snli, mnli = (
        each.take(np.flatnonzero(each.is_labelled())) for each in (snli, mnli)
    )
    cases = {f"{count:,}": snli.take(range(count)) for count in (1, 32, 1_000, 10_000)}
    cases["MultiNLI 10,000"] = mnli.take(range(10_000))
    words = " ".join(dict.fromkeys(mnli.premises)).split()
    for size in (100, 1_000):
        texts = [" ".join(words[size * n : size * (n + 1)]) for n in range(10)]
        cases[f"10 of {size:,} words"] = Pairs(
            texts, mnli.hypotheses[:10], ["neutral"] * 10
        )
    return cases


def process(*command: object) -> None:
    """Runs a program to its end."""
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def command_line(*arguments: object) -> None:
    """Runs `nli-zoo` in this process. Its imports are timed under start-up."""
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        main(list(map(str, arguments)))


def write_pairs(pairs: Pairs, folder: str) -> Path:
    """Writes pairs as JSON Lines."""
    rows = zip(pairs.premises, pairs.hypotheses, strict=True)
    lines = (
        json.dumps({"premise": first, "hypothesis": second}) for first, second in rows
    )
    (path := Path(folder, "pairs.jsonl")).write_text("\n".join(lines))
    return path


def rows_for(name: str, cases: dict[str, Pairs], folder: str) -> Iterator[list[str]]:
    """Yields a model's milliseconds through each interface."""
    model = open_model(name, cases["10,000"])
    serve = served(model)
    source: str | Path = name
    if name not in nli_zoo.list_presets():
        model.save(source := Path(folder, "model.keras"))

    def keras_call(method: str, pairs: Pairs) -> Callable[[], object]:
        batches = model.dataset(pairs, shuffle=method == "fit")
        return partial(getattr(model, method), batches, verbose=0)

    interfaces: dict[str, Callable[[Pairs], Callable[[], object]]] = {
        "`classify`": lambda pairs: partial(
            model.classify, pairs.premises, pairs.hypotheses
        ),
        "SavedModel": lambda pairs: partial(serve, pairs.premises, pairs.hypotheses),
        "`predict`, from ids": partial(keras_call, "predict"),
        "`fit`, from ids": partial(keras_call, "fit"),
        "`nli-zoo predict`": lambda pairs: partial(
            command_line, "predict", source, write_pairs(pairs, folder)
        ),
    }
    for title, prepare in interfaces.items():
        for case in ("32", "1"):  # Tracing, and Keras's tracing again for a new shape.
            prepare(cases[case])()
        times = (seconds(prepare(pairs), 0.2) for pairs in cases.values())
        yield [f"`{name}`", title, *(f"{1000 * each:,.0f}" for each in times)]


def run(snli: Pairs, mnli: Pairs, names: list[str]) -> None:
    """Prints a Markdown table of milliseconds a call."""
    cases = cases_from(snli, mnli)
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for name in names for row in rows_for(name, cases, folder))
        print_table(["Model", "Interface", *cases], rows)


def run_start_up(train: Pairs) -> None:
    """Prints a Markdown table of the seconds that come before the work."""
    pair = ["--premise", "A dog runs.", "--hypothesis", "It moves."]
    with tempfile.TemporaryDirectory() as folder:
        steps: dict[str, Callable[[], object]] = {
            "`import tensorflow, keras`": partial(
                process, sys.executable, "-c", "import tensorflow, keras"
            ),
            **{
                f"`nli-zoo predict {name}`, one pair": partial(
                    process, PROGRAM, "predict", name, *pair
                )
                for name in nli_zoo.list_presets()
            },
            "`nli_zoo.load()`": nli_zoo.load,
            '`nli_zoo.build("tbcnn_pair")`': partial(nli_zoo.build, "tbcnn_pair"),
            f"Reading {len(train):,} pairs": partial(
                nli_zoo.data.read_pairs, write_pairs(train, folder)
            ),
            "Building their vocabulary": partial(Vocabulary.from_texts, train.texts),
        }
        rows = ([title, f"{seconds(step, 5):.2f}"] for title, step in steps.items())
        print_table(["Step", "Seconds"], rows)
