"""Writes SavedModels for TensorFlow Serving."""

import dataclasses
import json
import os
from pathlib import Path

import tensorflow as tf

from nli_zoo.files import staging
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.serving.signatures import make_signatures

# Tells a client which pipeline to parse with.
PARSER_FILE = "assets.extra/parser.json"


def export(model: PairClassifier, folder: str | os.PathLike[str]) -> Path:
    """Writes the next numbered version under `folder`, and returns its path.

    The version appears whole or not at all, so a server may be watching the folder.
    """
    # Tracking the model itself would bring along its optimizer's state.
    module = tf.Module()
    module.weights = [weight.value for weight in model.weights]
    module.tables = [
        model.preprocessor.vocabulary.table,
        model.preprocessor.annotation_table,
    ]
    signatures = make_signatures(model)

    folder = Path(folder)
    with staging(folder) as staged:
        tf.saved_model.save(module, str(staged), signatures)
        if parser := model.preprocessor.parser:
            (staged / PARSER_FILE).parent.mkdir()
            (staged / PARSER_FILE).write_text(json.dumps(dataclasses.asdict(parser)))
        while True:
            target = folder / str(latest_version(folder) + 1)
            try:
                return staged.rename(target)
            except OSError:
                if not target.exists():  # Otherwise another export took the number.
                    raise


def latest_version(folder: Path) -> int:
    """Returns the highest version under `folder`, or 0 if there is none."""
    return max(
        (int(path.name) for path in folder.glob("*") if path.name.isdecimal()),
        default=0,
    )
