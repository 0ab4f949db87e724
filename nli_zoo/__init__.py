"""A Keras model zoo for natural language inference."""

from nli_zoo import data, layers, optimizers, serving, text, training
from nli_zoo.data import Pairs
from nli_zoo.evaluation import Evaluation, evaluate
from nli_zoo.models.attention import Attention
from nli_zoo.models.building import build
from nli_zoo.models.classifier import PairClassifier, Prediction
from nli_zoo.models.saving import load
from nli_zoo.models.zoo import list_models
from nli_zoo.serving import export

__version__ = "0.1.0"

__all__ = [
    "Attention",
    "Evaluation",
    "PairClassifier",
    "Pairs",
    "Prediction",
    "build",
    "data",
    "evaluate",
    "export",
    "layers",
    "list_models",
    "load",
    "optimizers",
    "serving",
    "text",
    "training",
]
