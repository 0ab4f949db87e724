"""TensorFlow, which everything needs but the layers and `build` on another backend."""

import functools
import importlib.util
import itertools
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import keras

ON_TENSORFLOW = keras.config.backend() == "tensorflow"
_FEW_ROWS = 8


class _Missing:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise ModuleNotFoundError(
            "Reading text, tf.data and exporting need TensorFlow. Without it, nli_zoo "
            "has its layers, `build` and `load`, for arrays of ids."
        )


if TYPE_CHECKING or importlib.util.find_spec("tensorflow"):
    import tensorflow as tf
else:
    tf = _Missing()


def require_tensorflow_backend(what: str) -> None:
    """Raises an error that names `what`, if Keras is running on anything else."""
    if not ON_TENSORFLOW:
        raise ValueError(
            f"{what} needs KERAS_BACKEND=tensorflow, not {keras.config.backend()}. "
            "A model that is saved on one backend loads on the other."
        )


def has_gpu() -> bool:
    """Tells whether TensorFlow has a GPU to run on."""
    return ON_TENSORFLOW and bool(tf.config.get_visible_devices("GPU"))


def traced(function: Callable[..., Any], *signature: Any) -> Callable[..., Any]:
    """Returns `function` as one graph, which is made when it is first needed.

    A small first call runs eagerly: it may be the only one, and tracing takes a second.
    """
    calls = itertools.count()

    @functools.cache
    def graph() -> Any:
        return tf.function(function, autograph=False).get_concrete_function(*signature)

    def call(*arguments: Any) -> Any:
        if next(calls) == 0:
            tensors = tf.nest.flatten(arguments, expand_composites=True)
            if len(tensors[-1]) <= _FEW_ROWS:
                return function(*arguments)
        return graph()(*arguments)

    return call


def outside_scopes(make: Callable[[], Any]) -> Any:
    """Calls `make` clear of any graph, strategy or name scope, and spends no seed."""
    state = random.getstate()
    with ThreadPoolExecutor(1) as thread:  # Those scopes each belong to a thread.
        made = thread.submit(make).result()
    random.setstate(state)
    return made
