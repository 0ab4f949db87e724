"""Two trees' words in, what each aligns with in the other, and how well, out."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
    like,
)
from nli_zoo.layers.functions import batch_matmul
from nli_zoo.layers.layout import Layout, pair_layouts
from nli_zoo.layers.routing import take
from nli_zoo.layers.soft_alignment import alignment_spec, both_ways, weighted_means

# The scalars below have far to go, and Adam takes steps of one size for every weight.
_HASTE = 8.0


@keras.saving.register_keras_serializable(package="nli_zoo")
class TreeAlignment(SentenceLayer):
    """Soft alignment that also compares the words themselves, and their roles.

    For words `i` and `j`, `agree[i, j]` has four flags: they are one word; they have
    one relation; their heads are one word, or both are roots; and the last two at once.
    The scores are `sharpness * dot(a_i, b_j) + dot(agree[i, j], bonus)`, where
    `sharpness` and `bonus` are learned. The rest is as in `SoftAlignment`.

    Args:
        use_roles: If false, `agree` has only its first flag: a control for experiments.

    Call arguments:
        inputs: `[a, b, a_tree, b_tree]`, all ragged or all padded. `a` and `b` are
            `float[batch, words, width]`. Each tree is `[word ids, heads, relations]`,
            with -1 for a root's head. What `WordLinks` gave may come fifth, and adds
            its flags to `agree`.
        mask: For padded inputs. By default, the Keras masks of `a` and `b`.

    Returns:
        The four outputs of `SoftAlignment`; and then for each word of `a`, and for each
        of `b`, the weighted mean of `agree`, whether the other side has that word,
        whether it has a word with each kind of link, and how much weight it gave to
        this word in all.

    Example:
        >>> import tensorflow as tf
        >>> words = tf.ones((1, 2, 8))
        >>> tree = [tf.constant([row]) for row in ([5, 6], [1, -1], [2, 0])]
        >>> *_, a_agrees, b_agrees = TreeAlignment()([words, words, tree, tree])
        >>> a_agrees[0, 0].numpy().tolist()
        [0.5, 0.5, 0.5, 0.5, 1.0, 1.0]
    """

    def __init__(self, use_roles: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_roles = use_roles

    def build(self, input_shape: Sequence[Any]) -> None:
        self._links = input_shape[4][-1] if input_shape[4:] else 0
        self._flags = (4 if self.use_roles else 1) + self._links
        self.log_sharpness = self.add_weight((), "zeros", name="log_sharpness")
        self.bonus = self.add_weight((self._flags,), "zeros", name="bonus")

    def call(self, inputs: Sequence[Any], mask: Any = None) -> tuple[Any, ...]:
        layouts = pair_layouts(inputs, mask)
        padded = [
            each.pad(each.flatten(inputs[side])) for side, each in enumerate(layouts)
        ]
        a, b = (self._describe(layouts[side], inputs[2 + side]) for side in (0, 1))
        same = ops.equal(a[:, :, :, None], b[:, :, None, :])
        if self.use_roles:
            same = ops.concatenate([same, (same[1] & same[2])[None]], axis=0)
        links = [ops.transpose(each, (3, 0, 1, 2)) for each in inputs[4:]]
        agree = ops.concatenate([ops.cast(same, self.compute_dtype), *links], axis=0)
        sought = ops.concatenate([agree[:1], *links], axis=0)

        scores = batch_matmul(*padded, transpose=True)
        scores *= ops.exp(_HASTE * self.log_sharpness)
        scores += ops.sum(agree * (_HASTE * self.bonus)[:, None, None, None], axis=0)
        weights = both_ways(scores, *layouts)

        agreements = []
        grids = weights[0][None], ops.swapaxes(weights[1], 1, 2)[None]
        for layout, own, other, axis in zip(
            layouts, grids, reversed(grids), (3, 2), strict=True
        ):
            found = [
                ops.sum(own * agree, axis),
                ops.max(sought, axis),
                ops.sum(other, axis),
            ]
            found = ops.transpose(ops.concatenate(found, axis=0), (1, 2, 0))
            agreements.append(layout.restore(layout.unpad(found)))
        return *weighted_means(layouts, weights, padded), *weights, *agreements

    def _describe(self, layout: Layout, tree: Sequence[Batch]) -> Tensor:
        """Returns `[3, batch, longest]`: each word, its relation and its head."""
        # Counting from 1 keeps every word apart from the padding.
        words, heads, relations = (
            layout.pad(ops.cast(layout.flatten(each), "int32") + 1) for each in tree
        )
        if not self.use_roles:
            return words[None]
        rows, width = ops.shape(words)
        starts = ops.arange(rows, dtype="int32")[:, None] * width
        above = take(ops.reshape(words, (-1,)), starts + ops.maximum(heads - 1, 0))
        above = ops.where(heads > 0, above, 0)
        return ops.stack([words, relations, above])

    def compute_mask(self, inputs: Sequence[Any], mask: Any = None) -> Any:
        masks = (mask or (None, None))[:2]
        return [*masks, None, None, *masks]

    def compute_output_spec(self, inputs: Sequence[Any], mask: Any = None) -> Any:
        dtype = self.compute_dtype
        width = self._flags + self._links + 2
        agreements = (like(side, width, dtype) for side in inputs[:2])
        return *alignment_spec(inputs[0], inputs[1], dtype), *agreements

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "use_roles": self.use_roles}
