"""What an export computes: checked requests in, labels out."""

import tensorflow as tf

from nli_zoo.data.batches import model_inputs
from nli_zoo.data.pairs import SIDES
from nli_zoo.layers.layout import checked
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.text.tokenizer import is_blank
from nli_zoo.text.trees import MAX_WORDS, Trees, reaches_root

_FIELDS = {
    "tokens": ([None, None], tf.string),
    "heads": ([None, None], tf.int32),
    "relations": ([None, None], tf.string),
    "lengths": ([None], tf.int32),
}
PARSED_INPUTS = {
    f"{side}_{field}": tf.TensorSpec(shape, dtype, f"{side}_{field}")
    for side in SIDES
    for field, (shape, dtype) in _FIELDS.items()
}


def classify_parsed(
    model: PairClassifier, request: dict[str, tf.Tensor]
) -> dict[str, tf.Tensor]:
    """The `parsed` signature.

    A server merges different clients' rows into one batch, so a bad row is reported in
    the `error` output and never fails the others.
    """
    sizes = tf.stack([tf.shape(tensor)[0] for tensor in request.values()])
    with checked(
        tf.reduce_all(sizes == sizes[0]),
        "Every input must have the same number of rows.",
    ):
        request = {name: tf.identity(tensor) for name, tensor in request.items()}
    count = sizes[0]

    sides = [
        _read(side, *(request[f"{side}_{field}"] for field in _FIELDS))
        for side in SIDES
    ]
    (premises, premise_errors), (hypotheses, hypothesis_errors) = sides
    errors = tf.where(premise_errors != "", premise_errors, hypothesis_errors)
    sentences = Trees.concatenate([premises, hypotheses])
    rows = tf.range(count)[:, None] + [0, count]
    scores = model(
        model_inputs(model.preprocessor.to_ids(sentences), rows), training=False
    )

    classes = tf.constant(model.labels)
    return {
        "label": tf.where(
            errors == "", tf.gather(classes, tf.argmax(scores, axis=1)), ""
        ),
        "probabilities": tf.where((errors == "")[:, None], scores, 0.0),
        "classes": tf.tile(classes[None], [count, 1]),
        "error": errors,
    }


def _read(
    side: str,
    tokens: tf.Tensor,
    heads: tf.Tensor,
    relations: tf.Tensor,
    lengths: tf.Tensor,
) -> tuple[Trees, tf.Tensor]:
    """Returns one side's trees, with each bad row emptied, and each row's error."""
    errors = tf.fill(tf.shape(lengths), "")

    def reject(bad: tf.Tensor | tf.RaggedTensor, reason: str) -> None:
        nonlocal errors
        if isinstance(bad, tf.RaggedTensor):
            bad = tf.reduce_any(bad, axis=1)
        errors = tf.where(bad & (errors == ""), f"The {side} {reason}.", errors)

    def good(padded: tf.Tensor) -> tf.RaggedTensor:
        kept = tf.cast(tf.where(errors == "", lengths, 0), tf.int64)
        return tf.RaggedTensor.from_tensor(padded, kept)

    width = tf.reduce_min([tf.shape(each)[1] for each in (tokens, heads, relations)])
    reject(lengths <= 0, "is empty")
    reject(lengths > MAX_WORDS, f"has more than {MAX_WORDS:,} tokens")
    reject(lengths > width, "has fewer tokens, heads or relations than its length")

    words = good(tokens)
    recoded = tf.strings.unicode_transcode(words.values, "UTF-8", "UTF-8")
    reject(words.with_values(recoded != words.values), "is not valid UTF-8")
    reject(words.with_values(is_blank(words.values)), "has an empty token")

    heads = tf.where(heads == tf.range(tf.shape(heads)[1]), -1, heads)  # spaCy's roots.
    reject(
        good((heads < -1) | (heads >= lengths[:, None])),
        "has a head outside the sentence",
    )
    reject(~reaches_root(good(heads)), "has heads that form a cycle")
    return Trees(good(tokens), good(heads), good(relations)), errors
