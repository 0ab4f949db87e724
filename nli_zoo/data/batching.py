"""Groups rows into batches, in which a long text is never padded against many."""

import dataclasses
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nli_zoo.arguments import check_positive
from nli_zoo.backend import tf
from nli_zoo.data.shapes import choose_widths

# A batch of `n` pairs is padded to at most `n` times this, unless it is a single pair.
USUAL_LENGTH = 128
# Pairs are sorted by length within pools of this many batches. Larger pools pad less,
# but put the same pairs together in every epoch.
_BATCHES_PER_POOL = 32
_LEAST_FIXED_WIDTH = 16

# From rows' indices and any fixed `[rows, *widths]`, to what the pipeline yields.
type MakeBatch = Callable[[Any, Any], Any]


class _Plan(NamedTuple):
    """How one part of a corpus is cut up, once it is sorted by `keys`."""

    keys: np.ndarray
    cuts: np.ndarray
    shapes: np.ndarray


@dataclasses.dataclass(frozen=True)
class Batching:
    """Makes tf.data pipelines that yield each row once a pass, and know their length.

    Attributes:
        batch_size: The most rows in a batch. Long texts come in smaller ones.
        shuffle: Whether each pass takes a new order, with rows of like length together.
        seed: Fixes the orders. By default `keras.utils.set_random_seed` does.
        fixed_shapes: Whether to pad each batch to one of a few shapes.
        replicas: A fixed shape's rows are a multiple of this.
    """

    batch_size: int
    shuffle: bool
    seed: int | None = None
    fixed_shapes: bool = False
    replicas: int = 1

    def dataset(
        self, parts: Sequence[np.ndarray], load: Callable[[tf.Tensor], MakeBatch]
    ) -> tf.data.Dataset:
        """Returns the batches of a corpus, which is read one part at a time.

        Args:
            parts: For each part, `int[rows, sides]` lengths.
            load: From a part's number, to the function that makes its batches.
        """
        check_positive("batch_size", self.batch_size)
        plans = (
            self._shuffled(parts) if self.shuffle else list(map(self._in_order, parts))
        )
        tables = [
            tf.RaggedTensor.from_row_lengths(np.concatenate(each), list(map(len, each)))
            for each in zip(*plans, strict=True)
        ]

        def one_part(key: tf.Tensor, number: tf.Tensor) -> tf.data.Dataset:
            keys, cuts, shapes = (table[number] for table in tables)
            order, make = (
                self._permutation(tf.size(keys), key, 2 * number),
                load(number),
            )
            if self.shuffle:
                places = tf.range(tf.size(keys, tf.int64))
                pools = places // (self.batch_size * _BATCHES_PER_POOL)
                # The sort is stable, and so rows of one length stay shuffled.
                ranks = tf.argsort(tf.gather(keys, order) + pools * 2**16, stable=True)
                order = tf.gather(order, ranks)
            batches = self._permutation(tf.size(cuts) - 1, key, 2 * number + 1)
            return tf.data.Dataset.from_tensor_slices(batches).map(
                lambda batch: make(
                    order[cuts[batch] : cuts[batch + 1]],
                    shapes[batch] if self.fixed_shapes else None,
                )
            )

        def one_pass(key: tf.Tensor) -> tf.data.Dataset:
            numbers = self._permutation(len(parts), key, -1)
            return tf.data.Dataset.from_tensor_slices(numbers).flat_map(
                lambda number: one_part(key, number)
            )

        seed = random.getrandbits(31) if self.seed is None else self.seed
        keys = tf.data.Dataset.random(seed, rerandomize_each_iteration=True).take(1)
        count = tf.data.experimental.assert_cardinality(
            sum(len(each.shapes) for each in plans)
        )
        options = tf.data.Options()
        # With autotuning on, closing an iterator can wait for the tuner's thread to
        # wake, which may take a minute (seen in TensorFlow 2.22).
        options.autotune.enabled = False
        # Each worker makes the same batches, and keeps its share of each.
        policy = tf.data.experimental.AutoShardPolicy.DATA
        options.experimental_distribute.auto_shard_policy = policy
        return keys.flat_map(one_pass).apply(count).prefetch(2).with_options(options)

    def _permutation(self, size: Any, key: tf.Tensor, salt: Any) -> tf.Tensor:
        if not self.shuffle:
            return tf.range(size)
        seed = [key, tf.cast(salt, tf.int64)]
        return tf.argsort(tf.random.stateless_uniform([size], seed, dtype=tf.float64))

    def _shuffled(self, parts: Sequence[np.ndarray]) -> list[_Plan]:
        """Gives each row a group, whose rows alone it shares batches with."""
        lengths = np.concatenate(parts)
        if self.fixed_shapes:
            widths, groups = choose_widths(lengths)
            keys = groups * 2**48
        else:
            longest = lengths.max(axis=1)
            widths, groups = np.unique(
                _rounded(longest, USUAL_LENGTH), return_inverse=True
            )
            widths, keys = widths[:, None], groups * 2**48 + longest
        rows = self._rows(widths.max(axis=1))

        plans = []
        for own in np.split(keys, np.cumsum(list(map(len, parts)))[:-1]):
            ordered = np.sort(own >> 48)
            ranks = np.arange(len(own)) - np.searchsorted(ordered, ordered)
            starts = np.flatnonzero(ranks % rows[ordered] == 0)
            shapes = self._shapes(widths[ordered[starts]])
            plans.append(_Plan(own, np.append(starts, len(own)), shapes))
        return plans

    def _in_order(self, lengths: np.ndarray) -> _Plan:
        longest = lengths.max(axis=1).astype(np.int64)
        if self.fixed_shapes:
            longest = _rounded(longest, _LEAST_FIXED_WIDTH)
        cuts = [0]
        while cuts[-1] < len(longest):
            widths = np.maximum.accumulate(longest[cuts[-1] :][: self.batch_size])
            fits = np.arange(len(widths)) < self._rows(widths)
            cuts.append(cuts[-1] + int(fits.sum()))
        widths = np.maximum.reduceat(longest, cuts[:-1])[:, None]
        shapes = self._shapes(widths.repeat(lengths.shape[1], axis=1))
        return _Plan(longest, np.array(cuts), shapes)

    def _rows(self, widths: np.ndarray) -> np.ndarray:
        fitting = self.batch_size * USUAL_LENGTH // np.maximum(widths, 1).astype(int)
        return np.clip(fitting, 1, self.batch_size)

    def _shapes(self, widths: np.ndarray) -> np.ndarray:
        rows = -(-self._rows(widths.max(axis=1)) // self.replicas) * self.replicas
        return np.column_stack([rows, widths]).astype(np.int32)


def _rounded(lengths: np.ndarray, least: int) -> np.ndarray:
    """Rounds up to a power of two."""
    return 2 ** np.ceil(np.log2(np.maximum(lengths, least), dtype=float)).astype(int)
