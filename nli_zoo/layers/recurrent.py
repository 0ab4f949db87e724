"""A vector for each word in, a recurrent network's state at each word out."""

from typing import Any

import keras
import tensorflow as tf

from nli_zoo.arguments import check_choice, check_positive
from nli_zoo.layers.layout import Layout, as_shapes, first_mask
from nli_zoo.layers.ragged_dense import affine
from nli_zoo.layers.routing import gather_rows, permute_rows

_GATES = {"lstm": 4, "rnn": 1}


@keras.saving.register_keras_serializable(package="nli_zoo")
class Recurrent(keras.layers.Layer):
    """An LSTM or a plain tanh RNN, which does no work on padding.

    It has the weights and the results of Keras's `LSTM` or `SimpleRNN`. But it projects
    all the words at once, and each step reads only the sentences that are still going.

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
        self.cell = check_choice("cell", cell, _GATES)
        self.bidirectional = bidirectional
        self.return_memory = return_memory
        if return_memory and cell != "lstm":
            raise ValueError(f"`return_memory` needs an LSTM. Received: {cell=}.")
        kind = keras.layers.LSTMCell if cell == "lstm" else keras.layers.SimpleRNNCell
        self.cells = [
            kind(units, dtype=self.dtype_policy) for _ in range(1 + bidirectional)
        ]
        self.supports_masking = True
        self.supports_jit = False  # Shapes depend on the data.

    def build(self, inputs_shape: Any) -> None:
        for cell in self.cells:
            cell.build((None, as_shapes(inputs_shape)[-1][-1]))

    def call(
        self,
        inputs: Any,
        memory: tf.Tensor | None = None,
        mask: Any = None,
        inputs_mask: Any = None,
    ) -> Any:
        words, table = inputs if isinstance(inputs, list | tuple) else (inputs, None)
        layout = Layout(words, first_mask([mask, inputs_mask]))
        values = layout.flatten(words)
        states: list[tf.Tensor] = []
        memories = []
        for backwards, cell in enumerate(self.cells):
            packing = _Packing(layout.rows, backwards=bool(backwards))
            if table is None:
                packed = affine(packing.pack(values), cell.kernel, cell.bias)
            else:
                rows = tf.cast(tf.gather(values, packing.words), tf.int32)
                packed = gather_rows(affine(table, cell.kernel, cell.bias), rows)
            state, last = self._run(cell, packing, packed, None if states else memory)
            states.append(packing.unpack(state))
            memories.append(last)
        outputs = layout.restore(tf.concat(states, axis=1))
        return (outputs, memories[0]) if self.return_memory else outputs

    def _run(
        self, cell: Any, packing: "_Packing", packed: tf.Tensor, memory: Any
    ) -> tuple[tf.Tensor, tf.Tensor | None]:
        """Returns the packed states and, if it is wanted, each sentence's last cell."""
        steps = tf.size(packing.sizes)

        def array(width: int) -> tf.TensorArray:
            return tf.TensorArray(
                packed.dtype, steps, infer_shape=False, element_shape=(None, width)
            )

        projected = array(packed.shape[1]).split(packed, packing.sizes)
        kernel = tf.convert_to_tensor(cell.recurrent_kernel)
        zeros = tf.zeros((tf.size(packing.sentences), self.units), packed.dtype)
        first = zeros if memory is None else gather_rows(memory, packing.sentences)

        def step(time: Any, state: Any, memory: Any, states: Any, memories: Any) -> Any:
            going = packing.sizes[time]
            sums = projected.read(time) + tf.matmul(state[:going], kernel)
            if self.cell == "rnn":
                state = tf.tanh(sums)
            else:
                write, keep, content, show = tf.split(sums, 4, axis=1)
                memory = tf.sigmoid(keep) * memory[:going]
                memory += tf.sigmoid(write) * tf.tanh(content)
                state = tf.sigmoid(show) * tf.tanh(memory)
            if self.return_memory:
                memories = memories.write(time, memory)
            return time + 1, state, memory, states.write(time, state), memories

        rows = tf.TensorShape((None, self.units))
        *_, states, memories = tf.while_loop(
            lambda time, *_: time < steps,
            step,
            (0, zeros, first, array(self.units), array(self.units)),
            (tf.TensorShape(()), rows, rows, *[tf.TensorShape(None)] * 2),
            parallel_iterations=1,
        )
        if not self.return_memory:
            return states.concat(), None
        # A sentence of no words ends as it began.
        choices = tf.concat([zeros if memory is None else memory, memories.concat()], 0)
        return states.concat(), gather_rows(choices, packing.last_after_sentences())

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


class _Packing:
    """Orders flat words by time step, and within a step by longest sentence first.

    Attributes:
        sentences: The sentences' indices, longest first.
        sizes: How many sentences are still going at each step. There is always a step.
        words: The flat index of the word at each packed place.
    """

    def __init__(self, rows: tf.RaggedTensor, *, backwards: bool) -> None:
        self._rows, lengths = rows, rows.row_lengths()
        self.sentences = tf.argsort(lengths, direction="DESCENDING", stable=True)
        times = tf.range(tf.maximum(tf.reduce_max(lengths), 1))
        going = times[:, None] < tf.gather(lengths, self.sentences)
        self.sizes = tf.math.count_nonzero(going, axis=1, dtype=tf.int32)
        if backwards:
            words = tf.gather(rows.row_limits(), self.sentences) - 1 - times[:, None]
        else:
            words = tf.gather(rows.row_starts(), self.sentences) + times[:, None]
        self.words = words[going]
        self._places = tf.math.invert_permutation(self.words)

    def pack(self, flat: tf.Tensor) -> tf.Tensor:
        return permute_rows(flat, self.words, self._places)

    def unpack(self, packed: tf.Tensor) -> tf.Tensor:
        return permute_rows(packed, self._places, self.words)

    def last_after_sentences(self) -> tf.Tensor:
        """Indexes `[sentences; packed]`: each sentence's last word, or else itself."""
        count = self._rows.nrows()
        places = tf.concat([[0], self._places + count], axis=0)
        last = tf.gather(places, self._rows.row_limits())
        return tf.where(self._rows.row_lengths() > 0, last, tf.range(count))
