"""The trained models in the package. Each is a file of weights and a JSON card."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from nli_zoo import compact
from nli_zoo.arguments import check_choice

DEFAULT = "tbcnn_align_allnli"
FOLDER = Path(__file__).parent


def list_presets() -> list[str]:
    """Returns the names that `nli_zoo.load` takes."""
    return sorted(path.stem for path in FOLDER.glob("*.json"))


def card(name: str = DEFAULT) -> dict[str, Any]:
    """Returns what a preset was trained on and how, its scores and its weak spots."""
    return dict(json.loads(weights_file(name).with_suffix(".json").read_bytes()))


def weights_file(name: str) -> Path:
    """Returns a preset's file, which is in the format of `nli_zoo.compact`."""
    return FOLDER / f"{check_choice('preset', name, list_presets())}.npz"


def word_vectors(name: str) -> tuple[list[str], np.ndarray]:
    """Returns a preset's words, and the vector of each."""
    packed = weights_file(name).read_bytes()
    words = compact.describe(packed)["preprocessor"]["vocabulary"].split()
    (table,) = (
        each for each in compact.unpack(packed) if each.shape[:1] == (len(words) + 1,)
    )
    return words, table[1:]
