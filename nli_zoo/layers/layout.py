"""Lets a layer be written once, on flat words, for ragged and for padded batches."""

from collections.abc import Sequence
from typing import Any, Protocol

from nli_zoo.layers.base import Batch, Tensor, is_ragged
from nli_zoo.layers.modes import needs_fixed_shapes
from nli_zoo.layers.padded_layout import PaddedLayout
from nli_zoo.layers.ragged_layout import RaggedLayout


class Layout(Protocol):
    """Where the words of a batch lie. Flat values hold each sentence's words in turn.

    In a padded batch, each sentence's flat words are followed by its blanks.
    """

    @property
    def lengths(self) -> Tensor:
        """`int32[batch]`: how many words each sentence has."""

    @property
    def sentence(self) -> Tensor:
        """`int32[flat]`: the sentence that each value belongs to."""

    @property
    def starts(self) -> Tensor:
        """`int32[flat]`: where that sentence starts among the flat values."""

    @property
    def real(self) -> Tensor:
        """`bool[batch, longest]`: the places that `pad` fills with words."""

    def flatten(self, batch: Batch, blank: int = 0) -> Tensor:
        """Returns `[flat, ...]` of a batch that is laid out like this one."""

    def restore(self, values: Tensor) -> Batch:
        """Undoes `flatten`. Padding comes back as zeros."""

    def pad(self, values: Tensor) -> Tensor:
        """Returns flat values as `[batch, longest, ...]`, with zeros at the ends."""

    def unpad(self, padded: Tensor) -> Tensor:
        """Undoes `pad`."""

    def pool(self, values: Tensor, mode: str) -> Tensor:
        """Returns each sentence's `"max"`, `"sum"` or `"last"` vector, or zeros."""


def layout_of(batch: Batch, mask: Tensor | None = None) -> Layout:
    """Returns the layout of any `[batch, words, ...]` input.

    Args:
        batch: Ragged or padded.
        mask: `bool[batch, words]` for a padded batch. `None` keeps every word.
    """
    if not is_ragged(batch):
        return PaddedLayout(batch, mask)
    if needs_fixed_shapes():
        raise ValueError(
            "XLA takes no ragged tensors. Pad and mask them, or compile with "
            "`jit_compile=False`."
        )
    return RaggedLayout(batch)


def pair_layouts(inputs: Sequence[Batch], masks: Any) -> tuple[Layout, Layout]:
    """Returns the layouts of a layer's first two inputs, given all their masks."""
    masks = masks or (None, None)
    return layout_of(inputs[0], masks[0]), layout_of(inputs[1], masks[1])
