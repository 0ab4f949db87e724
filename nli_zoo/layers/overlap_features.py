"""Two sentences' words and tags in, measures of their overlap out."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

_LONGEST_NGRAM = 4


@keras.saving.register_keras_serializable(package="nli_zoo")
class OverlapFeatures(keras.layers.Layer):
    """The unlexicalized features of Bowman et al. (2015).

    In order, they are: the hypothesis's BLEU against the premise, up to 1-, 2-, 3- and
    4-grams; the premise's length less the hypothesis's; and the count, and then the
    share, of the hypothesis's words that the premise has too, first for all words and
    then for each group of tags. Lengths and counts are in tens of words, to be near
    the others' size.

    Args:
        tag_groups: Lists of tag ids, such as those of nouns and those of verbs.

    Call arguments:
        inputs: `[premise, premise_tags, hypothesis, hypothesis_tags]`, each
            `int[batch, words]`. Word id 0 is padding, and comes last.

    Returns:
        `float[batch, 7 + 2 * len(tag_groups)]`.

    Example:
        >>> words, tags = ops.array([[5, 6]]), ops.array([[1, 1]])
        >>> OverlapFeatures([])([words, tags, words, tags]).numpy()[0, :4].tolist()
        [1.0, 1.0, 0.0, 0.0]
    """

    def __init__(self, tag_groups: Sequence[Sequence[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tag_groups = tuple(map(tuple, tag_groups))

    def call(self, inputs: Sequence[Any]) -> Any:
        premise, premise_tags, hypothesis, hypothesis_tags = inputs
        shared = _same(hypothesis, premise)
        lengths = [_count(words != 0) for words in (premise, hypothesis)]
        features = _bleu(shared, _same(hypothesis, hypothesis), *lengths)
        features.append((lengths[0] - lengths[1]) / 10)
        groups = [(premise != 0, hypothesis != 0)] + [
            (among(premise_tags, tags), among(hypothesis_tags, tags))
            for tags in self.tag_groups
        ]
        for in_premise, in_hypothesis in groups:
            found = ops.any(shared & in_premise[:, None, :], axis=2) & in_hypothesis
            total = _count(in_hypothesis & (hypothesis != 0))
            features += [_count(found) / 10, ops.divide_no_nan(_count(found), total)]
        return ops.cast(ops.stack(features, axis=1), self.compute_dtype)

    def compute_output_shape(self, input_shape: Sequence[Any]) -> tuple[Any, int]:
        return input_shape[0][0], _LONGEST_NGRAM + 3 + 2 * len(self.tag_groups)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "tag_groups": list(map(list, self.tag_groups))}


def _same(rows: Any, columns: Any) -> Any:
    return (rows[:, :, None] == columns[:, None, :]) & (rows[:, :, None] != 0)


def among(ids: Any, chosen: Sequence[int]) -> Any:
    """Tells which ids are among the chosen ones."""
    return ops.any(ids[..., None] == ops.array(chosen, ids.dtype), axis=-1)


def _count(flags: Any) -> Any:
    return ops.sum(ops.cast(flags, "float32"), axis=-1)


def _bleu(shared: Any, repeated: Any, premise_length: Any, length: Any) -> list[Any]:
    """Returns BLEU up to each order, from which words match across and within."""
    brevity = ops.exp(ops.minimum(1 - ops.divide_no_nan(premise_length, length), 0))
    scores, product = [], 1.0
    for order in range(1, _LONGEST_NGRAM + 1):
        # An n-gram that comes k times counts no more often than the premise has it.
        times = _count(repeated)
        credit = ops.divide_no_nan(ops.minimum(_count(shared), times), times)
        ngrams = ops.maximum(length - order + 1, 1)
        product *= ops.sum(credit, axis=1) / ngrams
        scores.append(brevity * product ** (1 / order))
        shared, repeated = (
            each & ops.pad(each[:, 1:, 1:], [[0, 0], [0, 1], [0, 1]])
            for each in (shared, repeated)
        )
    return scores
