"""Small changes to a parsed sentence that may well change a pair's label."""

import collections
import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_NEGATIONS = ("not", "n't", "never")
_BE = ("is", "are", "was", "were")
_OPTIONAL = ("prep", "amod", "advcl", "advmod", "relcl", "acl", "compound", "nummod")
_FIXED = ("det", "punct", "aux", "auxpass", "case", "cc", "expl")
_CLINGING = (
    ".",
    ",",
    "!",
    "?",
    ";",
    ":",
    "%",
    ")",
    "n't",
    "'s",
    "'re",
    "'ve",
    "'ll",
    "'m",
    "'d",
)


class Sentence(NamedTuple):
    """A parsed sentence, as plain lists."""

    words: list[str]
    heads: list[int]
    relations: list[str]

    def having(self, *relations: str) -> list[int]:
        """Returns the places of the words with any of these relations."""
        return [place for place, own in enumerate(self.relations) if own in relations]

    def span(self, top: int) -> slice:
        """Returns the stretch of words that `top` and its descendants cover."""
        places = [top]
        for place in places:
            places += [child for child, head in enumerate(self.heads) if head == place]
        return slice(min(places), max(places) + 1)


def as_text(words: Iterable[str]) -> str:
    """Joins words as a person would write them."""
    text = "".join(word if word in _CLINGING else f" {word}" for word in words).strip()
    return text[:1].upper() + text[1:].replace(" - ", "-")


def negate(sentence: Sentence, chance: random.Random) -> str | None:
    """Removes a negation, or adds one to the subject or after the first auxiliary."""
    words = sentence.words
    for place, word in enumerate(words):
        if word in _NEGATIONS and words[place - 1] not in ("ca", "wo", "ai"):
            return as_text(words[:place] + words[place + 1 :])
    if words[0].lower() in ("a", "an", "the", "some") and chance.random() < 0.25:
        return as_text(["no", *words[1:]])
    for place, word in enumerate(words, start=1):
        if word in _BE or (sentence.relations[place - 1] == "aux" and word != "to"):
            return as_text([*words[:place], "not", *words[place:]])
    return None


def swap_arguments(sentence: Sentence, chance: random.Random) -> str | None:
    """Exchanges the subject and one of the objects after it."""
    if not (subjects := sentence.having("nsubj", "nsubjpass")):
        return None
    first = sentence.span(subjects[0])
    objects = map(sentence.span, sentence.having("dobj", "pobj"))
    if not (later := [each for each in objects if each.start > first.stop]):
        return None
    words, second = list(sentence.words), chance.choice(later)
    if words[0] != "I":
        words[0] = words[0].lower()
    words[second], words[first] = words[first], words[second]
    return as_text(words)


def shorten(sentence: Sentence, chance: random.Random) -> str | None:
    """Drops one modifier."""
    if not (modifiers := sentence.having(*_OPTIONAL)):
        return None
    words = list(sentence.words)
    del words[sentence.span(chance.choice(modifiers))]
    return as_text(words) if len(words) > 2 else None


class Substitutes:
    """Replaces a word by another that the corpus has in such a place."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._seen: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
        for sentence in sentences:
            for place, slot in _slots(sentence):
                self._seen[slot].append(sentence.words[place])

    def __call__(self, sentence: Sentence, chance: random.Random) -> str | None:
        """Returns the sentence with one word changed, if any has a substitute."""
        slots = list(_slots(sentence))
        chance.shuffle(slots)
        for place, slot in slots:
            words = list(sentence.words)
            words[place] = chance.choice(self._seen.get(slot) or [words[place]])
            if words[place].lower() != sentence.words[place].lower():
                return as_text(words)
        return None


def _slots(sentence: Sentence) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Describes the place of each content word by its relation and its neighbours."""
    words = ["", *map(str.lower, sentence.words), ""]
    for place, relation in enumerate(sentence.relations):
        if relation not in _FIXED:
            yield place, (relation, words[place], words[place + 2])
