"""Writes SavedModels for TensorFlow Serving."""

import json
import os
from functools import partial
from pathlib import Path

import keras

from nli_zoo.backend import has_gpu, outside_scopes, require_tensorflow_backend, tf
from nli_zoo.files import staging
from nli_zoo.models.adapting import copy_of
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.models.parts import leaf_layers
from nli_zoo.models.saving import ModelOrPath, as_model
from nli_zoo.serving.signatures import make_signatures
from nli_zoo.serving.warm_up import write_warm_up
from nli_zoo.text import BuiltinParser
from nli_zoo.text.parsers import parser_config

EXTRAS = "assets.extra"
# Tells a client of the `parsed` signature what to parse with.
PARSER_FILE = f"{EXTRAS}/parser.json"


def export(model: ModelOrPath, folder: str | os.PathLike[str]) -> Path:
    """Writes the next numbered version under `folder`, and returns its path.

    The version appears whole or not at all, so a server may be watching the folder.
    """
    require_tensorflow_backend("Exporting")
    model = _for_one_cpu(as_model(model))
    # Tracking the model itself would bring along its optimizer's state.
    module, text = tf.Module(), model.preprocessor
    module.weights = [weight.value for weight in model.weights]
    module.tables = [text.vocabulary.table, text.annotation_table]
    if isinstance(text.parser, BuiltinParser):
        module.weights += [weight.value for weight in text.parser.network.weights]
        module.tables.append(text.parser.network.table)
    signatures = make_signatures(model)

    folder = Path(folder)
    with staging(folder) as staged:
        tf.saved_model.save(module, str(staged), signatures)
        (staged / EXTRAS).mkdir()
        write_warm_up(signatures, staged / EXTRAS)
        if text.parser:
            (staged / PARSER_FILE).write_text(json.dumps(parser_config(text.parser)))
        while True:
            target = folder / str(latest_version(folder) + 1)
            try:
                return staged.rename(target)
            except OSError:
                if not target.exists():  # Otherwise another export took the number.
                    raise


def _for_one_cpu(model: PairClassifier) -> PairClassifier:
    """Returns the model, or a copy of it, in float32 and with no replicas or cuDNN."""
    is_mixed = any(layer.compute_dtype != "float32" for layer in leaf_layers(model))
    if is_mixed or has_gpu() or model.distribute_strategy.num_replicas_in_sync > 1:
        model = outside_scopes(partial(copy_of, model))
        for layer in model._flatten_layers():
            if isinstance(layer, keras.layers.LSTM | keras.layers.GRU):
                layer.use_cudnn = False
    return model


def latest_version(folder: Path) -> int:
    """Returns the highest version under `folder`, or 0 if there is none."""
    return max(
        (int(path.name) for path in folder.glob("*") if path.name.isdecimal()),
        default=0,
    )
