"""Makes new, unlabelled pairs out of the sentences of training pairs."""

import collections
import random
import re
from collections.abc import Callable, Iterable, Iterator

import more_itertools

from nli_zoo.backend import tf
from nli_zoo.data import Pairs
from nli_zoo.distillation import edits
from nli_zoo.distillation.neighbours import neighbours
from nli_zoo.text import BuiltinParser, Trees
from nli_zoo.text.preprocessor import parse_texts
from nli_zoo.text.sentences import concatenate
from nli_zoo.text.tokenizer import TEXTS_PER_SLICE, tokenize

# How often each way of making a pair is tried.
SHARES = {
    "near_premise": 0.33,
    "near_hypothesis": 0.27,
    "substituted": 0.22,
    "shortened": 0.05,
    "negated": 0.03,
    "swapped": 0.07,
    "reversed": 0.03,
}
_NEIGHBOURS = 8
_TRIES_PER_PAIR = 4
_NOT_A_WORD = re.compile(r"\W+")

type Pair = tuple[str, str]


def grow(pairs: Pairs, count: int, *, avoid: Iterable[str], seed: int = 0) -> Pairs:
    """Returns up to `count` new pairs, with how each was made in a `method` column.

    Args:
        pairs: The training pairs.
        count: How many to make. A small corpus may not have that many in it.
        avoid: The validation and test sentences. No new pair has one of them, in any
            letter case, spacing or punctuation.
        seed: Fixes the result.
    """
    chance = random.Random(seed)
    grower = _Grower(pairs, chance, seed)
    banned = set(map(_key, avoid))
    seen = {(_key(first), _key(second)) for first, second in grower.pairs}
    made: list[tuple[str, str, str]] = []
    tries = count * _TRIES_PER_PAIR
    for method in chance.choices(list(SHARES), list(SHARES.values()), k=tries):
        premise, hypothesis = getattr(grower, method)(*chance.choice(grower.pairs))
        if premise and hypothesis:
            keys = _key(premise), _key(hypothesis)
            if keys not in seen and all(keys) and banned.isdisjoint(keys):
                seen.add(keys)
                made.append((premise, hypothesis, method))
        if len(made) >= count:
            break
    premises, hypotheses, methods = ([row[i] for row in made[:count]] for i in range(3))
    return Pairs(
        premises, hypotheses, columns={"method": methods}, source="grown pairs"
    )


def _key(text: str) -> str:
    return _NOT_A_WORD.sub("", text.casefold())


class _Grower:
    """Has a method for each of `SHARES`, from a pair to a new one. `None` is a miss."""

    def __init__(self, pairs: Pairs, chance: random.Random, seed: int) -> None:
        self.pairs = list(zip(pairs.premises, pairs.hypotheses, strict=True))
        self._chance = chance
        self._hypotheses = collections.defaultdict(list)
        for premise, hypothesis in self.pairs:
            self._hypotheses[premise].append(hypothesis)

        texts = list(dict.fromkeys(pairs.texts))
        parsed = parse_texts(BuiltinParser.open(), texts, "Text {}".format, cache=False)
        trees = Trees(*concatenate(parsed))
        self._sentences = dict(zip(texts, _as_lists(trees), strict=True))
        self._substitute = edits.Substitutes(self._sentences.values())
        self._near_premises, self._near_hypotheses = (
            _near(side, seed) for side in (pairs.premises, pairs.hypotheses)
        )

    def near_premise(self, premise: str, hypothesis: str) -> tuple[str | None, ...]:
        return self._chance.choice(self._near_premises[premise] or [None]), hypothesis

    def near_hypothesis(self, premise: str, hypothesis: str) -> tuple[str | None, ...]:
        return premise, self._chance.choice(self._near_hypotheses[hypothesis] or [None])

    def reversed(self, premise: str, hypothesis: str) -> tuple[str | None, ...]:
        return hypothesis, self._chance.choice([premise, *self._hypotheses[premise]])

    def substituted(self, *pair: str) -> tuple[str | None, ...]:
        return self._edit(self._substitute, pair, of_premise=0.2)

    def shortened(self, *pair: str) -> tuple[str | None, ...]:
        return self._edit(edits.shorten, pair, of_premise=0.5)

    def negated(self, *pair: str) -> tuple[str | None, ...]:
        return self._edit(edits.negate, pair, of_premise=0.2)

    def swapped(self, premise: str, hypothesis: str) -> tuple[str | None, ...]:
        # Against itself, a sentence differs in nothing but its roles.
        pair = self._chance.choice([(premise, hypothesis), (hypothesis, hypothesis)])
        return self._edit(edits.swap_arguments, pair, of_premise=0.0)

    def _edit(
        self, edit: Callable[..., str | None], pair: tuple[str, ...], of_premise: float
    ) -> tuple[str | None, ...]:
        if self._chance.random() < of_premise:
            return edit(self._sentences[pair[0]], self._chance), pair[1]
        return pair[0], edit(self._sentences[pair[1]], self._chance)


def _near(texts: Iterable[str], seed: int) -> dict[str, list[str | None]]:
    """Returns, for each text, the others that are most like it."""
    distinct = list(dict.fromkeys(texts))
    words = tf.concat(
        list(map(tokenize, more_itertools.chunked(distinct, TEXTS_PER_SLICE))), axis=0
    )
    return {
        text: [distinct[row] for row in rows]
        for text, rows in zip(
            distinct, neighbours(words, _NEIGHBOURS, seed), strict=True
        )
    }


def _as_lists(trees: Trees) -> Iterator[edits.Sentence]:
    words, relations = (
        [each.decode() for each in field.values.numpy()]
        for field in (trees.tokens, trees.relations)
    )
    heads, splits = trees.heads.values.numpy().tolist(), trees.heads.row_splits.numpy()
    for row in map(slice, splits[:-1].tolist(), splits[1:].tolist(), strict=True):
        yield edits.Sentence(words[row], heads[row], relations[row])
