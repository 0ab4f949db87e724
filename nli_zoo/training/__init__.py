"""Resumable training runs."""

from nli_zoo.training.run import train
from nli_zoo.training.settings import Settings
from nli_zoo.training.strategies import get_strategy

__all__ = ["Settings", "get_strategy", "train"]
