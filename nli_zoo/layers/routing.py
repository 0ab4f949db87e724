"""Moves rows about, with cheaper gradients than TensorFlow's own.

The stock gradient of a gather is an unsorted segment sum. On a CPU it is faster to sort
the indices, and use the sorted one.
"""

from typing import Any

import tensorflow as tf


def gather_rows(values: tf.Tensor, sources: tf.Tensor) -> tf.Tensor:
    """Returns `values[sources]`."""

    @tf.custom_gradient
    def gather(values: tf.Tensor) -> Any:
        targets = tf.range(tf.size(sources))
        return tf.gather(values, sources), _gradient(values, sources, targets)

    return gather(values)


def permute_rows(values: tf.Tensor, order: tf.Tensor, inverse: tf.Tensor) -> tf.Tensor:
    """Returns `values[order]`, where `order` is a permutation with that `inverse`."""

    @tf.custom_gradient
    def permute(values: tf.Tensor) -> Any:
        return tf.gather(values, order), lambda upstream: tf.gather(upstream, inverse)

    return permute(values)


def with_empty_rows(segments: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Restores the empty last rows that a sorted segment op leaves out."""
    return tf.pad(segments, [[0, count - tf.shape(segments)[0]], [0, 0]])


def sum_rows(
    values: tf.Tensor, sources: tf.Tensor, targets: tf.Tensor, count: tf.Tensor
) -> tf.Tensor:
    """Adds each `values[sources[i]]` to row `targets[i]` of `count` zero rows."""

    @tf.custom_gradient
    def add(values: tf.Tensor) -> Any:
        sums = tf.math.unsorted_segment_sum(tf.gather(values, sources), targets, count)
        return sums, _gradient(values, sources, targets)

    return add(values)


def _gradient(values: tf.Tensor, sources: tf.Tensor, targets: tf.Tensor) -> Any:
    def send_back(upstream: tf.Tensor) -> tf.Tensor:
        order = tf.argsort(sources, stable=True)
        sums = tf.math.segment_sum(
            tf.gather(upstream, tf.gather(targets, order)), tf.gather(sources, order)
        )
        return with_empty_rows(sums, tf.shape(values)[0])

    return send_back
