"""Small pieces of arithmetic that several layers share, for any backend."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from nli_zoo.backend import ON_TENSORFLOW, tf
from nli_zoo.layers.base import Tensor


def affine(rows: Tensor, kernel: Any, bias: Any) -> Tensor:
    """Returns `rows @ kernel + bias`."""
    # Written as an addition, this is fused into a oneDNN op that is slow whenever the
    # number of rows changes, as it does in every batch.
    return ops.matmul(rows, kernel) - ops.negative(bias)[None]


def dot_all(first: Tensor, second: Tensor) -> Tensor:
    """Returns `[batch, i, j]`: the dot product of each `first[i]` and `second[j]`."""
    if ON_TENSORFLOW:  # This way, nothing is copied to be transposed.
        return tf.matmul(first, second, transpose_b=True)
    return ops.einsum("bik,bjk->bij", first, second)


def widened(values: Tensor) -> Tensor:
    """Returns 16-bit floats as float32, for sums and exponentials."""
    is_half = keras.backend.standardize_dtype(values.dtype).endswith("16")
    return ops.cast(values, "float32") if is_half else values


def masked_softmax(scores: Tensor, real: Tensor) -> Tensor:
    """A softmax over the last axis's real places. Where there are none, all are 0."""
    wide = widened(scores)
    # Keras's own warns of a sentence with one word.
    softmax = tf.nn.softmax if ON_TENSORFLOW else ops.softmax
    weights = softmax(ops.where(real, wide, ops.cast(-1e30, wide.dtype)))
    return ops.cast(weights, scores.dtype) * ops.cast(real, scores.dtype)


def scan(step: Callable[[Any, Any], Any], first: Any, inputs: Any) -> Any:
    """Returns every `state = step(state, input)`, along axis 1 of the inputs."""

    def swap(tensors: Any) -> Any:
        return keras.tree.map_structure(lambda each: ops.swapaxes(each, 0, 1), tensors)

    if ON_TENSORFLOW:  # XLA cannot differentiate the loop that Keras's `scan` makes.
        return swap(tf.scan(step, swap(inputs), first, parallel_iterations=1))
    return swap(ops.scan(lambda *both: (step(*both),) * 2, first, swap(inputs))[1])
