"""The one tokenizer, in core TensorFlow ops so that it also runs in a SavedModel."""

import functools
from collections.abc import Callable, Sequence

from nli_zoo.backend import tf, traced

# String tensors are bulky, so a corpus goes through in slices.
TEXTS_PER_SLICE = 20_000

_SPACE = r"[\p{Z}\p{Cc}\x{200B}\x{FEFF}]"
_INVISIBLE = r"[\x{AD}\x{200E}\x{200F}\x{2060}]"  # Soft hyphens and the like.
_QUOTES = (("[\u2018\u2019\u02bc]", "'"), ("[\u201c\u201d]", '"'))
_DASH = "\u2013\u2014"
_CLITIC = "(?i:s|re|m|ll|ve|d)"
_UNIT = "k?m|[cm]m|[km]?g|ft|in|yd|lb|oz|mph|[KMGT]B?|[ap]m|[%+$£€]"
_ABBREVIATION = (
    r"[A-Za-z]|(?:\p{Lu}\.)+\p{Lu}|[ap]\.m|e\.g|i\.e|Ph\.D|vs|Mrs?|Ms|Dr|Prof|Jr|St|Mt"
    "|Gen|Gov|Sen|Rep|Rev|Inc|Corp|[Cc]o|Ltd|Bros|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
)
_AUXILIARY = "ai|are|ca|could|did|do|does|had|has|have|is|should|was|were|wo|would"

# Each rule rewrites one space-padded chunk. RE2 has no look-around, so a rule whose
# matches can overlap ("a-b-c") runs twice, and exceptions are rejoined afterwards.
_RULES = (
    (r'\.{2,}|[…"()\[\]{}!?;«»¿¡]', r" \0 "),
    (r"\p{So}[\x{FE0F}\x{1F3FB}-\x{1F3FF}]*", r" \0 "),
    *[(rf"([\pL\pN])(-{{1,3}}|[{_DASH}~:/<>=])(\pL)", r"\1 \2 \3")] * 2,
    *[(r"(\pN)([-+*^])(\pN)", r"\1 \2 \3")] * 2,
    *[(r"(\pL),(\pL)", r"\1 , \2")] * 2,
    (r"(\p{Ll})\.(\p{Lu})", r"\1 . \2"),
    *[(rf" ([',:#*&_`<>%=\p{{Sc}}{_DASH}])([^ ])", r" \1 \2")] * 2,
    *[(rf"([^ ])([',:#*&_`<>{_DASH}]) ", r"\1 \2 "), (r"([^ .])\. ", r"\1 . ")] * 2,
    (rf" ({_ABBREVIATION}) \. ", r" \1. "),
    (rf"(\pN)({_UNIT}) ", r"\1 \2 "),
    (rf"^ ' ({_CLITIC}) ", r" '\1 "),
    *[(rf"([^ ])((?i:n't)|'{_CLITIC}) ", r"\1 \2 ")] * 2,
    (rf"(?i) ({_AUXILIARY})(nt) ", r" \1 \2 "),
    (r"(?i) (he|she|that|there|what|who)(s) ", r" \1 \2 "),
    (r"(?i) (they|you)(re|ve|ll) ", r" \1 \2 "),
    (r"(?i) (can)(not) | (gon)(na) | (got)(ta) ", r" \1\3\5 \2\4\6 "),
    (" and / or ", " and/or "),
)


def tokenize(texts: tf.Tensor) -> tf.RaggedTensor:
    """Splits English texts into words, much as spaCy does.

    Any white space separates words and none becomes one. Case is kept, because the
    parser needs it. Curly quotes are straightened.

    Args:
        texts: `string[batch]`, UTF-8.

    Returns:
        `string[batch, (words)]`.

    Example:
        >>> tokenize(["He doesn't  skate."]).to_list()
        [[b'He', b'does', b"n't", b'skate', b'.']]
    """
    texts = tf.convert_to_tensor(texts, tf.string)
    texts = tf.strings.regex_replace(texts, _INVISIBLE, "")
    chunks = tf.strings.split(tf.strings.regex_replace(texts, _SPACE, " "))
    # Most chunks repeat, so the rules run once on each distinct one.
    distinct, index = tf.unique(chunks.flat_values)
    distinct = " " + _straighten_quotes(distinct) + " "
    for pattern, rewrite in _RULES:
        distinct = tf.strings.regex_replace(distinct, pattern, rewrite)
    words = tf.gather(tf.strings.split(distinct), index)
    return chunks.with_flat_values(words).merge_dims(1, 2)


def spaced_words(texts: Sequence[str]) -> list[str]:
    """Tokenizes Python strings, giving each one's words with a space between them."""
    joined = _join_words()(tf.constant(texts, tf.string)).numpy()
    return [sentence.decode() for sentence in joined]


@functools.cache
def _join_words() -> Callable[[tf.Tensor], tf.Tensor]:
    return traced(
        lambda texts: tf.strings.reduce_join(tokenize(texts), axis=1, separator=" "),
        tf.TensorSpec([None], tf.string),
    )


def normalize(words: tf.Tensor) -> tf.Tensor:
    """Returns the form in which a vocabulary holds each word: lower case."""
    return tf.strings.lower(_straighten_quotes(words), encoding="utf-8")


def is_blank(texts: tf.Tensor) -> tf.Tensor:
    """Tells which texts hold nothing that `tokenize` would make a word of."""
    return tf.strings.regex_full_match(texts, f"(?:{_SPACE}|{_INVISIBLE})*")


def _straighten_quotes(texts: tf.Tensor) -> tf.Tensor:
    for curly, straight in _QUOTES:
        texts = tf.strings.regex_replace(texts, curly, straight)
    return texts
