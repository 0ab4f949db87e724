"""Small pieces of arithmetic that several layers share, for any backend."""

from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from nli_zoo.backend import ON_TENSORFLOW, tf
from nli_zoo.layers.base import Tensor
from nli_zoo.layers.modes import is_serving


def affine(rows: Tensor, kernel: Any, bias: Any) -> Tensor:
    """Returns `rows @ kernel + bias`."""
    product = ops.matmul(rows, kernel)
    if not ON_TENSORFLOW:
        return product + bias
    # The check keeps the two from being fused into a oneDNN op that is slow whenever
    # the number of rows changes, as it does in every batch.
    return tf.nn.bias_add(tf.ensure_shape(product, product.shape), bias)


def batch_matmul(first: Tensor, second: Tensor, *, transpose: bool = False) -> Tensor:
    """Returns `first[b] @ second[b]` for each `b`, or with `second[b]` transposed."""
    if not ON_TENSORFLOW:
        return ops.matmul(first, ops.swapaxes(second, 1, 2) if transpose else second)
    if _shuns_onednn(first):
        return tf.raw_ops.BatchMatMulV3(
            x=first, y=second, Tout=first.dtype, adj_y=transpose
        )
    return tf.matmul(first, second, transpose_b=transpose)


def _shuns_onednn(values: Tensor) -> bool:
    """For each new shape, oneDNN's set-up outlasts all the rest of a lone pair."""
    return is_serving() and values.dtype == "float32"


def widened(values: Tensor) -> Tensor:
    """Returns 16-bit floats as float32, for sums and exponentials."""
    is_half = keras.backend.standardize_dtype(values.dtype).endswith("16")
    return ops.cast(values, "float32") if is_half else values


def masked_softmax(scores: Tensor, real: Tensor) -> Tensor:
    """A softmax over the last axis's real places. Where there are none, all are 0."""
    wide = widened(scores)
    wide = ops.where(real, wide, ops.cast(-1e30, wide.dtype))
    if _shuns_onednn(wide):
        weights = ops.exp(wide - ops.max(wide, axis=-1, keepdims=True))
        weights /= ops.sum(weights, axis=-1, keepdims=True)
    else:  # Keras's own warns of a sentence with one word.
        weights = (tf.nn.softmax if ON_TENSORFLOW else ops.softmax)(wide)
    return ops.cast(weights, scores.dtype) * ops.cast(real, scores.dtype)


def scan(step: Callable[[Any, Any], Any], first: Any, inputs: Any) -> Any:
    """Returns every `state = step(state, input)`, along axis 1 of the inputs."""

    def swap(tensors: Any) -> Any:
        return keras.tree.map_structure(lambda each: ops.swapaxes(each, 0, 1), tensors)

    if ON_TENSORFLOW:  # XLA cannot differentiate the loop that Keras's `scan` makes.
        return swap(tf.scan(step, swap(inputs), first, parallel_iterations=1))
    return swap(ops.scan(lambda *both: (step(*both),) * 2, first, swap(inputs))[1])
