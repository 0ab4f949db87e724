"""Moves rows about and adds them up, faster than TensorFlow's plain ops do on a CPU.

Gathering rows and taking their `unsorted_segment_sum` is a product with a sparse matrix
of ones. On a CPU that product is five times as fast: it is one vectorized pass, on all
threads. The gradient of a gather is such a sum too.
"""

from collections.abc import Callable
from typing import Any

from keras import ops

from nli_zoo.backend import ON_TENSORFLOW, has_gpu, tf
from nli_zoo.layers.base import Tensor
from nli_zoo.layers.modes import wants_own_gradients


def take(values: Any, indices: Tensor) -> Tensor:
    """Returns `values[indices]`. Keras's `take` would copy a whole variable first."""
    if ON_TENSORFLOW:
        return tf.gather(values, indices)
    return ops.take(values, indices, axis=0)


def gather_rows(values: Tensor, sources: Tensor) -> Tensor:
    """`take`, for flat `sources`."""
    return with_gradient(
        lambda rows: take(rows, sources),
        values,
        lambda upstream: sum_rows(upstream, None, sources, tf.shape(values)[0]),
    )


def permute_rows(values: Tensor, order: Tensor, inverse: Tensor) -> Tensor:
    """Returns `values[order]`, where `order` is a permutation with that `inverse`."""
    return with_gradient(
        lambda rows: take(rows, order), values, lambda upstream: take(upstream, inverse)
    )


def sum_rows(
    values: Tensor,
    sources: Tensor | None,
    targets: Tensor,
    count: Tensor,
    factors: Tensor | None = None,
) -> Tensor:
    """Returns `count` sums. Row `targets[i]` gets `values[sources[i]]`, or row `i`.

    What it gets is first multiplied by any `factors[i]`, which take no gradient.
    """
    if values.dtype != tf.float32 or has_gpu():
        chosen = values if sources is None else take(values, sources)
        if factors is not None:
            chosen *= tf.cast(factors, values.dtype)[:, None]
        return tf.math.unsorted_segment_sum(chosen, targets, count)

    def product(rows: Tensor) -> Tensor:
        height = tf.maximum(count, 1)  # With no rows, the op crashes the process.
        matrix = _by_target(targets, height, factors)
        if sources is not None:
            entries = _entries(matrix)
            to, of = (take(each, entries.col_inds) for each in (targets, sources))
            matrix = _matrix(to, of, entries.values, (height, tf.shape(rows)[0]))
        sums = tf.raw_ops.SparseMatrixMatMul(a=matrix, b=rows)[:count]
        sums.set_shape((None, rows.shape[1]))
        return sums

    def gradient(upstream: Tensor) -> Tensor:
        if sources is None and factors is None:
            return gather_rows(upstream, targets)
        size = tf.shape(values)[0]
        origins = tf.range(size) if sources is None else sources
        return sum_rows(upstream, targets, origins, size, factors)

    return with_gradient(product, values, gradient)


def stable_order(keys: Tensor, count: Tensor) -> Tensor:
    """`tf.argsort(keys, stable=True)` for keys below `count`, in linear time."""
    if has_gpu():
        return tf.argsort(keys, stable=True)
    return _entries(_by_target(keys, count)).col_inds


def with_gradient(
    function: Callable[[Tensor], Tensor],
    values: Tensor,
    gradient: Callable[[Tensor], Tensor],
) -> Tensor:
    """Returns `function(values)`, with a hand-written gradient where that is of use."""
    if not wants_own_gradients() or len(values.shape) != 2:
        return function(values)
    values = tf.convert_to_tensor(values)
    return tf.custom_gradient(lambda rows: (function(rows), gradient))(values)


def _by_target(targets: Tensor, count: Tensor, values: Tensor | None = None) -> Tensor:
    """Returns the matrix with `values[i]`, or a one, at each `[targets[i], i]`."""
    # A matrix is made from sorted rows. Transposing one is a counting sort.
    size = tf.size(targets)
    values = tf.ones([size]) if values is None else values
    matrix = _matrix(tf.range(size), targets, values, (size, count))
    return tf.raw_ops.SparseMatrixTranspose(input=matrix, type=tf.float32)


def _entries(matrix: Tensor) -> Any:
    """Returns a matrix's `values` and their `col_inds`, row by row."""
    return tf.raw_ops.CSRSparseMatrixComponents(
        csr_sparse_matrix=matrix, index=0, type=tf.float32
    )


def _matrix(
    rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[Any, Any]
) -> Tensor:
    places = [tf.cast(each, tf.int64) for each in (rows, columns)]
    return tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=tf.stack(places, axis=1),
        values=values,
        dense_shape=tf.cast(shape, tf.int64),
    )
