"""Runs a recurrent step over a ragged batch, with no work on padding."""

from collections.abc import Callable

from nli_zoo.backend import tf
from nli_zoo.layers.base import Tensor
from nli_zoo.layers.ragged_layout import RaggedLayout
from nli_zoo.layers.routing import gather_rows, permute_rows

type States = tuple[Tensor, ...]


class Packing:
    """Orders flat words by time step, and within a step by longest sentence first.

    Attributes:
        words: For each direction, the flat index of the word at each packed place.
    """

    def __init__(self, layout: RaggedLayout, directions: int) -> None:
        self._sentences = tf.argsort(
            layout.lengths, direction="DESCENDING", stable=True
        )
        times = tf.range(tf.shape(layout.real)[1])[:, None]
        going = times < tf.gather(layout.lengths, self._sentences)
        self._sizes = tf.reduce_sum(tf.cast(going, tf.int32), axis=1)
        places = tf.where(going)
        ends = [tf.gather(layout.splits, self._sentences + each) for each in (0, 1)]
        orders = [ends[0] + times, ends[1] - 1 - times][:directions]
        self.words = [tf.gather_nd(each, places) for each in orders]
        self._places = list(map(tf.math.invert_permutation, self.words))

    def pack(self, flat: Tensor, direction: int) -> Tensor:
        """Returns flat values in the order in which a direction reads them."""
        return permute_rows(flat, self.words[direction], self._places[direction])

    def run(
        self,
        step: Callable[[States, Tensor], States],
        first: States,
        packed: Tensor,
        direction: int,
        kept: int,
    ) -> list[Tensor]:
        """Returns the first `kept` parts of the state at each word, as flat values."""
        steps, width = tf.size(self._sizes), first[0].shape[-1]

        def array(width: int) -> tf.TensorArray:
            return tf.TensorArray(
                packed.dtype, steps, infer_shape=False, element_shape=(None, width)
            )

        inputs = array(packed.shape[1]).split(packed, self._sizes)

        def advance(time: Tensor, states: States, outputs: list[Tensor]) -> object:
            words = inputs.read(time)
            size = [tf.shape(words)[0], width]
            states = step(tuple(tf.slice(each, [0, 0], size) for each in states), words)
            written = zip(outputs, states, strict=False)
            return time + 1, states, [out.write(time, each) for out, each in written]

        rows = tf.TensorShape((None, width))
        *_, outputs = tf.while_loop(
            lambda time, *_: time < steps,
            advance,
            (
                0,
                tuple(gather_rows(each, self._sentences) for each in first),
                [array(width) for _ in range(kept)],
            ),
            (tf.TensorShape(()), (rows,) * len(first), [tf.TensorShape(None)] * kept),
            parallel_iterations=1,
        )
        order, inverse = self._places[direction], self.words[direction]
        return [permute_rows(each.concat(), order, inverse) for each in outputs]
