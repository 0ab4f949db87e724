"""The `Layout` of a ragged batch, in which padding costs nothing. TensorFlow only."""

import functools

from nli_zoo.backend import tf
from nli_zoo.layers.base import Batch, Tensor, is_ragged
from nli_zoo.layers.modes import checked, is_serving
from nli_zoo.layers.routing import gather_rows, sum_rows, take, with_gradient


class RaggedLayout:
    """See `Layout`.

    Attributes:
        splits: `int32[batch + 1]`: where each sentence starts, and the last one ends.
    """

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.splits = tf.cast(batch.row_splits, tf.int32)

    @functools.cached_property
    def lengths(self) -> Tensor:
        return self.splits[1:] - self.splits[:-1]

    @functools.cached_property
    def sentence(self) -> Tensor:
        return self._places[:, 0]

    @functools.cached_property
    def starts(self) -> Tensor:
        return tf.gather(self.splits, self.sentence)

    @functools.cached_property
    def real(self) -> Tensor:
        longest = tf.maximum(tf.reduce_max(self.lengths), 1)
        return tf.range(longest) < self.lengths[:, None]

    @functools.cached_property
    def _places(self) -> Tensor:
        return tf.cast(tf.where(self.real), tf.int32)

    def flatten(self, batch: Batch, blank: int = 0) -> Tensor:
        if not is_ragged(batch):
            raise ValueError("Inputs must be all ragged or all padded, not a mixture.")
        if batch.row_splits is self._batch.row_splits or is_serving():
            return batch.values
        same = tf.reduce_all(self.splits == tf.cast(batch.row_splits, tf.int32))
        with checked(same, "Every input must have the same sentence lengths."):
            return tf.identity(batch.values)

    def restore(self, values: Tensor) -> Batch:
        return self._batch.with_values(values)

    def pad(self, values: Tensor) -> Tensor:
        shape = tf.concat([tf.shape(self.real), list(values.shape[1:])], axis=0)
        padded = tf.scatter_nd(self._places, values, shape)
        padded.set_shape((None, None, *values.shape[1:]))
        return padded

    def unpad(self, padded: Tensor) -> Tensor:
        return tf.gather_nd(padded, self._places)

    def pool(self, values: Tensor, mode: str) -> Tensor:
        if mode == "last":
            last = tf.where(self.lengths > 0, self.splits[1:], 0)
            return gather_rows(tf.pad(values, [[1, 0], [0, 0]]), last)
        count = tf.size(self.lengths)
        if mode == "sum":
            pooled = sum_rows(values, None, self.sentence, count)
        else:
            pooled = self._greatest(values, count)
        pooled.set_shape((self._batch.shape[0], values.shape[-1]))
        return pooled

    def _greatest(self, values: Tensor, count: Tensor) -> Tensor:
        # The sorted op is twice as fast as the unsorted, but drops empty last rows.
        found = tf.math.segment_max(values, self.sentence)
        found = tf.pad(found, [[0, count - tf.shape(found)[0]], [0, 0]])

        def gradient(upstream: Tensor) -> Tensor:
            is_best = tf.equal(values, take(found, self.sentence))
            winners = tf.cast(is_best, values.dtype)
            ties = tf.maximum(sum_rows(winners, None, self.sentence, count), 1)
            return winners * take(upstream / ties, self.sentence)

        return with_gradient(lambda _: tf.identity(found), values, gradient)
