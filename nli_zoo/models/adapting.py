"""Changes a trained model: its words, labels, precision or confidence."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import keras
import numpy as np

from nli_zoo.backend import tf
from nli_zoo.data import EncodedPairs
from nli_zoo.data.label_names import label_key
from nli_zoo.layers import WordEmbedding
from nli_zoo.models.classifier import PairClassifier, check_labels
from nli_zoo.models.parts import leaf_layers
from nli_zoo.text import Vocabulary

_MOST_NEW_WORDS = 60_000
_TEMPERATURES = np.geomspace(0.2, 10, 200)


def adapt(
    model: PairClassifier, texts: Iterable[str], labels: Sequence[str]
) -> PairClassifier:
    """Returns a copy that knows the words of `texts`, and has these labels.

    A new word starts from the vector that it had as an unknown word. If the labels are
    the model's own, in any order or case, they and the output layer stay. Otherwise
    that layer starts afresh.
    """
    old = model.preprocessor.vocabulary
    known = set(old.words)
    new = [word for word in Vocabulary.from_texts(texts).words if word not in known]
    vocabulary = Vocabulary([*old.words, *new[:_MOST_NEW_WORDS]])
    labels = check_labels(labels)
    if same := set(map(label_key, labels)) == set(map(label_key, model.labels)):
        labels = model.labels
    replaced = [] if same else [layer.name for layer in _output_layers(model)]

    config = model.get_config()
    preprocessor = dataclasses.replace(model.preprocessor, vocabulary=vocabulary)
    config |= {"preprocessor": preprocessor.get_config(), "labels": labels}
    for layer in _layer_configs(config):
        if layer["class_name"] == WordEmbedding.__name__:
            layer["config"]["vocabulary_size"] = len(vocabulary) + 1
    for layer in config["layers"]:
        if layer["name"] in replaced:
            layer["config"]["units"] = len(labels)
    copy = PairClassifier.from_config(config)
    copy.preprocessor = preprocessor  # A config names a parser, and lacks its weights.

    for source, target in zip(leaf_layers(model), leaf_layers(copy), strict=True):
        weights = source.get_weights()
        if isinstance(source, WordEmbedding):
            added = old.lookup(tf.constant(vocabulary.words[len(old) :], tf.string))
            weights[0] = np.concatenate([weights[0], source(added)])
        if source.name not in replaced:
            target.set_weights(weights)
    copy.compile_for_labels()
    return copy


def copy_of(model: PairClassifier, precision: str = "float32") -> PairClassifier:
    """Returns an uncompiled copy under a dtype policy, and under any open strategy."""

    def convert(config: Any) -> Any:
        if isinstance(config, list | tuple):
            return type(config)(map(convert, config))
        if not isinstance(config, dict) or config.get("name") == "probabilities":
            return config
        if config.get("class_name") == "DTypePolicy":
            return precision
        return {key: convert(value) for key, value in config.items()}

    copy = PairClassifier.from_config(convert(model.get_config()))
    copy.preprocessor, copy.dtype_policy = model.preprocessor, precision
    copy.set_weights(model.get_weights())
    return copy


def calibrate(model: PairClassifier, validation: EncodedPairs) -> None:
    """Makes a model as sure as it is right, by temperature scaling (Guo et al., 2017).

    The temperature goes into the output layer's weights, so that saving, exporting and
    every way of predicting have it. No label changes.
    """
    scores = model.probabilities(validation)
    targets = validation.distributions(len(model.labels))
    # Two imagined doubtful pairs keep a small, easy set from teaching certainty.
    count, classes = targets.shape
    targets = (targets * count + 2 / classes) / (count + 2)
    logits = np.log(np.maximum(scores, np.finfo(np.float32).tiny))

    def loss(temperature: float) -> float:
        scaled = logits / temperature
        return np.sum(np.logaddexp.reduce(scaled, axis=1) - np.sum(scaled * targets, 1))

    temperature = min(_TEMPERATURES, key=loss)
    for layer in _output_layers(model):
        for weight in layer.trainable_weights:
            weight.assign(weight / np.float32(temperature))


def _output_layers(model: keras.Model) -> list[keras.layers.Layer]:
    """Returns the layers whose outputs add up to the softmax's inputs."""
    last = model.get_layer("probabilities")
    return [last] if last.weights else [each for each in model.layers if each.weights]


def _layer_configs(config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for layer in config["layers"]:
        encoder = layer["config"].get("encoder")
        yield from encoder["config"]["layers"] if encoder else [layer]
