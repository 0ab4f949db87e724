"""Finds the texts that no model can read."""

import re
from collections.abc import Callable, Sequence

from nli_zoo.text.tokenizer import spaced_words
from nli_zoo.text.trees import MAX_WORDS

EMPTY = "is empty."
# Tokenizing more than this, only to refuse it, would keep the user waiting.
_SLICE = 50_000
_LETTER = re.compile(r"\w")


def text_faults(texts: Sequence[str]) -> dict[int, str]:
    """Says, by index, what is wrong with each text that is empty or too long."""
    faults = {}
    for index, text in enumerate(texts):
        # Nearly all texts are cleared without being tokenized.
        if len(text) > MAX_WORDS or not _LETTER.search(text):
            count, is_exact = _count_words(text)
            if not count:
                faults[index] = EMPTY
            elif count > MAX_WORDS:
                amount = f"{count:,}" if is_exact else f"more than {MAX_WORDS:,}"
                faults[index] = f"has {amount} tokens. The limit is {MAX_WORDS:,}."
    return faults


def check_readable(texts: Sequence[str], locate: Callable[[int], str]) -> None:
    """Raises a `ValueError` for the first fault. `locate` says where a text is."""
    for index, fault in text_faults(texts).items():
        raise ValueError(f"{locate(index)} {fault}")


def _count_words(text: str) -> tuple[int, bool]:
    """Counts ever longer beginnings of a text, until one is over the limit."""
    length = _SLICE
    while True:
        (words,) = spaced_words([text[:length]])
        count = words.count(" ") + bool(words)
        # Cutting a word short can add a token or two.
        if length >= len(text) or count > 2 * MAX_WORDS:
            return count, length >= len(text)
        length *= 4
