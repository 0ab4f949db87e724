"""Tree convolution with word-to-word alignment: the future work of Mou et al."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nli_zoo.arguments import check_positive
from nli_zoo.layers import (
    AddAndScale,
    HeuristicMatch,
    RaggedDense,
    RaggedDropout,
    SpreadWords,
    TreeAlignment,
    TreeConv,
    Unpad,
    WordLinks,
)
from nli_zoo.models.parts import Graph, Setup, Widths, keep_alignment, pool_sides
from nli_zoo.text import wordnet

TUNED = {
    "epochs": 10,
    "batch_size": 128,
    "learning_rate": 2.5e-3,
    "embedding_factor": 3.0,
    "weight_decay": 0.1,
    "hindsight": 0.5,
}

_SCALE = 0.5  # At which dot products start out neither flat nor saturated.
_LINKED_WORDS = 30_000
_AGREEMENT_UNITS = 32


def wire(
    setup: Setup,
    *,
    units: int = 128,
    rounds: int = 2,
    use_trees: bool = True,
    use_wordnet: bool = True,
    classifier_units: Widths = 300,
    dropout: float = 0.1,
    word_dropout: float = 0.2,
    forget_rate: float = 0.04,
) -> Graph:
    """Tree convolution; then rounds of aligning, comparing and convolving; pooling.

    Args:
        setup: The word vectors, and the numbers of relations and labels.
        units: The width of every word's vector.
        rounds: How many times to align.
        use_trees: If false, no layer sees a child, a head or a relation: a control.
        use_wordnet: Whether alignment is told how WordNet links each two words.
        classifier_units: The width of each layer between pooling and the softmax.
        dropout: The rate after each comparison, and around the classifier's layers.
        word_dropout: The rate on word vectors.
        forget_rate: The share of words that pass for unknown ones in training.
    """
    convolution = partial(
        TreeConv,
        units,
        setup.num_relations,
        child_weights="gate" if use_trees else "none",
        child_scale=0.3,
        use_head=use_trees,
    )
    sentence, tree = setup.read_words(word_dropout, forget_rate)
    alone = SpreadWords()([tree[0], RaggedDense(units)(tree[-1])])
    in_context = AddAndScale(_SCALE)([alone, convolution()(tree)])
    inputs, words = setup.encode_pair(sentence, in_context)

    fields = list(inputs.values())
    trees = [Unpad()(fields[:3]), Unpad()(fields[3:])]
    links = [_links(setup.words)([tree[0] for tree in trees])] if use_wordnet else []
    for remaining in reversed(range(check_positive("rounds", rounds))):
        outputs = TreeAlignment(use_trees)([*words, *trees, *links])
        aligned = outputs[:2] if remaining else keep_alignment(outputs)
        step = _round(units, dropout, convolution())
        words = list(map(step, words, aligned, outputs[4:], trees, strict=True))
    match = HeuristicMatch(["concatenation", "product", "absolute_difference"])
    features = match([pool_sides([side], "mean", "max") for side in words])
    return inputs, setup.classify(features, classifier_units, "relu", dropout)


def _links(words: Sequence[str]) -> WordLinks:
    first, second, bits = wordnet.links(words[:_LINKED_WORDS])
    return WordLinks.from_links(first + 1, second + 1, bits, wordnet.REVERSES)


def _round(units: int, dropout: float, convolve: TreeConv) -> Callable[..., Any]:
    """Returns what both sides do once they are aligned."""
    match, compare = (
        HeuristicMatch(["difference", "product"]),
        RaggedDense(units, "relu"),
    )
    drop, add = RaggedDropout(dropout), AddAndScale(_SCALE)

    def step(words: Any, aligned: Any, agreement: Any, tree: list[Any]) -> Any:
        # Each side has its own: a broader word is entailed, and a narrower one is not.
        agreement = RaggedDense(_AGREEMENT_UNITS)(agreement)
        compared = compare([words, match([words, aligned]), agreement])
        words = add([words, drop(compared)])
        # This is how "no" comes to know that its noun was matched.
        return add([words, convolve([words, *tree[1:]])])

    return step
