"""A record of training runs, and the table of results that is made from it."""

import json
import re
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nli_zoo.files import numbered_lines, write_text
from nli_zoo.models.zoo import ARCHITECTURES
from nli_zoo.training.settings import Settings

type Run = dict[str, Any]

# The runs behind the manual's table, and behind `nli-zoo list`.
MEASURED = Path(__file__).with_name("snli_runs.jsonl")

_START, _END = "<!-- runs -->", "<!-- /runs -->"
_COLUMNS = {
    "test_accuracy": "Test",
    "validation_accuracy": "Validation",
    "hard_accuracy": "SNLI-hard",
    "hans_accuracy": "HANS",
}


class RunLog:
    """A JSON Lines file of finished runs, to which several processes may add."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[Run]:
        """Returns every run, oldest first."""
        lines = numbered_lines(self.path) if self.path.exists() else ()
        return [json.loads(line) for _, line in lines]

    def add(self, row: str, data: Sequence[str], metrics: Mapping[str, Any]) -> None:
        """Records what `train` returned, under a row's name and its data's digests."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab", buffering=0) as file:  # One write, so never mixed.
            file.write(
                json.dumps({"row": row, "data": data, **metrics}).encode() + b"\n"
            )

    def comparable_runs(
        self, row: str, settings: Settings, data: Sequence[str]
    ) -> dict[int, Run]:
        """Returns a row's runs by seed.

        Raises:
            ValueError: One had other settings or data, and so cannot share the row.
        """
        runs = {run["seed"]: run for run in self.read() if run["row"] == row}
        for seed, run in runs.items():
            same = settings.as_json() | {"seed": seed}, list(data)
            if (Settings(**run["settings"]).as_json(), run["data"]) != same:
                raise ValueError(
                    f"{self.path} has a run of {row} with other settings or data. "
                    "Remove its line, or record to another file."
                )
        return runs


def markdown_table(runs: Sequence[Run], published: Mapping[str, float | None]) -> str:
    """Returns a line for each row of `published` that has runs, in that order."""
    columns = {
        key: name for key, name in _COLUMNS.items() if any(key in r for r in runs)
    }
    head = ["Row", "Published", *columns.values(), "Seeds", "Spread"]
    head += ["Training pairs", "Parameters", "Minutes"]
    lines = [head, ["---"] + ["---:"] * (len(head) - 1)]
    for row, figure in published.items():
        own = _runs_of(row, runs)
        if not own:
            continue
        tests = [100 * run["test_accuracy"] for run in own]
        lines.append(
            [
                f"`{row}`",
                f"{figure:.1f}" if figure else "",
                *(_mean(own, key, 100) for key in columns),
                str(len(own)),
                f"{max(tests) - min(tests):.1f}" if len(own) > 1 else "",
                f"{own[0]['train_pairs']:,}",
                f"{own[0]['parameters'] - own[0]['embedding_parameters']:,}",
                _mean(own, "training_seconds", 1 / 60),
            ]
        )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def measured_models() -> list[list[str]]:
    """Returns a header, and each architecture's figures with its recipe's settings."""
    runs = RunLog(MEASURED).read()
    lines = [["Model", "Reads", "SNLI test %", "Training pairs", "Minutes"]]
    for name, architecture in ARCHITECTURES.items():
        own = _runs_of(name, runs)
        lines.append(
            [
                name,
                {"parser": "trees", "tagger": "tags", None: "words"}[
                    architecture.component
                ],
                _mean(own, "test_accuracy", 100),
                f"{own[0]['train_pairs']:,}" if own else "",
                _mean(own, "training_seconds", 1 / 60),
            ]
        )
    return lines


def _runs_of(row: str, runs: Sequence[Run]) -> list[Run]:
    return list({run["seed"]: run for run in runs if run["row"] == row}.values())


def _mean(runs: Sequence[Run], key: str, scale: float) -> str:
    values = [run[key] * scale for run in runs if key in run]
    return f"{statistics.mean(values):.1f}" if values else ""


def replace_table(page: Path, table: str) -> None:
    """Puts `table` between a Markdown page's two marker comments."""
    marked = re.compile(f"(?<={_START}\n).*(?={_END})", re.DOTALL)
    text, found = marked.subn(lambda _: f"{table}\n", page.read_text("utf-8"))
    if not found:
        raise ValueError(f"{page} needs a line {_START} and, after it, {_END}.")
    write_text(page, text)
