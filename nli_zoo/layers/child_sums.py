"""`TreeConv`'s two kernels, which add to each word what its children send."""

from typing import NamedTuple

from keras import ops

from nli_zoo.backend import tf
from nli_zoo.layers.base import Tensor
from nli_zoo.layers.routing import gather_rows, stable_order, sum_rows, take

_BLOCK = 64


class Forest(NamedTuple):
    """A batch's flat words.

    Attributes:
        table: `float[any, in]`: word vectors.
        rows: Each word's row of `table`, or `None` if the table has a row for each.
        parents: Each word's parent, as a flat index. It is -1 for a root or a blank.
        relations: Each word's relation to its parent.
    """

    table: Tensor
    rows: Tensor | None
    parents: Tensor
    relations: Tensor

    def for_words(self, projected: Tensor) -> Tensor:
        """Turns a row for each row of `table` into a row for each word."""
        return projected if self.rows is None else gather_rows(projected, self.rows)

    def rows_of(self, words: Tensor) -> Tensor:
        """Returns the rows of `table` for some flat indices."""
        return words if self.rows is None else take(self.rows, words)


def ragged_sums(
    forest: Forest, own: Tensor, kernels: Tensor, gates: Tensor | None, scale: float
) -> Tensor:
    """Works once on each distinct (relation, row). Its shapes depend on the data.

    Args:
        forest: The words.
        own: What each row of `forest.table` gives to its own words.
        kernels: A matrix for each relation, or one for all.
        gates: With one matrix, a vector for each relation.
        scale: Multiplies what children send.
    """
    count, size = tf.size(forest.parents), tf.shape(forest.table)[0]
    children = tf.cast(tf.where(forest.parents >= 0)[:, 0], tf.int32)
    parents = take(forest.parents, children)
    factors = tf.fill(tf.shape(children), float(scale))
    if gates is not None and forest.rows is None:  # Nothing repeats.
        sent = _gated(forest, kernels, gates)
        return own + sum_rows(sent, children, parents, count, factors)

    sources = tf.cast(forest.rows_of(tf.range(count)), tf.int32)
    stride = tf.cast(size, tf.int64)
    keys = tf.cast(forest.relations, tf.int64) * stride + tf.cast(sources, tf.int64)
    keys, index = tf.unique(take(keys, children))
    relations, rows = tf.cast(keys // stride, tf.int32), keys % stride
    if gates is not None:
        distinct = forest._replace(rows=rows, relations=relations)
        messages = [_gated(distinct, kernels, gates)]
    else:
        kinds = kernels.shape[0]
        order = stable_order(relations, kinds)
        sizes = tf.math.unsorted_segment_sum(tf.ones_like(relations), relations, kinds)
        grouped = gather_rows(forest.table, take(rows, order))
        groups = tf.split(grouped, sizes, num=kinds)
        operands = zip(groups, tf.unstack(kernels), strict=True)
        messages = [tf.matmul(*each) for each in operands]
        index = take(tf.math.invert_permutation(order), index)

    # A word's own term is one more message, so that all the words take a single pass.
    sources = tf.concat([sources, size + index], 0)
    targets = tf.concat([tf.range(count), parents], 0)
    factors = tf.concat([tf.ones([count]), factors], 0)
    return sum_rows(tf.concat([own, *messages], 0), sources, targets, count, factors)


def fixed_sums(
    forest: Forest, own: Tensor, kernels: Tensor, gates: Tensor | None, scale: float
) -> Tensor:
    """The same sums, on any backend, in shapes that the data does not change."""
    count, parents = ops.shape(forest.parents)[0], forest.parents
    if gates is not None:
        messages = _gated(forest, kernels, gates)
    else:
        words, relations, is_used = _pack(forest, kernels.shape[0])
        blocks = take(forest.table, forest.rows_of(words))
        messages = ops.matmul(blocks, take(kernels, relations))
        messages = ops.reshape(messages, (-1, kernels.shape[-1]))
        parents = ops.reshape(ops.where(is_used, take(parents, words), -1), (-1,))
    # The sum drops what goes to -1.
    return forest.for_words(own) + scale * ops.segment_sum(messages, parents, count)


def _gated(forest: Forest, kernel: Tensor, gates: Tensor) -> Tensor:
    messages = forest.for_words(ops.matmul(forest.table, kernel))
    return messages * gather_rows(gates, forest.relations)


def _pack(forest: Forest, num_relations: int) -> tuple[Tensor, Tensor, Tensor]:
    """Sorts words into blocks of one relation each, which one batched matmul takes.

    A relation wastes less than one block, rather than a pass over all the words.

    Returns:
        `[blocks, _BLOCK]` flat words; each block's relation; and which slots are used.
    """
    count = ops.shape(forest.relations)[0]
    ones = ops.ones_like(forest.relations)
    sizes = ops.segment_sum(ones, forest.relations, num_relations)
    needed = (sizes + _BLOCK - 1) // _BLOCK
    word_ends, block_ends = ops.cumsum(sizes), ops.cumsum(needed)

    spare = (min if isinstance(count, int) else ops.minimum)(num_relations, count)
    blocks = ops.arange(count // _BLOCK + spare, dtype="int32")
    relations = ops.sum(ops.cast(blocks[:, None] >= block_ends[:-1], "int32"), axis=1)
    firsts = take(word_ends - sizes - (block_ends - needed) * _BLOCK, relations)
    ranks = (firsts + blocks * _BLOCK)[:, None] + ops.arange(_BLOCK, dtype="int32")
    words = take(ops.argsort(forest.relations), ops.minimum(ranks, count - 1))
    return words, relations, ranks < take(word_ends, relations)[:, None]
