"""Builds requests for an export's `parsed` signature."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from nli_zoo.backend import tf
from nli_zoo.data.pairs import SIDES, Pairs
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.serving.saved_model import PARSER_FILE, latest_version
from nli_zoo.text.parsers import Parser, parser_from_config
from nli_zoo.text.preprocessor import parse_texts
from nli_zoo.text.sentences import concatenate


def parsed_request(
    model: PairClassifier | str | os.PathLike[str],
    premises: str | Iterable[str],
    hypotheses: str | Iterable[str],
) -> dict[str, np.ndarray]:
    """Tokenizes and parses raw pairs into the inputs of the `parsed` signature.

    Args:
        model: A model or its export's folder. Either one names the parser.
        premises: Texts. A single string goes with every hypothesis.
        hypotheses: Texts, or a single string.
    """
    pairs = Pairs(premises, hypotheses)
    if not len(pairs):
        raise ValueError("A request needs at least one pair.")
    parser = (
        model.preprocessor.parser
        if isinstance(model, PairClassifier)
        else _parser_of(Path(model))
    )
    if parser is None:
        raise ValueError(
            "This model needs no parse. Send raw `premise` and `hypothesis` strings to "
            "its `serving_default` signature."
        )
    sentences = concatenate(
        parse_texts(parser, pairs.texts, pairs.locate_text, cache=False)
    )
    request = {}
    for side, rows in zip(
        SIDES, (slice(len(pairs)), slice(len(pairs), None)), strict=True
    ):
        for name, field in sentences._asdict().items():
            request[f"{side}_{name}"] = field[rows].to_tensor().numpy()
        request[f"{side}_lengths"] = tf.cast(
            sentences.tokens[rows].row_lengths(), tf.int32
        ).numpy()
    return request


def rest_body(request: dict[str, np.ndarray]) -> str:
    """Returns a `parsed_request` as JSON for TensorFlow Serving's `:predict` route."""
    inputs = {name: array.tolist() for name, array in request.items()}
    return json.dumps(
        {"signature_name": "parsed", "inputs": inputs}, default=bytes.decode
    )


def _parser_of(export: Path) -> Parser | None:
    for version in (export, export / str(latest_version(export))):
        if (version / PARSER_FILE).exists():
            return parser_from_config(json.loads((version / PARSER_FILE).read_bytes()))
        if (version / "saved_model.pb").exists():
            return None
    raise FileNotFoundError(f"{export} holds no export from `nli_zoo.export`.")
