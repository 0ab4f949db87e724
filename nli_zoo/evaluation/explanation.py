"""Shows why a model gave a pair its label."""

import dataclasses
import html
import re
from typing import Any

import numpy as np
from markupsafe import Markup

from nli_zoo.backend import tf
from nli_zoo.data import EncodedPairs, Pairs
from nli_zoo.data.pairs import SIDES
from nli_zoo.evaluation.html import render
from nli_zoo.models.attention import Attention, has_attention
from nli_zoo.models.classifier import PairClassifier, Prediction
from nli_zoo.models.saving import ModelOrPath, as_model
from nli_zoo.text import BuiltinParser, Trees
from nli_zoo.text.parsers import Parser
from nli_zoo.text.preprocessor import parse_texts
from nli_zoo.text.sentences import Sentences

MOST_WORDS = 200
# Ids past any vocabulary, whose made-up vectors are unlike each other.
_STAND_INS = np.random.default_rng(0).integers(2**29, 2**30, 8)
_WORD = re.compile(r'<tspan class="displacy-word"[^>]* x="([\d.]+)"')


@dataclasses.dataclass(frozen=True)
class Sentence:
    """One side of an explained pair.

    Attributes:
        words: The words, as the model read them.
        importance: For each word, how far the log-odds of the predicted label fall when
            a meaningless word takes its place. Below zero, it spoke against the label.
        heads: Each word's head, with -1 for a root.
        relations: Each word's relation to its head.
    """

    words: list[str]
    importance: list[float]
    heads: list[int]
    relations: list[str]


@dataclasses.dataclass(frozen=True)
class Explanation:
    """A prediction, and what it rested on. It displays in a notebook."""

    model_name: str
    prediction: Prediction
    premise: Sentence
    hypothesis: Sentence
    attention: Attention | None

    def to_html(self) -> str:
        """Returns a self-contained page."""
        sides = self.premise, self.hypothesis
        most = max(1e-6, *(abs(each) for side in sides for each in side.importance))
        trees = {name: _draw(getattr(self, name), most) for name in SIDES}
        return render("explanation.html", it=self, trees=trees)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles from the notebook's.
        page = html.escape(self.to_html())
        return f'<iframe srcdoc="{page}" sandbox width="100%" height="900"></iframe>'


def explain(model: ModelOrPath, premise: str, hypothesis: str) -> Explanation:
    """Classifies one pair, and measures how much each of its words counted.

    Args:
        model: A model, or the path of a saved one.
        premise: A text of at most 200 tokens.
        hypothesis: Likewise.
    """
    model, pair = as_model(model), Pairs([premise], [hypothesis])

    def parse(parser: Parser | None) -> Any:
        return next(parse_texts(parser, pair.texts, pair.locate_text, cache=False))

    shown = parse(None)
    for side, count in zip(SIDES, shown.tokens.row_lengths().numpy(), strict=True):
        if count > MOST_WORDS:
            raise ValueError(
                f"The {side} has {count:,} tokens. An explanation takes {MOST_WORDS}."
            )
    parsed = parse(model.preprocessor.parser)
    if isinstance(parsed, Trees):
        shown = model.preprocessor.as_read(parsed)
    else:  # The model needs no trees, but readers do.
        shown = parse(BuiltinParser.open())

    (prediction,) = model.classify(premise, hypothesis)
    importance = _importance(model, model.preprocessor.to_ids(parsed))
    sides = [_sentence(shown, side, importance[side]) for side in (0, 1)]
    attention = model.attention(premise, hypothesis) if has_attention(model) else None
    return Explanation(model.name, prediction, sides[0], sides[1], attention)


def _importance(model: PairClassifier, ids: Sentences) -> list[np.ndarray]:
    """Scores the pair with each word in turn replaced by each of the stand-ins."""
    first, second = ids.tokens.row_lengths().numpy().tolist()
    sides = np.repeat([0] * first + [1] * second, len(_STAND_INS))
    places = np.repeat([*range(first), *range(second)], len(_STAND_INS))
    edited = type(ids)(*(tf.gather(field, [0, 1, *sides]) for field in ids))
    tokens = edited.tokens.values.numpy().copy()
    tokens[edited.tokens.row_starts().numpy()[2:] + places] = np.resize(
        _STAND_INS, len(sides)
    )
    edited = edited._replace(tokens=edited.tokens.with_values(tf.constant(tokens)))

    rows = np.tile([0, 1], (len(sides) + 1, 1))
    rows[np.arange(len(sides)) + 1, sides] = np.arange(len(sides)) + 2
    scores = model.probabilities(EncodedPairs(edited, rows, None)) + 1e-30
    best = scores[0].argmax()
    odds = np.log(scores[:, best] / np.delete(scores, best, axis=1).sum(axis=1))
    return np.split(
        odds[0] - odds[1:].reshape(-1, len(_STAND_INS)).mean(axis=1), [first]
    )


def _sentence(sentences: Sentences, row: int, importance: np.ndarray) -> Sentence:
    words = [word.decode() for word in sentences.tokens[row].numpy()]
    heads, relations = [-1] * len(words), [""] * len(words)
    if isinstance(sentences, Trees):
        heads = sentences.heads[row].numpy().tolist()
        relations = [name.decode() for name in sentences.relations[row].numpy()]
    return Sentence(words, importance.tolist(), heads, relations)


def _draw(sentence: Sentence, most: float) -> Markup:
    """Returns displaCy's picture of a tree, with a shaded box behind each word."""
    from spacy.displacy.render import DependencyRenderer

    arcs = [
        {
            "start": min(word, head),
            "end": max(word, head),
            "label": html.escape(relation),  # A collapsed relation holds a user's word.
            "dir": "left" if word < head else "right",
        }
        for word, (head, relation) in enumerate(
            zip(sentence.heads, sentence.relations, strict=True)
        )
        if head >= 0
    ]
    words = [
        {"text": word, "tag": f"{round(weight, 1) or 0:+.1f}"}
        for word, weight in zip(sentence.words, sentence.importance, strict=True)
    ]
    step = min(max(78, 9 * max(map(len, sentence.words))), 200)
    options = {
        "distance": step,
        "bg": "transparent",
        "word_spacing": 32,
    }
    renderer = DependencyRenderer(options | {"offset_x": step // 2, "arrow_spacing": 8})
    svg = renderer.render([{"words": words, "arcs": arcs}], page=False)

    top = renderer.offset_y + renderer.word_spacing - 18
    boxes = "".join(
        f'<rect class="{"for" if weight > 0 else "against"}" rx="5" y="{top}" '
        f'height="27" x="{float(x) - step / 2 + 3}" width="{step - 6}" '
        f'opacity="{0.75 * abs(weight) / most:.2f}"/>'
        for x, weight in zip(_WORD.findall(svg), sentence.importance, strict=True)
    )
    return Markup(svg.replace(">", f">{boxes}", 1))
