"""Opens saved models."""

import dataclasses
import json
import os
import zipfile
from pathlib import Path

import keras

from nli_zoo.models.classifier import PairClassifier

ModelOrPath = PairClassifier | str | os.PathLike[str]


def load(
    path: str | os.PathLike[str], *, parser: str | os.PathLike[str] | None = None
) -> PairClassifier:
    """Restores a model whole: weights, vocabulary, labels and text settings.

    Args:
        path: A run's `model` folder, or a `.keras` file from `model.save`.
        parser: Where the model's spaCy pipeline is now, if it has moved. It must
            still be the pipeline that the model was trained with.
    """
    path = Path(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no saved model at {path}.")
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
    if parser is not None and model.preprocessor.parser:
        moved = model.preprocessor.parser.moved_to(parser)
        model.preprocessor = dataclasses.replace(model.preprocessor, parser=moved)
    return model


def as_model(model: ModelOrPath) -> PairClassifier:
    """Returns a model as it is, or loads the one at a path."""
    return model if isinstance(model, PairClassifier) else load(model)
