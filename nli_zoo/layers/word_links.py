"""Two sentences' word ids in, the known links between each two of their words out."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from nli_zoo.arguments import check_positive
from nli_zoo.layers.base import Batch, SentenceLayer, Tensor
from nli_zoo.layers.layout import pair_layouts
from nli_zoo.layers.routing import take

_MOST_LINKS = 2**10 - 1
# The weights are whole numbers in float32, since a GPU holds no int32 variables.
_EXACT = 2**24


@keras.saving.register_keras_serializable(package="nli_zoo")
class WordLinks(SentenceLayer):
    """Looks up every pair of words in a fixed, sparse table. Make it with `from_links`.

    A link is kept with the higher of its two ids, which in a vocabulary is the rarer
    word, and is found by a binary search of that word's list. A list holds the 1,023
    links to the lowest ids.

    Args:
        num_words: Ids from this one up have no links.
        size: How many links the table holds.
        reverses: For each kind of link, the kind that it is when seen from its far end.

    Call arguments:
        inputs: `[a, b]`, each `int[batch, words]`, ragged or padded.
        mask: One for each input, if they are padded. By default, their Keras masks.

    Returns:
        `float[batch, longest a, longest b, kinds]`: ones and zeros, real words first.

    Example:
        >>> import tensorflow as tf
        >>> layer = WordLinks.from_links([3], [5], [0b01], reverses=[1, 0])
        >>> layer([tf.constant([[3, 5]]), tf.constant([[5]])]).numpy().tolist()
        [[[[1.0, 0.0]], [[0.0, 0.0]]]]
    """

    def __init__(
        self, num_words: int, size: int, reverses: Sequence[int], **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.num_words = check_positive("num_words", num_words)
        self.size = size
        self.reverses = tuple(reverses)
        self._span = 2 ** len(self.reverses)
        if max(num_words * self._span, size) > _EXACT:
            raise ValueError(
                f"`size`, and `num_words` times 2**kinds, must be at most {_EXACT:,}. "
                f"Received: {size:,} and {num_words * self._span:,}."
            )

    @classmethod
    def from_links(
        cls, first: Any, second: Any, bits: Any, reverses: Sequence[int], **kwargs: Any
    ) -> WordLinks:
        """Returns a layer in which id `first[i]` has links of `bits[i]` to `second[i]`.

        Each link is also found from its far end. Give a pair of ids once, or from both
        ends with bits that agree. Id 0 is padding, and takes no links.
        """
        first, second, bits = (np.asarray(each, int) for each in (first, second, bits))
        span, flags = 2 ** len(reverses), _flags(len(reverses))
        from_far_end = flags[:, reverses] @ 2 ** np.arange(len(reverses))
        bits = np.where(first > second, bits, from_far_end[bits])
        entries = np.minimum(first, second) * span + bits
        keys = np.sort(np.maximum(first, second) * _EXACT + entries)
        rows, entries = np.divmod(keys[np.diff(keys, prepend=-1) > 0], _EXACT)
        kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < _MOST_LINKS
        layer = cls(int(rows.max(initial=0)) + 1, int(kept.sum()), reverses, **kwargs)
        layer.build()
        layer.ends.assign(np.cumsum(np.bincount(rows[kept] + 1, minlength=2)))
        layer.entries.assign(np.append(0, entries[kept]))
        return layer

    def build(self, input_shape: Any = None) -> None:
        fixed = {"dtype": "float32", "trainable": False, "autocast": False}
        # Word `w` has the entries after `ends[w]`, up to and with `ends[w + 1]`.
        self.ends = self.add_weight(
            (self.num_words + 1,), "zeros", name="ends", **fixed
        )
        self.entries = self.add_weight(
            (self.size + 1,), "zeros", name="entries", **fixed
        )

    def call(self, inputs: Sequence[Batch], mask: Any = None) -> Tensor:
        a, b = (
            layout.pad(ops.cast(layout.flatten(ids), "int32"))
            for layout, ids in zip(pair_layouts(inputs, mask), inputs, strict=True)
        )
        a, b = (ops.where(each < self.num_words, each, 0) for each in (a, b))
        a, b = a[:, :, None], b[:, None, :]
        bits = self._find(ops.maximum(a, b), ops.minimum(a, b))
        flags = _flags(len(self.reverses))
        both_ways = np.concatenate([flags, flags[:, self.reverses]])
        rows = ops.where(a > b, bits, bits + self._span)
        return take(ops.cast(both_ways, self.compute_dtype), rows)

    def _find(self, words: Tensor, others: Tensor) -> Tensor:
        """Returns the bits that each word's list has for the other, or 0."""
        start, end = (
            ops.cast(take(self.ends.value, each), "int32")
            for each in (words, words + 1)
        )
        least = others * self._span
        place, beyond = start, ops.cast(least + self._span, "float32")
        for power in reversed(range(_MOST_LINKS.bit_length())):
            further = ops.minimum(place + 2**power, end)
            place = ops.where(
                take(self.entries.value, further) < beyond, further, place
            )
        bits = ops.cast(take(self.entries.value, place), "int32") - least
        return ops.where(place > start, ops.maximum(bits, 0), 0)

    def compute_mask(self, inputs: Sequence[Batch], mask: Any = None) -> None:
        return None

    def compute_output_spec(
        self, inputs: Sequence[Any], mask: Any = None
    ) -> keras.KerasTensor:
        shape = (inputs[0].shape[0], None, None, len(self.reverses))
        return keras.KerasTensor(shape, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "num_words": self.num_words,
            "size": self.size,
            "reverses": list(self.reverses),
        }


def _flags(kinds: int) -> np.ndarray:
    """Returns `[2**kinds, kinds]`: the bits of each number, from the lowest."""
    return np.arange(2**kinds)[:, None] >> np.arange(kinds) & 1
