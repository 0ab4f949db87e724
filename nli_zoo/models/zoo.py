"""The table of architectures."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from nli_zoo.models import (
    baselines,
    conditional,
    decomposable_attention,
    esim,
    features,
    inner_attention,
    tbcnn_align,
    tbcnn_pair,
)
from nli_zoo.models.parts import Graph


class Architecture(NamedTuple):
    """A row of the zoo.

    Attributes:
        wire: Makes the graph from a `Setup`. Its keyword-only arguments are the model's
            options, and their defaults are the paper's architecture.
        tuned: The best `Settings` known for SNLI, as a dict.
        component: What it needs of a parser: `"parser"`, `"tagger"` or nothing.
        paper: The paper's own `Settings`, as a dict, where we have them.
    """

    wire: Callable[..., Graph]
    tuned: dict[str, Any]
    component: str | None = None
    paper: dict[str, Any] | None = None


ARCHITECTURES = {
    "unlexicalized_features": Architecture(
        features.unlexicalized, features.UNLEXICALIZED_TUNED, "tagger"
    ),
    "lexicalized_features": Architecture(
        features.lexicalized, features.LEXICALIZED_TUNED, "tagger"
    ),
    "bow": Architecture(partial(baselines.wire, None), baselines.TUNED),
    "rnn": Architecture(partial(baselines.wire, "rnn"), baselines.TUNED),
    "lstm": Architecture(partial(baselines.wire, "lstm"), baselines.TUNED),
    "tbcnn_pair": Architecture(
        tbcnn_pair.wire, tbcnn_pair.TUNED, "parser", tbcnn_pair.PAPER
    ),
    "conditional_lstm": Architecture(conditional.conditional_lstm, conditional.TUNED),
    "attention_lstm": Architecture(conditional.attention_lstm, conditional.TUNED),
    "word_by_word_attention": Architecture(
        conditional.word_by_word_attention, conditional.WORD_BY_WORD_TUNED
    ),
    "inner_attention": Architecture(inner_attention.wire, inner_attention.TUNED),
    "decomposable_attention": Architecture(
        decomposable_attention.wire, decomposable_attention.TUNED
    ),
    "esim": Architecture(esim.wire, esim.TUNED),
    "tbcnn_align": Architecture(tbcnn_align.wire, tbcnn_align.TUNED, "parser"),
}


def list_models() -> list[str]:
    """Returns the names that `build` takes."""
    return list(ARCHITECTURES)
