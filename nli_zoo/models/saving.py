"""Opens saved models."""

import dataclasses
import hashlib
import json
import os
import zipfile
from pathlib import Path

import keras

from nli_zoo import compact, presets
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.text.parsers import replace_parser

type ModelOrPath = PairClassifier | str | os.PathLike[str]


def load(
    model: str | os.PathLike[str] = presets.DEFAULT,
    *,
    parser: str | os.PathLike[str] | None = None,
) -> PairClassifier:
    """Returns a trained model, whole: weights, vocabulary, labels and parser.

    Args:
        model: One of `list_presets()`, a run's `model` folder, or a `.keras` file from
            `model.save`. A saved model comes before a preset of the same name.
        parser: Another parser to use, as in `build`. It must be the model's own in a
            new place, or the built-in one and the spaCy pipeline that taught it, each
            for the other.
    """
    found = _from_preset(str(model)) if is_preset(model) else _from_path(Path(model))
    if parser is not None and (own := found.preprocessor.parser):
        other = replace_parser(own, parser)
        found.preprocessor = dataclasses.replace(found.preprocessor, parser=other)
    return found


def is_preset(model: str | os.PathLike[str]) -> bool:
    """Tells whether `load` takes `model` for the name of a preset."""
    return model in presets.list_presets() and not Path(model, "config.json").exists()


def _from_preset(name: str) -> PairClassifier:
    packed = presets.weights_file(name).read_bytes()
    model = PairClassifier.from_config(compact.describe(packed))
    model.set_weights(compact.unpack(packed))
    model.compile_for_labels()
    return model


def _from_path(path: Path) -> PairClassifier:
    if not path.exists():
        raise FileNotFoundError(
            f"There is no saved model at {path}. The presets are "
            f"{' and '.join(presets.list_presets())}."
        )
    if not (path / "config.json").exists() and not (
        path.suffix == ".keras" and zipfile.is_zipfile(path)
    ):
        hint = f" Did you mean {path / 'model'}?" * (path / "model").is_dir()
        raise ValueError(
            f"{path} is neither a run's `model` folder nor a whole .keras file.{hint}"
        )
    try:
        model = keras.saving.load_model(str(path))
    except (
        OSError,
        KeyError,
        TypeError,
        json.JSONDecodeError,
        zipfile.BadZipFile,
    ) as error:
        reason = str(error).splitlines()[0][:200]
        raise ValueError(f"{path} is damaged, or needs other code: {reason}") from error
    if not isinstance(model, PairClassifier):
        raise ValueError(
            f"{path} is not from `nli_zoo.build`. Use `keras.saving.load_model`."
        )
    return model


def as_model(model: ModelOrPath) -> PairClassifier:
    """Returns a model as it is, or loads a preset or the one at a path."""
    return model if isinstance(model, PairClassifier) else load(model)


def fingerprint(model: PairClassifier) -> str:
    """Returns a digest of a model's weights and text handling."""
    digest = hashlib.sha256(model.preprocessor.digest().encode())
    for weight in model.get_weights():
        digest.update(weight.tobytes())
    return digest.hexdigest()[:16]
