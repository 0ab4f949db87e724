"""Weights in a small file: a compressed `.npz` with a JSON description. No pickle."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

# A table's values are rounded to this share of their standard deviation, after which
# each compresses to five or six bits.
_STEP = 0.1
_LEAST_TABLE_ROWS = 5_000


def pack(description: dict[str, Any], weights: Sequence[np.ndarray]) -> bytes:
    """Returns a file's bytes, with word tables rounded and other weights as float16.

    Weights that are all whole numbers are kept exactly.
    """
    arrays: dict[str, Any] = {"description": json.dumps(description).encode()}
    for index, values in enumerate(weights):
        if np.array_equal(values, values.astype(np.int32)):
            arrays[f"values_{index}"] = values.astype(np.int32)
        elif values.ndim == 2 and len(values) >= _LEAST_TABLE_ROWS:
            least = np.abs(values).max(axis=1, keepdims=True) / np.iinfo(np.int8).max
            steps = np.maximum(least, max(_STEP * values.std(), 1e-12))
            arrays[f"steps_{index}"] = steps.astype(np.float32)
            arrays[f"values_{index}"] = np.round(values / steps).astype(np.int8)
        else:
            arrays[f"values_{index}"] = values.astype(np.float16)
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def describe(packed: bytes) -> dict[str, Any]:
    """Returns the description that `pack` was given."""
    with np.load(io.BytesIO(packed)) as arrays:
        return dict(json.loads(arrays["description"].item()))


def unpack(packed: bytes) -> list[np.ndarray]:
    """Returns the weights that `pack` was given, as rounded, in float32."""
    with np.load(io.BytesIO(packed)) as arrays:
        count = sum(name.startswith("values_") for name in arrays)
        return [
            np.multiply(
                arrays[f"values_{index}"], arrays.get(f"steps_{index}", 1), dtype="f4"
            )
            for index in range(count)
        ]
