"""How words are linked in WordNet 3.0, from the package's digest of it."""

import collections
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

FILE = Path(__file__).with_name("wordnet.npz")
# What the second word of a link is to the first. Each is one bit, from the lowest.
KINDS = ("form", "synonym", "broader", "narrower", "opposite", "sibling", "derived")
REVERSES = (0, 1, 3, 2, 4, 5, 6)

_ENDINGS = {
    "noun": "s: ses:s xes:x ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}
_RULES = {
    part: [rule.split(":") for rule in rules.split()]
    for part, rules in _ENDINGS.items()
}
_SHORTEST_INFLECTED = 4
# WordNet takes "a" for a vitamin, "in" for an inch and "who" for an organization.
_GRAMMAR = (
    "a an and are as at be been being by do does for had has have he her his i in is "
    "it its of on or the there to was were while who with"
)
_SKIPPED = frozenset(_GRAMMAR.split())


def links(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns each pair of places in `words` that is linked, and the bits of `KINDS`.

    Forms of one word have no other link, and nor have synonyms.

    Example:
        >>> [each.tolist() for each in links(["dogs", "sky", "animal"])]
        [[0, 2], [2, 0], [4, 8]]
    """
    import scipy.sparse

    def matrix(edges: Any, rows: int) -> Any:
        places = np.reshape(np.asarray(edges, int), (-1, 2)).T
        ones = np.ones(places.shape[1], bool)
        return scipy.sparse.csr_array((ones, tuple(places)), (rows, size))

    with np.load(FILE) as arrays:
        edges = {
            name: arrays[name] for name in ("senses", "parents", "opposites", "kin")
        }
    size = max(int(each.max()) for each in edges.values()) + 1
    meanings, parents, opposites, kin = (matrix(each, size) for each in edges.values())
    found = [(row, *each) for row, word in enumerate(words) for each in _lemmas(word)]
    lemmas = matrix([(row, lemma) for row, lemma, _ in found], len(words))
    senses = matrix([(row, entry) for row, _, entry in found], len(words)) @ meanings

    above = nearest = senses @ parents
    while (wider := above + above @ parents).nnz > above.nnz:
        above = wider
    forms, synonyms, broader = lemmas @ lemmas.T, senses @ senses.T, above @ senses.T
    others = (
        broader,
        broader.T,
        senses @ (opposites + opposites.T) @ senses.T,
        nearest @ nearest.T,
        senses @ (kin + kin.T) @ senses.T,
    )
    kinds = forms, synonyms > forms, *(each > forms + synonyms for each in others)
    bits = sum(each.astype(np.int32) * 2**bit for bit, each in enumerate(kinds))
    first, second, values = scipy.sparse.find(bits)
    return first[first != second], second[first != second], values[first != second]


def _lemmas(word: str) -> Iterator[tuple[int, int]]:
    """Yields each lemma that `word` may be a form of, and its entry in that use."""
    if word in _SKIPPED:
        return
    entries, irregular = _index()
    for part, rules in _RULES.items():
        stems = [word, *irregular.get((word, part), ())]
        if len(word) >= _SHORTEST_INFLECTED:
            stems += [
                word[: -len(old)] + new for old, new in rules if word.endswith(old)
            ]
        yield from filter(None, (entries.get(f"{stem} {part}") for stem in stems))


@functools.cache
def _index() -> tuple[dict[str, tuple[int, int]], dict[tuple[str, str], list[str]]]:
    with np.load(FILE) as arrays:
        names, exceptions = (
            arrays[name].item().decode().splitlines()
            for name in ("entries", "irregular")
        )
    firsts: dict[str, int] = {}
    entries = {
        name: (firsts.setdefault(name.partition(" ")[0], entry), entry)
        for entry, name in enumerate(names)
    }
    irregular: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
    for form, part, *stems in map(str.split, exceptions):
        irregular[form, part] += stems
    return entries, irregular
