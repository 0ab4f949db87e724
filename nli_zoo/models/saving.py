"""Opens saved models."""

import dataclasses
import os
import zipfile
from pathlib import Path

import keras

from nli_zoo.models.classifier import PairClassifier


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
    model = keras.saving.load_model(str(path))
    if not isinstance(model, PairClassifier):
        raise ValueError(
            f"{path} is not from `nli_zoo.build`. Use `keras.saving.load_model`."
        )
    if parser is not None and model.preprocessor.parser:
        moved = model.preprocessor.parser.moved_to(parser)
        model.preprocessor = dataclasses.replace(model.preprocessor, parser=moved)
    return model
