"""The `Layout` of a padded batch. No shape depends on data, and any backend will do."""

import functools

from keras import ops

from nli_zoo.layers.base import Batch, Tensor, is_ragged
from nli_zoo.layers.routing import gather_rows


class PaddedLayout:
    """See `Layout`. Padding may come before, between or after the words."""

    def __init__(self, batch: Batch, mask: Tensor | None) -> None:
        self._rows, self._width = ops.shape(batch)[:2]
        if mask is None:
            mask = ops.ones((self._rows, self._width), "bool")
        self._mask = ops.cast(mask, "bool")
        self._size = self._rows * self._width
        self._counts = ops.cumsum(ops.cast(mask, "int32"), axis=1)
        self.lengths = ops.sum(ops.cast(mask, "int32"), axis=1)
        self.real = ops.arange(self._width, dtype="int32") < self.lengths[:, None]

    @functools.cached_property
    def sentence(self) -> Tensor:
        return ops.arange(self._size, dtype="int32") // self._width

    @functools.cached_property
    def starts(self) -> Tensor:
        return self.sentence * self._width

    @functools.cached_property
    def _flat_places(self) -> Tensor:
        """Where each place of the batch goes, once words come before blanks."""
        blanks = ops.arange(self._width, dtype="int32") - self._counts
        places = ops.where(self._mask, self._counts - 1, self.lengths[:, None] + blanks)
        return self.unpad(places) + self.starts

    @functools.cached_property
    def _batch_places(self) -> Tensor:
        places = ops.arange(self._size, dtype="int32")
        return ops.segment_sum(places, self._flat_places, self._size)

    def flatten(self, batch: Batch, blank: int = 0) -> Tensor:
        if is_ragged(batch):
            raise ValueError("Inputs must be all ragged or all padded, not a mixture.")
        values = self.unpad(_where(self._mask, batch, blank))
        return gather_rows(values, self._batch_places)

    def restore(self, values: Tensor) -> Batch:
        return _where(self._mask, self._fold(gather_rows(values, self._flat_places)))

    def pad(self, values: Tensor) -> Tensor:
        return _where(self.real, self._fold(values))

    def unpad(self, padded: Tensor) -> Tensor:
        return ops.reshape(padded, (self._size, *ops.shape(padded)[2:]))

    def pool(self, values: Tensor, mode: str) -> Tensor:
        if mode == "sum":
            return ops.sum(self.pad(values), axis=1)
        if mode == "last":
            is_last = (
                ops.arange(self._width, dtype="int32") == self.lengths[:, None] - 1
            )
            return ops.sum(_where(is_last, self._fold(values)), axis=1)
        words = _where(self.real, self._fold(values), float("-inf"))
        return _where(self.lengths > 0, ops.max(words, axis=1))

    def _fold(self, values: Tensor) -> Tensor:
        return ops.reshape(values, (self._rows, self._width, *ops.shape(values)[1:]))


def _where(kept: Tensor, values: Tensor, other: float = 0) -> Tensor:
    """`ops.where`, with `kept` on the leading axes."""
    spread = (..., *[None] * (len(values.shape) - len(kept.shape)))
    return ops.where(kept[spread], values, ops.cast(other, values.dtype))
