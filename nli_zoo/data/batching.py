"""Groups pairs into batches, in which a long text is never padded against many."""

import numpy as np
import tensorflow as tf

# A batch of `n` pairs is padded to at most `n` times this, unless it is a single pair.
USUAL_LENGTH = 128
# Pairs are sorted by length within pools of this many batches. Larger pools pad less,
# but put the same pairs together in every epoch.
_BATCHES_PER_POOL = 32


def boundaries(lengths: np.ndarray, most_words: int, most_rows: int) -> np.ndarray:
    """Returns where to cut rows, kept in order, from 0 to their number.

    Args:
        lengths: Each row's length.
        most_words: The limit on a batch's rows times its greatest length.
        most_rows: The limit on its rows.
    """
    cuts = [0]
    while cuts[-1] < len(lengths):
        longest = np.maximum.accumulate(lengths[cuts[-1] : cuts[-1] + most_rows])
        fitting = np.sum(longest * np.arange(1, len(longest) + 1) <= most_words)
        cuts.append(cuts[-1] + max(int(fitting), 1))
    return np.array(cuts, np.int64)


def by_length(lengths: np.ndarray, most_words: int) -> list[np.ndarray]:
    """Returns indices into `lengths`, shortest first, in batches of like cost."""
    order = np.argsort(lengths, kind="stable")
    return np.split(order, boundaries(lengths[order], most_words, most_words)[1:-1])


def in_order(lengths: np.ndarray, batch_size: int) -> tf.data.Dataset:
    """Returns batches of indices, in order."""
    cuts = boundaries(lengths, batch_size * USUAL_LENGTH, batch_size)
    return tf.data.Dataset.from_tensor_slices((cuts[:-1], cuts[1:])).map(tf.range)


def shuffled(lengths: np.ndarray, batch_size: int, seed: int) -> tf.data.Dataset:
    """Returns batches of indices of like length: each once a pass, in a new order."""
    usual = np.flatnonzero(lengths <= USUAL_LENGTH)
    # The few long pairs keep their batch mates, so that the batches can be counted.
    long = np.argsort(lengths, kind="stable")[len(usual) :]
    long_cuts = boundaries(lengths[long], batch_size * USUAL_LENGTH, batch_size)
    cuts = tf.constant(np.r_[0 : len(usual) : batch_size, len(usual) + long_cuts])
    count, batches = len(usual), len(cuts) - 1

    def one_pass(key: tf.Tensor) -> tf.data.Dataset:
        def permutation(size: int, salt: int) -> tf.Tensor:
            return tf.argsort(
                tf.random.stateless_uniform([size], [key, salt], dtype=tf.float64)
            )

        order = tf.gather(usual, permutation(count, 0))
        pools = tf.range(count, dtype=tf.int64) // (batch_size * _BATCHES_PER_POOL)
        keys = pools * 2**16 + tf.gather(lengths, order)
        # The sort is stable, and so pairs of one length stay shuffled.
        order = tf.concat([tf.gather(order, tf.argsort(keys, stable=True)), long], 0)
        numbers = tf.data.Dataset.from_tensor_slices(permutation(batches, 1))
        return numbers.map(lambda number: order[cuts[number] : cuts[number + 1]])

    keys = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
    return keys.flat_map(one_pass).apply(
        tf.data.experimental.assert_cardinality(batches)
    )
