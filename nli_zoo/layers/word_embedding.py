"""Word ids in, word vectors out, with a vector of its own for each unknown word."""

from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_positive
from nli_zoo.backend import tf
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Tensor,
    is_ragged,
    map_words,
)
from nli_zoo.layers.modes import needs_fixed_shapes
from nli_zoo.layers.routing import take

_ID_BITS = 30


@keras.saving.register_keras_serializable(package="nli_zoo")
class WordEmbedding(SentenceLayer):
    """Looks up known words, and makes up a fixed vector for any other id.

    With one shared vector for unknown words, "a quokka" would entail "a wombat". Here
    an id of `vocabulary_size` or more is taken for a word's hash, and its bits give the
    signs with which 30 fixed random vectors are summed.

    Args:
        vocabulary_size: The number of trainable rows. Id 0 is padding, and is masked.
        width: The width of a vector.
        scale: The standard deviation of a vector's elements at the start.

    Call arguments:
        inputs: `int[...]`, dense or ragged.

    Returns:
        `float[..., width]`.

    Example:
        >>> import tensorflow as tf
        >>> WordEmbedding(100, 8)(tf.constant([[5, 123_456, 0]])).shape
        TensorShape([1, 3, 8])
    """

    def __init__(
        self, vocabulary_size: int, width: int, scale: float = 0.2, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary_size = check_positive("vocabulary_size", vocabulary_size)
        self.width = check_positive("width", width)
        self.scale = scale

    def build(self, input_shape: Any = None) -> None:
        limit = self.scale * 3**0.5
        self.embeddings = self.add_weight(
            name="embeddings",
            shape=(self.vocabulary_size, self.width),
            # Much faster to draw than normal ones, which loading would only throw away.
            initializer=keras.initializers.RandomUniform(-limit, limit),
            autocast=False,  # Cast the rows that are used, not the table.
        )
        self.unknown_basis = self.add_weight(
            name="unknown_basis",
            shape=(_ID_BITS, self.width),
            initializer=keras.initializers.RandomNormal(
                stddev=self.scale / _ID_BITS**0.5
            ),
            trainable=False,
            autocast=False,
        )

    def call(self, inputs: Batch) -> Batch:
        return map_words(self._embed, inputs)

    def _embed(self, ids: Tensor) -> Tensor:
        ids = ops.cast(ids, "int32")
        known = ids < self.vocabulary_size
        rows = take(self.embeddings.value, ops.where(known, ids, 0))
        if needs_fixed_shapes() or not len(ids.shape):
            rows = ops.where(known[..., None], rows, self._made_up(ids))
        else:
            places = tf.where(~known)
            made_up = self._made_up(tf.gather_nd(ids, places))
            rows = tf.tensor_scatter_nd_update(rows, places, made_up)
        return ops.cast(rows, self.compute_dtype)

    def _made_up(self, ids: Tensor) -> Tensor:
        bits = ops.right_shift(ids[..., None], ops.arange(_ID_BITS, dtype="int32")) & 1
        signs = ops.cast(2 * bits - 1, self.variable_dtype)
        return ops.matmul(signs, self.unknown_basis)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        ragged = is_ragged(inputs) or getattr(inputs, "ragged", False)
        return None if ragged or len(inputs.shape) < 2 else ops.not_equal(inputs, 0)

    def compute_output_spec(self, inputs: keras.KerasTensor) -> keras.KerasTensor:
        shape = (*inputs.shape, self.width)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=inputs.ragged)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "vocabulary_size": self.vocabulary_size,
            "width": self.width,
            "scale": self.scale,
        }
