"""What an export computes: checked requests in, labels out."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import tensorflow as tf

from nli_zoo.data.batches import model_inputs
from nli_zoo.data.pairs import SIDES
from nli_zoo.layers.layout import checked
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.text.preprocessor import field_dtype
from nli_zoo.text.sentences import Sentences, Words, concatenate
from nli_zoo.text.tokenizer import is_blank, tokenize
from nli_zoo.text.trees import MAX_WORDS, reaches_root

Tensors = dict[str, tf.Tensor]


def make_signatures(model: PairClassifier) -> dict[str, Any]:
    """Returns `serving_default`, on raw text; or `parsed`, if the model needs spaCy."""
    if model.preprocessor.parser is None:
        specs = [tf.TensorSpec([None], tf.string, side) for side in SIDES]
        return {"serving_default": _trace(model, _read_text, specs)}
    specs = [
        tf.TensorSpec(shape, dtype, f"{side}_{name}")
        for side in SIDES
        for name, shape, dtype in (
            *(
                (name, [None] * 2, field_dtype(name))
                for name in model.preprocessor.kind._fields
            ),
            ("lengths", [None], tf.int32),
        )
    ]
    return {
        "parsed": _trace(model, partial(_read_parse, model.preprocessor.kind), specs)
    }


class _Errors:
    """Why each row of a request cannot be scored: its first fault, or nothing.

    A server merges different clients' rows into one batch, so a bad row is reported in
    the `error` output and never fails the others.
    """

    def __init__(self, count: tf.Tensor) -> None:
        self.messages = tf.fill([count], "")

    @property
    def clear(self) -> tf.Tensor:
        return self.messages == ""

    def add(self, side: str, bad: tf.Tensor | tf.RaggedTensor, reason: str) -> None:
        if isinstance(bad, tf.RaggedTensor):
            bad = tf.reduce_any(bad, axis=1)
        message = f"The {side} {reason}."
        self.messages = tf.where(bad & self.clear, message, self.messages)

    def check_lengths(self, side: str, lengths: tf.Tensor) -> None:
        self.add(side, lengths <= 0, "is empty")
        self.add(side, lengths > MAX_WORDS, f"has more than {MAX_WORDS:,} tokens")

    def check_encoding(self, side: str, texts: tf.Tensor | tf.RaggedTensor) -> None:
        recoded = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
        self.add(side, recoded != texts, "is not valid UTF-8")


def _trace(
    model: PairClassifier,
    read: Callable[[Tensors, str, _Errors], Sentences],
    specs: Sequence[tf.TensorSpec],
) -> Any:
    """Returns a signature that scores what `read` makes of each side of a request."""

    def classify(**request: tf.Tensor) -> Tensors:
        sizes = tf.stack([tf.shape(tensor)[0] for tensor in request.values()])
        count, errors = sizes[0], _Errors(sizes[0])
        with checked(
            tf.reduce_all(sizes == count),
            "Every input must have the same number of rows.",
        ):
            request = {name: tf.identity(tensor) for name, tensor in request.items()}

        sentences = concatenate([read(request, side, errors) for side in SIDES])
        rows = tf.range(count)[:, None] + [0, count]
        inputs = model_inputs(model.preprocessor.to_ids(sentences), rows)
        scores = model(inputs, training=False)
        classes = tf.constant(model.labels)
        labels = tf.gather(classes, tf.argmax(scores, axis=1))
        return {
            "label": tf.where(errors.clear, labels, ""),
            "probabilities": tf.where(errors.clear[:, None], scores, 0.0),
            "classes": tf.tile(classes[None], [count, 1]),
            "error": errors.messages,
        }

    function = tf.function(classify, autograph=False)
    return function.get_concrete_function(**{spec.name: spec for spec in specs})


def _read_text(request: Tensors, side: str, errors: _Errors) -> Sentences:
    """Returns one side's words, with each bad row emptied."""
    errors.check_encoding(side, request[side])
    words = tokenize(tf.where(errors.clear, request[side], ""))
    errors.check_lengths(side, words.row_lengths())
    kept = words.with_values(tf.gather(errors.clear, words.value_rowids()))
    return Words(tf.ragged.boolean_mask(words, kept))


def _read_parse(
    kind: type[Sentences], request: Tensors, side: str, errors: _Errors
) -> Sentences:
    """Returns one side's trees or tagged words, with each bad row emptied."""
    fields = {name: request[f"{side}_{name}"] for name in kind._fields}
    lengths = request[f"{side}_lengths"]

    def good(padded: tf.Tensor) -> tf.RaggedTensor:
        kept = tf.cast(tf.where(errors.clear, lengths, 0), tf.int64)
        return tf.RaggedTensor.from_tensor(padded, kept)

    errors.check_lengths(side, lengths)
    width = tf.reduce_min([tf.shape(each)[1] for each in fields.values()])
    listed = f"{', '.join(kind._fields[:-1])} or {kind._fields[-1]}"
    errors.add(side, lengths > width, f"has fewer {listed} than its length")

    words = good(fields["tokens"])
    errors.check_encoding(side, words)
    errors.add(side, words.with_values(is_blank(words.values)), "has an empty token")

    if (heads := fields.get("heads")) is not None:
        is_root = heads == tf.range(tf.shape(heads)[1])  # As spaCy marks them.
        fields["heads"] = heads = tf.where(is_root, -1, heads)
        outside = good((heads < -1) | (heads >= lengths[:, None]))
        errors.add(side, outside, "has a head outside the sentence")
        errors.add(side, ~reaches_root(good(heads)), "has heads that form a cycle")
    return kind(*map(good, fields.values()))
