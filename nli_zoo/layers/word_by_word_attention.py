"""Two sentences' states in, what the second attended to in the first out."""

import random
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_positive
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Shape,
    like,
)
from nli_zoo.layers.functions import affine, batch_matmul, masked_softmax, scan
from nli_zoo.layers.layout import pair_layouts


@keras.saving.register_keras_serializable(package="nli_zoo")
class WordByWordAttention(SentenceLayer):
    """Attends over a premise at each hypothesis word (Rocktäschel et al., 2016).

    With premise states `p_i`, hypothesis states `q_t` and `r_0 = 0`:

        m = tanh(p_i @ premise_kernel + q_t @ hypothesis_kernel
                 + r @ recurrent_kernel + bias)
        a[t, :] = softmax_i(m @ score_kernel)
        r = sum_i(a[t, i] * p_i) + tanh(r @ carry_kernel)

    From small random weights the tanh is nearly linear, so that `q_t` cancels out of
    the softmax and little is learned for epochs. This layer instead starts by scoring
    states by their closeness. That takes `bias`, which the paper does not have.

    Args:
        units: The width of `m`.
        return_aligned: Whether also to return what each hypothesis word attended to.

    Call arguments:
        inputs: `[premise, hypothesis]`, each `float[batch, words, width]`, ragged or
            padded.
        mask: A list of two, for padded inputs. By default, their Keras masks.

    Returns:
        The last `r`, as wide as the premise's states; and `a`, which is
        `float[batch, longest hypothesis, longest premise]`, with real words first
        and zeros after them. With `return_aligned`, those and `sum_i(a[t, i] * p_i)`
        for each `t`, laid out like the hypothesis.

    Example:
        >>> import tensorflow as tf
        >>> premise, hypothesis = tf.ones((1, 4, 8)), tf.ones((1, 2, 8))
        >>> summary, weights = WordByWordAttention(8)([premise, hypothesis])
        >>> weights.numpy().tolist()
        [[[0.25, 0.25, 0.25, 0.25], [0.25, 0.25, 0.25, 0.25]]]
    """

    def __init__(
        self, units: int, *, return_aligned: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.return_aligned = return_aligned

    def build(self, input_shape: Sequence[Shape]) -> None:
        width, other_width = (shape[-1] for shape in input_shape)
        add, units = self.add_weight, self.units
        # Where the tanh is concave, any difference of the states lowers the score.
        large = keras.initializers.VarianceScaling(
            100.0, "fan_avg", "uniform", seed=random.getrandbits(31)
        )
        small = keras.initializers.VarianceScaling(0.01, "fan_avg", "uniform")
        constant = keras.initializers.Constant

        def opposite(shape: Shape, dtype: str) -> Any:
            return -large(shape, dtype)  # A seeded initializer repeats its numbers.

        self.premise_kernel = add((width, units), large, name="premise_kernel")
        self.hypothesis_kernel = add(
            (other_width, units), opposite, name="hypothesis_kernel"
        )
        self.recurrent_kernel = add((width, units), small, name="recurrent_kernel")
        self.bias = add((units,), constant(0.7), name="bias")
        self.score_kernel = add((units, 1), constant(0.3), name="score_kernel")
        self.carry_kernel = add((width, width), name="carry_kernel")

    def call(self, inputs: Sequence[Batch], mask: Any = None) -> tuple[Any, ...]:
        premise, hypothesis = pair_layouts(inputs, mask)
        states = premise.flatten(inputs[0])
        keys = premise.pad(ops.matmul(states, self.premise_kernel))
        queries = affine(
            hypothesis.flatten(inputs[1]), self.hypothesis_kernel, self.bias
        )
        states = premise.pad(states)
        recurrent, score, carry = map(
            ops.convert_to_tensor,
            (self.recurrent_kernel, self.score_kernel, self.carry_kernel),
        )
        real = premise.real

        def step(previous: Any, word: Any) -> Any:
            (summary, _), (query, is_real) = previous, word
            hidden = ops.tanh(keys + (query + ops.matmul(summary, recurrent))[:, None])
            weights = masked_softmax(ops.matmul(hidden, score)[..., 0], real & is_real)
            attended = batch_matmul(weights[:, None], states)[:, 0]
            updated = attended + ops.tanh(ops.matmul(summary, carry))
            return ops.where(is_real, updated, summary), weights

        summaries, weights = scan(
            step,
            (ops.zeros_like(states[:, 0]), ops.zeros_like(states[:, :, 0])),
            (hypothesis.pad(queries), hypothesis.real[..., None]),
        )
        if not self.return_aligned:
            return summaries[:, -1], weights
        aligned = hypothesis.unpad(batch_matmul(weights, states))
        return summaries[:, -1], weights, hypothesis.restore(aligned)

    def compute_mask(self, inputs: Sequence[Batch], mask: Any = None) -> Any:
        return [None, None, mask[1]] if mask and self.return_aligned else None

    def compute_output_spec(self, inputs: Sequence[Any], mask: Any = None) -> Any:
        batch, _, width = inputs[0].shape
        return (
            keras.KerasTensor((batch, width), self.compute_dtype),
            keras.KerasTensor((batch, None, None), self.compute_dtype),
            like(inputs[1], width, self.compute_dtype),
        )[: 2 + self.return_aligned]

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "return_aligned": self.return_aligned,
        }
