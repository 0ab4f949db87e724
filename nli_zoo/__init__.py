"""A Keras model zoo for natural language inference."""

from nli_zoo import (
    data,
    evaluation,
    layers,
    optimizers,
    presets,
    serving,
    text,
    training,
)
from nli_zoo.data import Columns, Pairs
from nli_zoo.evaluation import evaluate, explain
from nli_zoo.models.attention import Attention
from nli_zoo.models.building import build
from nli_zoo.models.classifier import PairClassifier, Prediction
from nli_zoo.models.saving import load
from nli_zoo.models.zoo import list_models
from nli_zoo.prediction import predict
from nli_zoo.presets import list_presets
from nli_zoo.serving import export
from nli_zoo.training.own_pairs import train

__version__ = "0.1.0"

__all__ = [
    "Attention",
    "Columns",
    "PairClassifier",
    "Pairs",
    "Prediction",
    "build",
    "data",
    "evaluate",
    "evaluation",
    "explain",
    "export",
    "layers",
    "list_models",
    "list_presets",
    "load",
    "optimizers",
    "predict",
    "presets",
    "serving",
    "text",
    "train",
    "training",
]
