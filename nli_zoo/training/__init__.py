"""Resumable training runs."""

from nli_zoo.training.run import train
from nli_zoo.training.settings import Settings

__all__ = ["Settings", "train"]
