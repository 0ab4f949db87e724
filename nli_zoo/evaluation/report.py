"""An evaluation as text for a terminal, and as a page."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nli_zoo.evaluation.html import render
from nli_zoo.evaluation.metrics import Evaluation
from nli_zoo.files import write_text

_MISTAKES = 25


def summary(evaluation: Evaluation, by: Sequence[str] | None = None) -> str:
    """Returns the figures of `Evaluation.to_dict` as text."""
    figures = evaluation.to_dict(by)
    low, high = figures["accuracy_interval"]
    heading = (
        f"Accuracy: {figures['accuracy']:.2%} on {figures['pairs']:,} pairs (95% "
        f"interval {low:.2%} to {high:.2%})\n"
        f"Calibration error: {figures['calibration_error']:.2%}"
    )
    classes = [["Label", "Precision", "Recall", "F1", "Pairs"]] + [
        [label, *(f"{share:.2%}" for share in shares), f"{count:,}"]
        for label, found in figures["classes"].items()
        for *shares, count in [found.values()]
    ]
    confusion = [["Gold \\ predicted", *evaluation.labels]] + [
        [label, *(f"{count:,}" for count in row)]
        for label, row in zip(evaluation.labels, figures["confusion"], strict=True)
    ]
    slices = [
        [[column, "Accuracy", "Pairs"]]
        + [
            [value or "(none)", f"{found['accuracy']:.2%}", f"{found['pairs']:,}"]
            for value, found in values.items()
        ]
        for column, values in figures["slices"].items()
    ]
    return "\n\n".join([heading, *map(aligned, [classes, confusion, *slices])])


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Returns cells as columns: the first to the left, and the rest to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join(
            [name.ljust(first), *map(str.rjust, cells, widths, strict=True)]
        ).rstrip()
        for name, *cells in rows
    )


def write_report(
    evaluation: Evaluation,
    path: str | os.PathLike[str],
    *,
    by: Sequence[str] | None = None,
    run: str | os.PathLike[str] | None = None,
) -> None:
    """Writes one self-contained page.

    Args:
        evaluation: What `evaluate` returned.
        path: The page's file.
        by: The columns to slice by, as for `Evaluation.to_dict`.
        run: The folder that the model was trained in, for its learning curves.
    """
    metrics = Path(run or "", "metrics.json")
    history = (
        json.loads(metrics.read_bytes())["history"] if run and metrics.exists() else []
    )
    wrong = np.flatnonzero(~evaluation.correct)
    surest = wrong[np.argsort(-evaluation.confidence[wrong], kind="stable")]
    page = render(
        "report.html",
        it=evaluation,
        source=Path(evaluation.pairs.origin).name,  # Pages get passed around.
        figures=evaluation.to_dict(by),
        reliability=evaluation.reliability()[:, :2].tolist(),
        curves={
            name.title(): _curve(history, name)
            for name in ("accuracy", "loss")
            if history
        },
        mistakes=surest[:_MISTAKES].tolist(),
    )
    write_text(path, page)


def _curve(history: list[dict[str, float]], name: str) -> dict[str, Any]:
    lines = {
        title: [(epoch, logs[key]) for epoch, logs in enumerate(history, start=1)]
        for title, key in (("training", name), ("validation", f"val_{name}"))
    }
    values = [value for points in lines.values() for _, value in points]
    low, high = np.floor(min(values) * 25) / 25, np.ceil(max(values) * 25) / 25
    epochs = np.unique(np.linspace(1, len(history), 10).round())
    return {"lines": lines, "ticks": np.linspace(low, high, 5), "epochs": epochs}
