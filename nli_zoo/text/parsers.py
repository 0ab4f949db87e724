"""The two interchangeable parsers: choosing one, and saving the choice."""

import dataclasses
import os
from typing import Any

from nli_zoo.text.builtin_parser import BUILTIN, BuiltinParser
from nli_zoo.text.spacy_parser import SpacyParser

type Parser = BuiltinParser | SpacyParser


def open_parser(name: str | os.PathLike[str], component: str = "parser") -> Parser:
    """Opens `"builtin"`, a file from `recipes/parser.py`, or a spaCy pipeline."""
    is_ours = name == BUILTIN or os.path.isfile(name) or str(name).endswith(".npz")
    return (BuiltinParser if is_ours else SpacyParser).open(name, component)


def replace_parser(old: Parser, name: str | os.PathLike[str]) -> Parser:
    """Opens a parser, having checked that it is `old`, its teacher or its pupil."""
    trained = f"This model was trained with the parser {old.identity}."
    try:
        new = open_parser(name, old.component)
    except (ValueError, FileNotFoundError) as error:
        raise type(error)(f"{trained} {error}") from None
    if _pipeline_behind(new) != _pipeline_behind(old):
        raise ValueError(
            f"{trained} But {os.fspath(name)!r} is {new.identity}, which parses "
            "differently."
        )
    return new


def parser_config(parser: Parser) -> dict[str, Any]:
    """Returns JSON for `parser_from_config`. It names weights, and holds none."""
    fields = dataclasses.asdict(parser)
    return {name: value for name, value in fields.items() if name != "packed"}


def parser_from_config(config: dict[str, Any]) -> Parser:
    """Undoes `parser_config`. Nothing is opened until a parse."""
    return (SpacyParser if "pipeline" in config else BuiltinParser)(**config)


def _pipeline_behind(parser: Parser) -> str:
    return parser.imitates if isinstance(parser, BuiltinParser) else parser.identity
