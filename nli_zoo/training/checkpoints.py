"""All that is needed to go on as if never stopped, as bytes."""

import io
import json
from collections.abc import Sequence

import keras
import numpy as np

type History = list[dict[str, float]]


def checkpoint_of(
    model: keras.Model, others: Sequence[np.ndarray], history: History
) -> bytes:
    """Returns a model's and its optimizer's state, other arrays, and past epochs."""
    file = io.BytesIO()
    arrays = [variable.numpy() for variable in _state(model)]
    np.savez(file, *arrays, others=others, history=json.dumps(history))
    return file.getvalue()


def restore(
    model: keras.Model, others: Sequence[np.ndarray], checkpoint: bytes
) -> History:
    """Restores a checkpoint in place, unless it is empty, and returns its epochs."""
    if not checkpoint:
        return []
    with np.load(io.BytesIO(checkpoint)) as saved:
        for index, variable in enumerate(_state(model)):
            variable.assign(saved[f"arr_{index}"])
        for array, values in zip(others, saved["others"], strict=True):
            array[:] = values
        return list(json.loads(saved["history"].item()))


def _state(model: keras.Model) -> list[keras.Variable]:
    """Unlike `weights`, `variables` includes the state of dropout's generators."""
    return [*model.variables, *model.optimizer.variables]
