"""Tells a layer what it is being traced for, so that it can choose its kernel."""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any

from nli_zoo.backend import ON_TENSORFLOW, tf

_SERVING = contextvars.ContextVar("serving", default=False)


def needs_fixed_shapes() -> bool:
    """Tells whether no shape may depend on data: under XLA, on a TPU, or on JAX."""
    return not ON_TENSORFLOW or tf.__internal__.get_enclosing_xla_context() is not None


@contextlib.contextmanager
def serving() -> Iterator[None]:
    """Traces for inputs that are known to be good, with no gradients and no cuDNN."""
    token = _SERVING.set(True)
    try:
        yield
    finally:
        _SERVING.reset(token)


def is_serving() -> bool:
    """Tells whether this is inside `serving`."""
    return _SERVING.get()


def wants_own_gradients() -> bool:
    """Tells whether hand-written gradients, which beat TensorFlow's, are of any use."""
    return not (needs_fixed_shapes() or is_serving())


def checked(condition: Any, *message: Any) -> Any:
    """Returns a scope whose ops run only once `condition` has been found true."""
    # `tf.debugging.Assert` would wrap the op in a costly `cond`.
    check = tf.raw_ops.Assert(condition=condition, data=list(message))
    return tf.control_dependencies([check])
