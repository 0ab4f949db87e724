"""What the layers that take sentences, ragged or padded, have in common."""

from collections.abc import Callable
from typing import Any

import keras

from nli_zoo.backend import ON_TENSORFLOW, tf

type Shape = tuple[int | None, ...]
type Tensor = Any  # Of whichever backend Keras is on.
type Batch = Any  # `[batch, words, ...]`: a padded tensor, or a ragged one.


class SentenceLayer(keras.layers.Layer):
    """Heeds Keras masks, and by default passes its first input's mask on."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def symbolic_call(self, *args: Any, **kwargs: Any) -> Any:
        # On a GPU Keras turns XLA on by itself, and XLA takes no ragged tensors.
        if any(getattr(each, "ragged", False) for each in keras.tree.flatten(args)):
            self.supports_jit = False
        return super().symbolic_call(*args, **kwargs)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return first_mask(mask)


def is_ragged(batch: Batch) -> bool:
    """Tells a `tf.RaggedTensor` from a dense tensor, on any backend."""
    return ON_TENSORFLOW and isinstance(batch, tf.RaggedTensor)


def map_words(function: Callable[..., Tensor], *batches: Batch) -> Batch:
    """Applies a function that treats each word by itself."""
    if any(map(is_ragged, batches)):
        return tf.ragged.map_flat_values(function, *batches)
    return function(*batches)


def as_shapes(input_shape: Any) -> list[Any]:
    """Returns the shapes of a layer's inputs, whether it has one or a list."""
    return input_shape if isinstance(input_shape[0], tuple | list) else [input_shape]


def like(tensor: keras.KerasTensor, width: int, dtype: str) -> keras.KerasTensor:
    """Returns a symbolic tensor laid out like `tensor`, but for its last axis."""
    return keras.KerasTensor((*tensor.shape[:-1], width), dtype, ragged=tensor.ragged)


def first_mask(masks: Any) -> Any:
    """Returns the mask of a layer's inputs, whichever of them carries it."""
    return next((mask for mask in keras.tree.flatten(masks) if mask is not None), None)
