"""Moves rows about, with cheaper gradients than TensorFlow's own.

The stock gradient of a gather is an unsorted segment sum. On a CPU it is faster to sort
the indices, and use the sorted one.
"""

from collections.abc import Callable
from typing import Any

from keras import ops

from nli_zoo.backend import ON_TENSORFLOW, tf
from nli_zoo.layers.base import Tensor
from nli_zoo.layers.modes import wants_own_gradients


def take(values: Any, indices: Tensor) -> Tensor:
    """Returns `values[indices]`. Keras's `take` would copy a whole variable first."""
    if ON_TENSORFLOW:
        return tf.gather(values, indices)
    return ops.take(values, indices, axis=0)


def gather_rows(values: Tensor, sources: Tensor) -> Tensor:
    """`take`, for flat `sources`."""
    return _with_gradient(
        lambda rows: take(rows, sources),
        values,
        lambda upstream: _send_back(upstream, values, sources),
    )


def permute_rows(values: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
    """Returns `values[order]`, where `order` is a permutation with that `inverse`."""
    return _with_gradient(
        lambda rows: take(rows, order), values, lambda upstream: take(upstream, inverse)
    )


def sum_rows(values: Tensor, sources: Tensor, targets: Tensor, count: Tensor) -> Tensor:
    """Adds each `values[sources[i]]` to row `targets[i]` of `count` zero rows."""
    return _with_gradient(
        lambda rows: tf.math.unsorted_segment_sum(take(rows, sources), targets, count),
        values,
        lambda upstream: _send_back(upstream, values, sources, targets),
    )


def with_empty_rows(segments: Tensor, count: Tensor) -> Tensor:
    """Restores the empty last rows that a sorted segment op leaves out."""
    return tf.pad(segments, [[0, count - tf.shape(segments)[0]], [0, 0]])


def _with_gradient(
    function: Callable[[Tensor], Tensor],
    values: Tensor,
    gradient: Callable[[Tensor], Tensor],
) -> Tensor:
    if not wants_own_gradients() or len(values.shape) != 2:
        return function(values)
    values = tf.convert_to_tensor(values)
    return tf.custom_gradient(lambda rows: (function(rows), gradient))(values)


def _send_back(
    upstream: Tensor, values: Tensor, sources: Tensor, targets: Tensor | None = None
) -> Tensor:
    order = tf.argsort(sources, stable=True)
    rows = order if targets is None else tf.gather(targets, order)
    sums = tf.math.segment_sum(tf.gather(upstream, rows), tf.gather(sources, order))
    return with_empty_rows(sums, tf.shape(values)[0])
