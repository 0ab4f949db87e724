"""Two vectors in, the features that compare them out."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_choice
from nli_zoo.layers.base import (
    SentenceLayer,
    Shape,
    map_words,
)

_HEURISTICS = {
    "concatenation": lambda first, second: [first, second],
    "difference": lambda first, second: [first - second],
    "product": lambda first, second: [first * second],
    "absolute_difference": lambda first, second: [abs(first - second)],
}
PAPER_HEURISTICS = ("concatenation", "difference", "product")


@keras.saving.register_keras_serializable(package="nli_zoo")
class HeuristicMatch(SentenceLayer):
    """Matches two vectors: `[a; b; a - b; a * b]` by default (Mou et al., 2016).

    Args:
        heuristics: Any of `"concatenation"`, `"difference"`, `"product"` and
            `"absolute_difference"`. The output follows their order.

    Call arguments:
        inputs: `[a, b]`, both `float[batch, ..., width]`, dense or ragged.

    Returns:
        `float[batch, ..., n * width]`, where concatenation counts twice in `n`.

    Example:
        >>> HeuristicMatch()([ops.array([[2.0]]), ops.array([[3.0]])]).numpy().tolist()
        [[2.0, 3.0, -1.0, 6.0]]
    """

    def __init__(
        self, heuristics: Sequence[str] = PAPER_HEURISTICS, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        names = [heuristics] if isinstance(heuristics, str) else heuristics
        if isinstance(names, set | frozenset):  # A set's order changes between runs.
            names = sorted(names)
        self.heuristics = tuple(
            check_choice("heuristics", name, _HEURISTICS) for name in names
        )
        if not names or len(set(names)) != len(names):
            raise ValueError(
                f"`heuristics` must name one or more of {list(_HEURISTICS)}, "
                f"each once. Received: {heuristics!r}."
            )

    def build(self, input_shape: Sequence[Shape]) -> None:
        shapes = [shape for shape in input_shape if isinstance(shape, tuple | list)]
        if len(shapes) != 2 or len({(len(shape), shape[-1]) for shape in shapes}) != 1:
            raise ValueError(
                "HeuristicMatch is called on two tensors of the same rank and width. "
                f"Received inputs of shape {input_shape}."
            )

    def call(self, inputs: Sequence[Any]) -> Any:
        return map_words(self._match, *inputs)

    def _match(self, *inputs: Any) -> Any:
        parts = [
            part for name in self.heuristics for part in _HEURISTICS[name](*inputs)
        ]
        return ops.concatenate(parts, axis=-1)

    def compute_output_spec(self, inputs: Sequence[Any]) -> keras.KerasTensor:
        *leading, width = inputs[0].shape
        parts = len(self.heuristics) + ("concatenation" in self.heuristics)
        shape = (*leading, parts * width)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=inputs[0].ragged)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "heuristics": list(self.heuristics)}
