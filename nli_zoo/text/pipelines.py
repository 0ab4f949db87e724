"""Finds installed spaCy pipelines, without the cost of importing spaCy."""

import importlib.util
from pathlib import Path

DEFAULT_PIPELINE = "en_core_web_sm"
DEFAULT_VECTORS = "en_core_web_lg"


def find_pipeline(name: str) -> Path | None:
    """Returns the data folder of a pipeline, given as a package name or a folder."""
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    root = Path(spec.origin).parent if spec and spec.origin else Path(name)
    configs = [*root.glob("config.cfg"), *sorted(root.glob("*-*/config.cfg"))]
    return configs[0].parent.resolve() if configs else None


def how_to_install(name: str) -> str:
    """Returns the sentence that error messages use for a missing pipeline."""
    return f"To install a spaCy pipeline, run `python -m nli_zoo.download {name}`."
