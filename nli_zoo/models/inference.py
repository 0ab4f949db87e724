"""Scores sentences of ids, in graphs that Python and an export both run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras

from nli_zoo.backend import require_tensorflow_backend, tf, traced
from nli_zoo.data.batches import model_inputs, sentence_inputs
from nli_zoo.layers.modes import serving
from nli_zoo.models.parts import SENTENCE_VECTORS
from nli_zoo.text.blocks import in_blocks
from nli_zoo.text.sentences import Sentences
from nli_zoo.text.tokenizer import tokenize

_WORDS_PER_BLOCK = 3_000
_PAIRS_PER_MATCH = 256


def has_encoder(model: keras.Model) -> bool:
    """Tells whether a model gives each sentence a vector of its own."""
    return any(layer.name == SENTENCE_VECTORS for layer in model.layers)


@serving()
def score(model: keras.Model, sentences: Sentences, rows: tf.Tensor) -> tf.Tensor:
    """Returns probabilities for the pairs that `int[pairs, 2]` rows pick out."""
    lengths = tf.reduce_max(tf.gather(sentences.tokens.row_lengths(), rows), axis=1)

    def work(chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        inputs = model_inputs(sentences, tf.gather(rows, chosen))
        return chosen, model(inputs, training=False)

    spec = tf.TensorSpec(model.output.shape)
    return in_blocks(work, lengths, _WORDS_PER_BLOCK, spec)


@serving()
def encode(model: keras.Model, sentences: Sentences) -> tf.Tensor:
    """Returns a vector for each sentence."""
    encoder = model.get_encoder()

    def work(chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        fields = sentence_inputs(sentences, chosen)
        # Keras's recurrent layers fail on a block with no words at all.
        extra = [[0, 0], [0, tf.maximum(1 - tf.shape(fields["tokens"])[1], 0)]]
        fields = {name: tf.pad(field, extra) for name, field in fields.items()}
        vectors = encoder(fields, training=False)
        return chosen, tf.cast(vectors, tf.float32)

    spec = tf.TensorSpec(encoder.output.shape)
    return in_blocks(work, sentences.tokens.row_lengths(), 2 * _WORDS_PER_BLOCK, spec)


@serving()
def match(model: keras.Model, vectors: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Like `score`, from the vectors that `encode` gave."""
    rest = keras.Function(model.get_layer(SENTENCE_VECTORS).output, model.output)

    def work(chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        sides = tf.unstack(tf.gather(rows, chosen), num=2, axis=1)
        return chosen, rest([tf.gather(vectors, each) for each in sides])

    spec = tf.TensorSpec(model.output.shape)
    return in_blocks(work, tf.ones_like(rows[:, 0]), _PAIRS_PER_MATCH, spec)


def score_words(
    model: keras.Model, words: tf.RaggedTensor, rows: tf.Tensor
) -> tf.Tensor:
    """Like `score`, from what `tokenize` gave. A sentence encoder reads each once."""
    sentences = model.preprocessor.words_to_ids(words)
    if has_encoder(model):
        return match(model, encode(model, sentences), rows)
    return score(model, sentences, rows)


def _classify(model: keras.Model, texts: tf.Tensor) -> tf.Tensor:
    distinct, rows = tf.unique(tf.reshape(texts, [-1]))
    return score_words(model, tokenize(distinct), tf.reshape(rows, [-1, 2]))


def graph(model: keras.Model, name: str) -> Callable[..., Any]:
    """Returns `"classify"`, `"score"`, `"encode"` or `"match"` as a model's graph."""
    require_tensorflow_backend("Working on text")
    kind = model.preprocessor.kind
    ids = kind(*[tf.RaggedTensorSpec([None, None], tf.int32)] * len(kind._fields))
    rows = tf.TensorSpec([None, 2], tf.int64)
    if name == "classify":
        return traced(partial(_classify, model), tf.TensorSpec([None, 2], tf.string))
    if name == "score":
        return traced(partial(score, model), ids, rows)
    if name == "encode":
        return traced(partial(encode, model), ids)
    vectors = tf.TensorSpec(model.get_encoder().output.shape)
    return traced(partial(match, model), vectors, rows)
