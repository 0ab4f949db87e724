"""An attention layer's output and weights in, its output out."""

from collections.abc import Sequence
from typing import Any

import keras

from nli_zoo.layers.base import (
    SentenceLayer,
    like,
)


@keras.saving.register_keras_serializable(package="nli_zoo")
class KeepWeights(SentenceLayer):
    """Passes an output on, and keeps its attention weights findable in the model.

    They are `model.get_layer(name).input[1]`, before and after saving.
    `PairClassifier.attention` looks for the names `"over_premise"` and
    `"over_hypothesis"`, or `"over_sentence"` in a sentence encoder.

    Call arguments:
        inputs: `[output, weights]`.
    """

    def call(self, inputs: Sequence[Any]) -> Any:
        return inputs[0]

    def compute_mask(self, inputs: Sequence[Any], mask: Any = None) -> Any:
        return mask and mask[0]

    def compute_output_spec(self, inputs: Sequence[Any]) -> keras.KerasTensor:
        return like(inputs[0], inputs[0].shape[-1], inputs[0].dtype)
