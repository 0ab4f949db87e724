"""Two sentences' words in, what each word aligns with in the other out."""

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
from nli_zoo.layers.functions import batch_matmul, masked_softmax
from nli_zoo.layers.layout import Layout, pair_layouts


@keras.saving.register_keras_serializable(package="nli_zoo")
class SoftAlignment(SentenceLayer):
    """Gives each word a weighted mean of the other sentence (Parikh et al., 2016).

    With words `a_i` and `b_j`, and scores `e[i, j] = dot(a_i, b_j)`:

        aligned_a[i] = sum_j(softmax_j(e[i, :]) * b_j)
        aligned_b[j] = sum_i(softmax_i(e[:, j]) * a_i)

    Call arguments:
        inputs: `[a, b]`, each `float[batch, words, width]`, ragged or padded. Or
            `[a, b, a_keys, b_keys]`, to score by the keys in place of the words.
        mask: One for each input, if they are padded. By default, their Keras masks.

    Returns:
        `aligned_a` and `aligned_b`, laid out like `a` and `b`; and the weights behind
        each, `float[batch, longest a, longest b]` and `float[batch, longest b,
        longest a]`, with real words first and zeros after them.

    Example:
        >>> import tensorflow as tf
        >>> a, b = tf.constant([[[0.0]]]), tf.constant([[[2.0], [4.0]]])
        >>> aligned_a, aligned_b, a_weights, b_weights = SoftAlignment()([a, b])
        >>> aligned_a.numpy().tolist(), a_weights.numpy().tolist()
        ([[[3.0]]], [[[0.5, 0.5]]])
    """

    def call(self, inputs: Sequence[Batch], mask: Any = None) -> tuple[Any, ...]:
        layouts = pair_layouts(inputs, mask)
        padded = [
            layouts[index % 2].pad(layouts[index % 2].flatten(each))
            for index, each in enumerate(inputs)
        ]
        scores = batch_matmul(padded[-2], padded[-1], transpose=True)
        weights = both_ways(scores, *layouts)
        return *weighted_means(layouts, weights, padded[:2]), *weights

    def compute_mask(self, inputs: Sequence[Batch], mask: Any = None) -> Any:
        return [*(mask or (None, None))[:2], None, None]

    def compute_output_spec(self, inputs: Sequence[Any], mask: Any = None) -> Any:
        return alignment_spec(inputs[0], inputs[1], self.compute_dtype)


def both_ways(scores: Tensor, a: Layout, b: Layout) -> tuple[Tensor, Tensor]:
    """Turns `[batch, a, b]` scores into weights over b for a, and over a for b."""
    real = a.real[:, :, None] & b.real[:, None, :]
    swapped = (ops.transpose(each, (0, 2, 1)) for each in (scores, real))
    return masked_softmax(scores, real), masked_softmax(*swapped)


def weighted_means(
    layouts: Sequence[Layout], weights: Sequence[Tensor], padded: Sequence[Tensor]
) -> list[Batch]:
    """Returns, for each side's words, the other side's words under their weights."""
    return [
        layout.restore(layout.unpad(batch_matmul(own, other)))
        for layout, own, other in zip(layouts, weights, reversed(padded), strict=True)
    ]


def alignment_spec(a: Any, b: Any, dtype: str) -> tuple[keras.KerasTensor, ...]:
    """Returns the symbolic outputs of `SoftAlignment`."""
    weights = (keras.KerasTensor((a.shape[0], None, None), dtype) for _ in range(2))
    return like(a, b.shape[-1], dtype), like(b, a.shape[-1], dtype), *weights
