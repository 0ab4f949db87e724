"""Scores a model on labelled pairs, and explains its answers."""

from nli_zoo.evaluation.explanation import Explanation, explain
from nli_zoo.evaluation.metrics import Evaluation
from nli_zoo.evaluation.report import write_report
from nli_zoo.evaluation.scoring import evaluate

__all__ = ["Evaluation", "Explanation", "evaluate", "explain", "write_report"]
