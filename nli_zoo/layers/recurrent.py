"""A vector for each word in, a recurrent network's state at each word out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_choice, check_positive
from nli_zoo.backend import has_gpu
from nli_zoo.layers.base import (
    SentenceLayer,
    Tensor,
    as_shapes,
    first_mask,
)
from nli_zoo.layers.functions import affine, scan
from nli_zoo.layers.layout import Layout, layout_of
from nli_zoo.layers.modes import (
    is_serving,
    needs_fixed_shapes,
)
from nli_zoo.layers.packing import Packing, States
from nli_zoo.layers.ragged_layout import RaggedLayout
from nli_zoo.layers.routing import gather_rows, take


@keras.saving.register_keras_serializable(package="nli_zoo")
class Recurrent(SentenceLayer):
    """An LSTM or a plain tanh RNN, which does no work on a ragged batch's padding.

    It has the weights and the results of Keras's `LSTM` or `SimpleRNN`. But it projects
    all the words at once, and each step reads only the sentences that are still going.
    On a GPU with XLA off, an LSTM runs on cuDNN.

    Args:
        units: The width of the state, in each direction.
        cell: `"lstm"` or `"rnn"`.
        bidirectional: Whether to read backwards too, and put the two side by side.
        return_memory: Whether also to return the LSTM's last cell state.

    Call arguments:
        inputs: `float[batch, words, in]`, ragged or padded. Or `[rows, table]`, which
            acts as `table[rows]` but projects a row once. See `DistinctWords`.
        memory: `float[batch, units]`: the forward LSTM's first cell state.
        inputs_mask: `bool[batch, words]`, for padded inputs. By default, their Keras
            mask.

    Returns:
        `float[batch, words, units]`, or twice as wide if bidirectional. With
        `return_memory`, that and `float[batch, units]`.

    Example:
        >>> import tensorflow as tf
        >>> words = tf.RaggedTensor.from_row_lengths(tf.ones((5, 8)), [3, 2])
        >>> Recurrent(4, bidirectional=True)(words).shape
        TensorShape([2, None, 8])
    """

    def __init__(
        self,
        units: int,
        cell: str = "lstm",
        *,
        bidirectional: bool = False,
        return_memory: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.cell = check_choice("cell", cell, ("lstm", "rnn"))
        self.bidirectional = bidirectional
        self.return_memory = return_memory
        if return_memory and cell != "lstm":
            raise ValueError(f"`return_memory` needs an LSTM. Received: {cell=}.")
        kind = keras.layers.LSTMCell if cell == "lstm" else keras.layers.SimpleRNNCell
        self.cells = [
            kind(units, dtype=self.dtype_policy) for _ in range(1 + bidirectional)
        ]
        self._on_gpu = cell == "lstm" and has_gpu()
        self._cudnn = list(map(_on_cudnn, self.cells)) if self._on_gpu else []

    def build(self, inputs_shape: Any) -> None:
        for cell in self.cells:
            cell.build((None, as_shapes(inputs_shape)[-1][-1]))

    def call(
        self,
        inputs: Any,
        memory: Tensor | None = None,
        mask: Any = None,
        inputs_mask: Any = None,
    ) -> Any:
        words, table = inputs if isinstance(inputs, list | tuple) else (inputs, None)
        layout = layout_of(words, first_mask([mask, inputs_mask]))
        values = layout.flatten(words)
        first = ops.zeros(
            (ops.shape(layout.lengths)[0], self.units), self.compute_dtype
        )
        if self._on_gpu and not (needs_fixed_shapes() or is_serving()):
            read = partial(self._read_on_cudnn, layout)
        elif isinstance(layout, RaggedLayout):
            read = partial(self._read_packed, layout, Packing(layout, len(self.cells)))
        else:
            read = partial(self._read_padded, layout)

        start = first if memory is None else memory
        states, last = read(0, values, table, (first, start))
        if self.bidirectional:
            backwards, _ = read(1, values, table, (first, first))
            states = ops.concatenate([states, backwards], axis=1)
        if not self.return_memory:
            return layout.restore(states)
        # A sentence of no words ends as it began.
        last = ops.where(layout.lengths[:, None] > 0, last, start)
        return layout.restore(states), last

    # Each way of reading returns the flat states and, if it is wanted, the last memory.

    def _read_packed(
        self,
        layout: Layout,
        packing: Packing,
        direction: int,
        values: Tensor,
        table: Tensor | None,
        first: States,
    ) -> States:
        if table is None:
            ordered = packing.pack(values, direction)
        else:
            ordered = take(values, packing.words[direction])
        step, projected = self._prepare(direction, ordered, table)
        first = first[: 1 + (self.cell == "lstm")]
        kept = 1 + self.return_memory
        states, *memories = packing.run(step, first, projected, direction, kept)
        return states, layout.pool(memories[0], "last") if memories else None

    def _read_padded(
        self,
        layout: Layout,
        direction: int,
        values: Tensor,
        table: Tensor | None,
        first: States,
    ) -> States:
        turn = _turning(layout, direction)
        step, projected = self._prepare(direction, turn(values), table)
        first = first[: 1 + (self.cell == "lstm")]
        outputs = list(map(layout.unpad, scan(step, first, layout.pad(projected))))
        return turn(outputs[0]), layout.pool(outputs[-1], "last")

    def _read_on_cudnn(
        self,
        layout: Layout,
        direction: int,
        values: Tensor,
        table: Tensor | None,
        first: States,
    ) -> States:
        turn = _turning(layout, direction)
        words = turn(values) if table is None else gather_rows(table, turn(values))
        # cuDNN refuses a sentence with no words.
        real = layout.real | (ops.arange(ops.shape(layout.real)[1]) == 0)
        states, _, last = self._cudnn[direction](
            layout.pad(words), initial_state=list(first), mask=real
        )
        return turn(layout.unpad(states)), last

    def _prepare(
        self, direction: int, values: Tensor, table: Tensor | None
    ) -> tuple[Callable[[States, Tensor], States], Tensor]:
        """Returns a direction's step, and what it takes for each of `values`."""
        cell = self.cells[direction]
        kernel = ops.convert_to_tensor(cell.recurrent_kernel)

        def step(states: States, projected: Tensor) -> States:
            sums = projected + ops.matmul(states[0], kernel)
            if self.cell == "rnn":
                return (ops.tanh(sums),)
            write, keep, content, show = ops.split(sums, 4, axis=1)
            memory = ops.sigmoid(keep) * states[1]
            memory += ops.sigmoid(write) * ops.tanh(content)
            return ops.sigmoid(show) * ops.tanh(memory), memory

        if table is None:
            return step, affine(values, cell.kernel, cell.bias)
        return step, gather_rows(affine(table, cell.kernel, cell.bias), values)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return [first_mask(mask), None] if self.return_memory else first_mask(mask)

    def compute_output_spec(
        self,
        inputs: Any,
        memory: Any = None,
        mask: Any = None,
        inputs_mask: Any = None,
    ) -> Any:
        words = keras.tree.flatten(inputs)[0]
        shape = (*words.shape[:2], self.units * len(self.cells))
        states = keras.KerasTensor(shape, self.compute_dtype, ragged=words.ragged)
        last = keras.KerasTensor((shape[0], self.units), self.compute_dtype)
        return (states, last) if self.return_memory else states

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "cell": self.cell,
            "bidirectional": self.bidirectional,
            "return_memory": self.return_memory,
        }


def _on_cudnn(cell: keras.layers.LSTMCell) -> Callable[..., Any]:
    """Returns Keras's own LSTM around `cell`, hidden so that it is not saved."""
    lstm = keras.layers.LSTM(
        cell.units, return_sequences=True, return_state=True, dtype=cell.dtype_policy
    )
    lstm.cell, lstm.supports_masking = cell, True
    return partial(lstm)


def _turning(layout: Layout, direction: int) -> Callable[[Tensor], Tensor]:
    """Returns a function that, for direction 1, reverses each sentence's flat words."""
    if not direction:
        return lambda values: values
    places = ops.arange(ops.shape(layout.starts)[0], dtype="int32")
    mirrored = 2 * layout.starts + take(layout.lengths, layout.sentence) - 1 - places
    return partial(
        gather_rows, sources=ops.where(mirrored < layout.starts, places, mirrored)
    )
