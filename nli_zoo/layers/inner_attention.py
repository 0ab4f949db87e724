"""A vector for each word in, their weighted mean out."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_positive
from nli_zoo.layers.base import (
    SentenceLayer,
    Tensor,
    as_shapes,
    first_mask,
)
from nli_zoo.layers.functions import masked_softmax
from nli_zoo.layers.layout import layout_of
from nli_zoo.layers.pooling import pool
from nli_zoo.layers.routing import gather_rows


@keras.saving.register_keras_serializable(package="nli_zoo")
class InnerAttention(SentenceLayer):
    """Pools a sentence by attention that its own mean guides (Liu et al., 2016).

    With word vectors `y_i` and a query `m`:

        a = softmax_i(tanh(y_i @ word_kernel + m @ query_kernel) @ score_kernel)
        output = sum_i(a_i * y_i)

    Args:
        units: The width inside the tanh.

    Call arguments:
        inputs: `float[batch, words, width]`, ragged or padded. Or a list of that and
            a `float[batch, any]` query, to use in place of the mean.
        mask: For padded inputs. By default, their Keras mask.

    Returns:
        `float[batch, width]`, and the weights: `float[batch, 1, longest]`, with each
        sentence's real words first and zeros after them.

    Example:
        >>> import tensorflow as tf
        >>> words = tf.RaggedTensor.from_row_lengths(tf.ones((3, 8)), [2, 1])
        >>> vectors, weights = InnerAttention(4)(words)
        >>> weights.numpy().tolist()
        [[[0.5, 0.5]], [[1.0, 0.0]]]
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)

    def build(self, input_shape: Sequence[Any]) -> None:
        words, query = as_shapes(input_shape)[0], as_shapes(input_shape)[-1]
        self.word_kernel = self.add_weight((words[-1], self.units), name="word_kernel")
        self.query_kernel = self.add_weight(
            (query[-1], self.units), name="query_kernel"
        )
        self.score_kernel = self.add_weight((self.units, 1), name="score_kernel")

    def call(self, inputs: Any, mask: Any = None) -> tuple[Tensor, Tensor]:
        words, query = inputs if isinstance(inputs, list | tuple) else (inputs, None)
        layout = layout_of(words, first_mask(mask))
        values = layout.flatten(words)
        if query is None:
            query = pool(layout, values, "mean")
        guide = gather_rows(ops.matmul(query, self.query_kernel), layout.sentence)
        hidden = ops.tanh(ops.matmul(values, self.word_kernel) + guide)
        scores = layout.pad(ops.matmul(hidden, self.score_kernel)[:, 0])
        weights = masked_softmax(scores, layout.real)
        pooled = pool(layout, values * layout.unpad(weights)[:, None], "sum")
        return pooled, weights[:, None]

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        return None

    def compute_output_spec(self, inputs: Any, mask: Any = None) -> Any:
        batch, _, width = keras.tree.flatten(inputs)[0].shape
        return (
            keras.KerasTensor((batch, width), self.compute_dtype),
            keras.KerasTensor((batch, 1, None), self.compute_dtype),
        )

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}
