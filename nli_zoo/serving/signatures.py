"""What an export computes: checked requests in, labels out."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nli_zoo.backend import tf
from nli_zoo.data.pairs import SIDES
from nli_zoo.layers.modes import checked
from nli_zoo.models import inference
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.serving.errors import Errors
from nli_zoo.text.preprocessor import field_dtype
from nli_zoo.text.sentences import Sentences, concatenate
from nli_zoo.text.tokenizer import is_blank, tokenize
from nli_zoo.text.trees import MAX_WORDS, reaches_root

type Tensors = dict[str, tf.Tensor]


def make_signatures(model: PairClassifier) -> dict[str, Any]:
    """Returns each signature that a model can have, by name."""

    def trace(answer: Callable[..., Tensors], **specs: tf.TensorSpec) -> Any:
        named = {
            name: tf.TensorSpec.from_spec(spec, name) for name, spec in specs.items()
        }
        function = partial(_checked_request, partial(answer, model))
        traced = tf.function(lambda **request: function(request), autograph=False)
        return traced.get_concrete_function(**named)

    signatures, texts = {}, tf.TensorSpec([None], tf.string)
    if not model.preprocessor.needs_spacy:
        signatures["serving_default"] = trace(
            _classify, premise=texts, hypothesis=texts
        )
        if inference.has_encoder(model):
            vectors = tf.TensorSpec(model.get_encoder().output.shape)
            signatures["encode"] = trace(_encode, text=texts)
            signatures["match"] = trace(_match, premise=vectors, hypothesis=vectors)
    if model.preprocessor.parser:
        specs = {
            name: tf.TensorSpec([None, None], field_dtype(name))
            for name in model.preprocessor.kind._fields
        } | {"lengths": tf.TensorSpec([None], tf.int32)}
        signatures["parsed"] = trace(
            _classify_parsed,
            **{f"{side}_{name}": specs[name] for side in SIDES for name in specs},
        )
    return signatures


def _checked_request(
    answer: Callable[[Tensors, Errors], Tensors], request: Tensors
) -> Tensors:
    sizes = tf.stack([tf.shape(tensor)[0] for tensor in request.values()])
    with checked(
        tf.reduce_all(sizes == sizes[0]),
        f"Every input must have the same number of rows, but {list(request)} have",
        sizes,
    ):
        request = {name: tf.identity(tensor) for name, tensor in request.items()}
        errors = Errors(tf.identity(sizes[0]))
    return answer(request, errors) | {"error": errors.messages}


def _classify(model: PairClassifier, request: Tensors, errors: Errors) -> Tensors:
    words, rows = _read_texts(request, SIDES, errors)
    return _labelled(model, inference.score_words(model, words, rows), errors)


def _encode(model: PairClassifier, request: Tensors, errors: Errors) -> Tensors:
    words, rows = _read_texts(request, ["text"], errors)
    vectors = inference.encode(model, model.preprocessor.words_to_ids(words))
    return {"vector": _if_clear(tf.gather(vectors, rows[:, 0]), errors)}


def _match(model: PairClassifier, request: Tensors, errors: Errors) -> Tensors:
    for side in SIDES:
        # A text that `encode` refused has a vector of zeros.
        size = tf.reduce_sum(tf.abs(request[side]), axis=1)
        is_bad = ~tf.math.is_finite(size) | (size == 0)
        errors.add(side, is_bad, "is not the vector of a text")
    vectors = tf.concat([_if_clear(request[side], errors) for side in SIDES], axis=0)
    return _labelled(model, inference.match(model, vectors, _halves(errors)), errors)


def _classify_parsed(
    model: PairClassifier, request: Tensors, errors: Errors
) -> Tensors:
    read = partial(_read_parse, model.preprocessor.kind, request)
    sentences = concatenate([read(side, errors) for side in SIDES])
    ids = model.preprocessor.to_ids(sentences)
    return _labelled(model, inference.score(model, ids, _halves(errors)), errors)


def _halves(errors: Errors) -> tf.Tensor:
    """Returns each pair's two rows, where all the premises come first."""
    count = tf.size(errors.messages)
    return tf.range(count)[:, None] + [0, count]


def _labelled(model: PairClassifier, scores: tf.Tensor, errors: Errors) -> Tensors:
    classes = tf.constant(model.labels)
    labels = tf.gather(classes, tf.argmax(scores, axis=1))
    return {
        "label": tf.where(errors.clear, labels, ""),
        "probabilities": _if_clear(scores, errors),
        "classes": tf.tile(classes[None], [tf.size(labels), 1]),
    }


def _if_clear(rows: tf.Tensor, errors: Errors) -> tf.Tensor:
    return tf.where(errors.clear[:, None], rows, 0.0)


def _read_texts(
    request: Tensors, names: Any, errors: Errors
) -> tuple[tf.RaggedTensor, tf.Tensor]:
    """Returns the distinct texts' words, and `int[batch, names]` rows among them."""
    for name in names:
        errors.check_encoding(name, request[name])
    texts = tf.stack([request[name] for name in names], axis=1)
    texts, rows = tf.unique(
        tf.reshape(tf.where(errors.clear[:, None], texts, ""), [-1])
    )
    words, rows = tokenize(texts), tf.reshape(rows, [-1, len(names)])
    lengths = words.row_lengths()
    for column, name in enumerate(names):
        errors.check_lengths(name, tf.gather(lengths, rows[:, column]))
    # A text that is refused is not worked on.
    starts = words.row_starts()
    kept = tf.ragged.range(
        starts, starts + tf.where(lengths > MAX_WORDS, 0 * lengths, lengths)
    )
    return kept.with_values(tf.gather(words.values, kept.values)), rows


def _read_parse(
    kind: type[Sentences], request: Tensors, side: str, errors: Errors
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
