"""A vector for each word in, a vector for each sentence out."""

from typing import Any

import keras
import tensorflow as tf

from nli_zoo.arguments import check_choice
from nli_zoo.layers.layout import Batch, Layout, Shape


@keras.saving.register_keras_serializable(package="nli_zoo")
class Pooling(keras.layers.Layer):
    """Pools over the words of each sentence. A sentence of no words gives zeros.

    Args:
        mode: `"max"`, `"mean"` or `"sum"`.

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
        self.mode = check_choice("mode", mode, ("max", "mean", "sum"))
        self.supports_masking = True
        self.supports_jit = False  # Shapes depend on the data.

    def call(self, inputs: Batch, mask: tf.Tensor | None = None) -> tf.Tensor:
        layout = Layout(inputs, mask)
        # Twice as fast as the unsorted ops, but these omit empty rows at the end.
        reduce = tf.math.segment_max if self.mode == "max" else tf.math.segment_sum
        pooled = reduce(layout.flatten(inputs), layout.rows.value_rowids())
        pooled = tf.pad(
            pooled, [[0, layout.rows.nrows() - tf.shape(pooled)[0]], [0, 0]]
        )
        if self.mode == "mean":
            pooled /= tf.cast(
                tf.maximum(layout.rows.row_lengths()[:, None], 1), pooled.dtype
            )
        return tf.ensure_shape(pooled, (inputs.shape[0], inputs.shape[-1]))

    def compute_mask(self, inputs: Batch, mask: Any = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], input_shape[-1]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "mode": self.mode}
