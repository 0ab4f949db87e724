"""A vector for each word in, a vector for each sentence out."""

from typing import Any

import keras
import tensorflow as tf

from nli_zoo.arguments import check_choice
from nli_zoo.layers.layout import Batch, Layout, Shape
from nli_zoo.layers.routing import gather_rows, with_empty_rows

MODES = ("max", "mean", "sum", "last")


def pool(values: tf.Tensor, rows: tf.RaggedTensor, mode: str) -> tf.Tensor:
    """Pools flat values over each of a `Layout`'s rows."""
    lengths = rows.row_lengths()[:, None]
    if mode == "last":
        last = tf.where(lengths[:, 0] > 0, rows.row_limits(), 0)
        return gather_rows(tf.pad(values, [[1, 0], [0, 0]]), last)
    # The sorted ops are twice as fast as the unsorted ones.
    reduce = tf.math.segment_max if mode == "max" else tf.math.segment_sum
    pooled = with_empty_rows(reduce(values, rows.value_rowids()), rows.nrows())
    if mode == "mean":
        pooled /= tf.cast(tf.maximum(lengths, 1), pooled.dtype)
    return pooled


@keras.saving.register_keras_serializable(package="nli_zoo")
class Pooling(keras.layers.Layer):
    """Pools over the words of each sentence. A sentence of no words gives zeros.

    Args:
        mode: `"max"`, `"mean"`, `"sum"`, or `"last"` for the last word's vector.

    Call arguments:
        inputs: `float[batch, words, width]`, ragged or padded.
        mask: `bool[batch, words]`, for padded inputs. By default, their Keras mask.

    Returns:
        `float[batch, width]`.

    Example:
        >>> words = tf.ragged.constant([[[-1.0], [-3.0]], []], ragged_rank=1)
        >>> Pooling("max")(words).numpy().tolist()
        [[-1.0], [0.0]]
    """

    def __init__(self, mode: str = "max", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.mode = check_choice("mode", mode, MODES)
        self.supports_masking = True
        self.supports_jit = False  # Shapes depend on the data.

    def call(self, inputs: Batch, mask: tf.Tensor | None = None) -> tf.Tensor:
        layout = Layout(inputs, mask)
        pooled = pool(layout.flatten(inputs), layout.rows, self.mode)
        return tf.ensure_shape(pooled, (inputs.shape[0], inputs.shape[-1]))

    def compute_mask(self, inputs: Batch, mask: Any = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], input_shape[-1]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "mode": self.mode}
