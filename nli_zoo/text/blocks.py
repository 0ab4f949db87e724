"""Works through a batch of any size in blocks of like length, inside one graph."""

from collections.abc import Callable
from typing import Any

from nli_zoo.backend import tf


def in_blocks(
    work: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]],
    lengths: tf.Tensor,
    most_words: int,
    spec: tf.TensorSpec,
) -> tf.Tensor:
    """Returns the results of `work` on every row, in order.

    A long text is thus never padded against many, and blocks can run side by side.

    Args:
        work: From some rows' indices, to their results' places and their results.
        lengths: Each row's length.
        most_words: The limit on a block's rows times its greatest length.
        spec: What `work`'s results are like.
    """
    lengths = tf.maximum(tf.cast(lengths, tf.int32), 1)
    order = tf.argsort(lengths, stable=True)
    lengths = tf.gather(lengths, order)

    def step(block: Any, start: Any, places: Any, results: Any) -> Any:
        ahead = lengths[start : start + most_words]
        fits = ahead * tf.range(1, tf.size(ahead) + 1) <= most_words
        end = start + tf.maximum(tf.reduce_sum(tf.cast(fits, tf.int32)), 1)
        where, what = work(order[start:end])
        return block + 1, end, places.write(block, where), results.write(block, what)

    def array(dtype: tf.DType, shape: Any) -> tf.TensorArray:
        return tf.TensorArray(dtype, 0, True, infer_shape=False, element_shape=shape)

    *_, places, results = tf.while_loop(
        lambda block, start, *_: (block == 0) | (start < tf.size(order)),
        step,
        (0, 0, array(tf.int32, [None]), array(spec.dtype, spec.shape)),
        parallel_iterations=4,
    )
    return tf.gather(results.concat(), tf.math.invert_permutation(places.concat()))
