"""Draws accuracy against speed, from the figures that `raw_text.run` returns."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import nli_zoo

_KINDS = {
    "Presets, distilled": "#d55e00",
    "The zoo, on gold pairs alone": "#0072b2",
    "Transformer": "#555555",
}
# Each label's offset and alignment, where the right of its point is taken.
_LEFT, _RIGHT, _BELOW = ((-5, -2), "right"), ((5, -2), "left"), ((0, -11), "center")
_LABEL_PLACES = {
    "tbcnn_pair": _LEFT,
    "tbcnn_align": _LEFT,
    "esim": _LEFT,
    "attention_lstm": _LEFT,
    "word_by_word_attention": _BELOW,
}
_FLOOR = 70  # Anything lower is drawn here, so that the rest can be told apart.


def draw(figures: list[dict[str, Any]], path: Path) -> None:
    """Writes the picture."""
    figure = Figure((8, 4.8), layout="constrained")
    axes = figure.subplots()
    for row in (each for each in figures if "SavedModel" not in each["model"]):
        name, place = (
            row["model"],
            (row["pairs a second"], max(row["accuracy"], _FLOOR)),
        )
        kind = list(_KINDS)[
            0
            if name in nli_zoo.list_presets()
            else 1
            if name in nli_zoo.list_models()
            else 2
        ]
        is_low = row["accuracy"] < _FLOOR
        axes.scatter(
            *place,
            c=_KINDS[kind],
            marker="v" if is_low else "o",
            label=None if is_low else kind,
        )
        text = f"{name} ({row['accuracy']:.0f})" if is_low else name
        offset, alignment = _LABEL_PLACES.get(name, _RIGHT)
        axes.annotate(
            text,
            place,
            offset,
            textcoords="offset points",
            ha=alignment,
            fontsize=7.5,
        )
    axes.set(
        xscale="log",
        xlabel="Pairs a second, from raw text",
        ylabel="SNLI test accuracy, %",
    )
    axes.set_xlim(right=axes.get_xlim()[1] * 3)
    axes.grid(alpha=0.25)
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(
        [handles[labels.index(kind)] for kind in _KINDS], _KINDS, loc="lower left"
    )
    figure.savefig(path, dpi=130)
