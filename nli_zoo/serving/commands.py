"""The shell commands that serve an export and query it."""

import json
import shlex
from pathlib import Path

from nli_zoo.models.classifier import PairClassifier

_ROUTE = "http://localhost:8501/v1/models/nli:predict"
_PAIR = {"premise": "A dog runs on a beach.", "hypothesis": "An animal is outdoors."}


def how_to_serve(model: PairClassifier, folder: Path) -> str:
    """Returns a `docker run` line for a folder of versions, and a `curl` request."""
    docker = ["docker", "run", "--rm"]
    docker += ["-p", "127.0.0.1:8500:8500", "-p", "127.0.0.1:8501:8501"]
    docker += ["-v", f"{folder.resolve()}:/models/nli:ro", "-e", "MODEL_NAME=nli"]
    serve = f"To serve it:\n  {shlex.join([*docker, 'tensorflow/serving'])}\n"
    if model.preprocessor.needs_spacy:
        return (
            f"{serve}It was trained on spaCy's parses, so it takes no raw text. Send "
            "what `nli_zoo.serving.parsed_request` makes, or export again with "
            "--parser builtin."
        )
    curl = ["curl", _ROUTE, "-d", json.dumps({"instances": [_PAIR]})]
    return f"{serve}To query it:\n  {shlex.join(curl)}"
