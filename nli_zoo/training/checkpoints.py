"""All that is needed to go on as if never stopped, as bytes."""

import io
import json

import keras
import numpy as np

History = list[dict[str, float]]


def checkpoint_of(model: keras.Model, history: History) -> bytes:
    """Returns the state of a model and its optimizer, and its finished epochs."""
    file = io.BytesIO()
    arrays = [variable.numpy() for variable in _state(model)]
    np.savez(file, *arrays, history=json.dumps(history))
    return file.getvalue()


def restore(model: keras.Model, checkpoint: bytes) -> History:
    """Restores a checkpoint, unless it is empty, and returns its finished epochs."""
    if not checkpoint:
        return []
    with np.load(io.BytesIO(checkpoint)) as saved:
        for index, variable in enumerate(_state(model)):
            variable.assign(saved[f"arr_{index}"])
        return list(json.loads(saved["history"].item()))


def _state(model: keras.Model) -> list[keras.Variable]:
    """Unlike `weights`, `variables` includes the state of dropout's generators."""
    return [*model.variables, *model.optimizer.variables]
