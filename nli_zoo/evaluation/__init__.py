"""Scores a model on labelled pairs."""

from nli_zoo.evaluation.metrics import Evaluation
from nli_zoo.evaluation.scoring import evaluate

__all__ = ["Evaluation", "evaluate"]
