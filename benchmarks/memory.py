"""Measures the peak memory of `nli-zoo` on large files, its parser workers included.

The pairs are SNLI's, with a number added to each text so that no two are the same.
"""

import argparse
import contextlib
import csv
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import nli_zoo


def write_pairs(pairs: nli_zoo.Pairs, count: int, path: Path) -> Path:
    """Writes `count` distinct pairs as CSV."""
    rows = itertools.cycle(
        zip(pairs.premises, pairs.hypotheses, pairs.labels or (), strict=True)
    )
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["premise", "hypothesis", "label"])
        for number, (*texts, label) in enumerate(itertools.islice(rows, count)):
            writer.writerow([*(f"{text} {number}" for text in texts), label])
    return path


def measure(*arguments: object) -> str:
    """Runs a command, and returns its peak memory and its time as table cells."""
    program = Path(sys.executable).with_name("nli-zoo")
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [program, *map(str, arguments)], stdout=subprocess.DEVNULL
    ) as job:
        while job.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(
                    peak, sum(each.memory_info().rss for each in (job, *job.children()))
                )
            time.sleep(0.1)
    if job.returncode:
        sys.exit(job.returncode)
    return f"{peak / 1e9:.2f} | {time.perf_counter() - started:.0f}"


def main() -> None:
    """Prints a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", help="a saved model to predict with. Its architecture is trained")
    add("--data", help="SNLI, as for recipes/snli.py")
    add("--predict", type=int, nargs="*", default=[100_000, 1_000_000], metavar="PAIRS")
    add("--train", type=int, nargs="*", default=[2_000_000], metavar="PAIRS")
    args = parser.parse_args()
    pairs, name = nli_zoo.data.load_snli(args.data).train, nli_zoo.load(args.model).name
    print("| Command | Model | Pairs | Peak GB | Seconds |\n" + "|---" * 5 + "|")
    for command, counts in (("predict", args.predict), ("train", args.train)):
        for count in counts:
            with tempfile.TemporaryDirectory() as folder:
                file = write_pairs(pairs, count, Path(folder, "pairs.csv"))
                if command == "predict":
                    cells = measure(command, args.model, file)
                else:
                    cells = measure(
                        command, name, "--train", file, "--out", folder, "--epochs", 1
                    )
            print(f"| `{command}` | `{name}` | {count:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
