"""Moves between a batch of sentences, ragged or padded, and its flat words."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import keras
import tensorflow as tf

Shape = tuple[int | None, ...]
Batch: TypeAlias = tf.Tensor | tf.RaggedTensor


class Layout:
    """Where the real words of a batch lie.

    Args:
        batch: Any `[batch, words, ...]` input, ragged or padded.
        mask: `bool[batch, words]` for a padded batch. `None` keeps every word.

    Attributes:
        rows: `int32[batch, (words)]`: each real word's index among the flat values.
    """

    def __init__(self, batch: Batch, mask: tf.Tensor | None = None) -> None:
        self._coordinates = None
        if isinstance(batch, tf.RaggedTensor):
            splits = tf.cast(batch.row_splits, tf.int32)
        else:
            self._padded_shape = tf.shape(batch, tf.int64)[:2]
            if mask is None:
                mask = tf.ones(self._padded_shape, tf.bool)
            self._coordinates = tf.where(mask)
            lengths = tf.math.count_nonzero(mask, axis=1, dtype=tf.int32)
            splits = tf.concat([[0], tf.cumsum(lengths)], axis=0)
        self._batch = batch
        self.rows = tf.RaggedTensor.from_row_splits(
            tf.range(splits[-1]), splits, validate=False
        )

    def flatten(self, batch: Batch) -> tf.Tensor:
        """Returns `[real words, ...]` of a batch that is laid out like this one."""
        ragged = isinstance(batch, tf.RaggedTensor)
        if ragged != (self._coordinates is None):
            raise ValueError("Inputs must be all ragged or all padded, not a mixture.")
        if batch is self._batch:
            return batch.values if ragged else tf.gather_nd(batch, self._coordinates)
        if ragged:
            ours, theirs = self.rows.row_splits, tf.cast(batch.row_splits, tf.int32)
        else:
            ours, theirs = self._padded_shape, tf.shape(batch, tf.int64)[:2]
        same = tf.reduce_all(ours == theirs)
        with checked(same, "Every input must have the same sentence lengths."):
            if ragged:
                return tf.identity(batch.values)
            return tf.gather_nd(batch, self._coordinates)

    def restore(self, values: tf.Tensor) -> Batch:
        """Undoes `flatten`. Padding comes back as zeros."""
        if self._coordinates is None:
            return self._batch.with_values(values)
        shape = tf.concat([self._padded_shape, tf.shape(values, tf.int64)[1:]], axis=0)
        padded = tf.scatter_nd(self._coordinates, values, shape)
        return tf.ensure_shape(padded, self._batch.shape[:2] + values.shape[1:])

    @functools.cached_property
    def real(self) -> tf.Tensor:
        """`bool[batch, longest]`: the places that `pad` fills. There is always one."""
        lengths = self.rows.row_lengths()
        return tf.sequence_mask(lengths, tf.maximum(tf.reduce_max(lengths), 1))

    @functools.cached_property
    def _places(self) -> tf.Tensor:
        return tf.where(self.real)

    def pad(self, values: tf.Tensor) -> tf.Tensor:
        """Returns flat values as `[batch, longest, ...]`, with zeros at the ends."""
        shape = [tf.shape(self.real, tf.int64), tf.shape(values, tf.int64)[1:]]
        padded = tf.scatter_nd(self._places, values, tf.concat(shape, axis=0))
        return tf.ensure_shape(padded, (None, None, *values.shape[1:]))

    def unpad(self, padded: tf.Tensor) -> tf.Tensor:
        """Undoes `pad`."""
        return tf.gather_nd(padded, self._places)


def pair_layouts(inputs: Sequence[Batch], masks: Any) -> tuple[Layout, Layout]:
    """Returns the layouts of a layer's first two inputs, given all their masks."""
    masks = masks or (None, None)
    return Layout(inputs[0], masks[0]), Layout(inputs[1], masks[1])


def masked_softmax(scores: tf.Tensor, real: tf.Tensor, axis: int) -> tf.Tensor:
    """A softmax over the real places alone. Where there are none, all get zero."""
    weights = tf.nn.softmax(tf.where(real, scores, scores.dtype.min), axis)
    return weights * tf.cast(real, weights.dtype)


def as_shapes(input_shape: Any) -> list[Any]:
    """Returns the shapes of a layer's inputs, whether it has one or a list."""
    return input_shape if isinstance(input_shape[0], tuple | list) else [input_shape]


def like(tensor: keras.KerasTensor, width: int, dtype: str) -> keras.KerasTensor:
    """Returns a symbolic tensor laid out like `tensor`, but for its last axis."""
    return keras.KerasTensor((*tensor.shape[:-1], width), dtype, ragged=tensor.ragged)


def first_mask(masks: Any) -> Any:
    """Returns the mask of a layer's inputs, whichever of them carries it."""
    return next((mask for mask in keras.tree.flatten(masks) if mask is not None), None)


def checked(condition: tf.Tensor, message: str) -> Any:
    """Returns a scope whose ops run only once `condition` has been found true."""
    # `tf.debugging.Assert` would wrap the op in a costly `cond`.
    check = tf.raw_ops.Assert(condition=condition, data=[message])
    return tf.control_dependencies([check])
