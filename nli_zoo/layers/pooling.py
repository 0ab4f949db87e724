"""A vector for each word in, a vector for each sentence out."""

from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_choice
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Shape,
    Tensor,
)
from nli_zoo.layers.functions import widened
from nli_zoo.layers.layout import Layout, layout_of

MODES = ("max", "mean", "sum", "last")


def pool(layout: Layout, values: Tensor, mode: str) -> Tensor:
    """Pools flat values over each sentence, in any of `MODES`."""
    if mode != "mean":
        return layout.pool(values, mode)
    sums = layout.pool(widened(values), "sum")
    lengths = ops.cast(ops.maximum(layout.lengths, 1), sums.dtype)
    return ops.cast(sums / lengths[:, None], values.dtype)


@keras.saving.register_keras_serializable(package="nli_zoo")
class Pooling(SentenceLayer):
    """Pools over the words of each sentence. A sentence of no words gives zeros.

    Args:
        mode: `"max"`, `"mean"`, `"sum"`, or `"last"` for the last word's vector.

    Call arguments:
        inputs: `float[batch, words, width]`, ragged or padded.
        mask: `bool[batch, words]`, for padded inputs. By default, their Keras mask.

    Returns:
        `float[batch, width]`.

    Example:
        >>> import tensorflow as tf
        >>> words = tf.ragged.constant([[[-1.0], [-3.0]], []], ragged_rank=1)
        >>> Pooling("max")(words).numpy().tolist()
        [[-1.0], [0.0]]
    """

    def __init__(self, mode: str = "max", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mode = check_choice("mode", mode, MODES)

    def call(self, inputs: Batch, mask: Tensor | None = None) -> Tensor:
        layout = layout_of(inputs, mask)
        return pool(layout, layout.flatten(inputs), self.mode)

    def compute_mask(self, inputs: Batch, mask: Any = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], input_shape[-1]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "mode": self.mode}
