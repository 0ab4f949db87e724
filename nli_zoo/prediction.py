"""Streams predictions for the rows of any source, in memory that does not grow."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from nli_zoo.data import Columns
from nli_zoo.data.pairs import SIDES, check_texts
from nli_zoo.data.reading import Example, stream_examples
from nli_zoo.models.saving import ModelOrPath, as_model
from nli_zoo.text.limits import check_readable

OWN_COLUMNS = ("label", "probabilities", "gold_label", "error")
# The first answers come soon; later chunks are large enough to parse on every core.
_CHUNK_SIZES = (1, 32, 1_024, 20_000)
_CHARACTERS_PER_CHUNK = 4_000_000


def predict(
    model: ModelOrPath, source: Any, columns: Columns | None = None
) -> Iterator[dict[str, Any]]:
    """Yields a dict for each row of a source, in order.

    It has the row's columns, with any label of its own as `gold_label`; and `label` and
    `probabilities`. If the row cannot be scored those two are `None`, and `error` says
    why. An input column that has one of these names gets `input_` in front.

    Args:
        model: A model, or the path of a saved one.
        source: Anything that `nli_zoo.data.read_pairs` takes.
        columns: For columns that lack the usual names, and for numbered labels.

    Raises:
        ValueError: The source as a whole cannot be read.
    """
    model, columns = as_model(model), columns or Columns()
    for chunk in _chunks(stream_examples(source, columns)):
        errors = _errors(chunk)
        good = [each for index, each in enumerate(chunk) if index not in errors]
        answers = iter(
            model.classify(*([e.text(side) for e in good] for side in SIDES))
        )
        for index, example in enumerate(chunk):
            row = _own_columns(example, columns)
            if index in errors:
                yield row | {
                    "label": None,
                    "probabilities": None,
                    "error": errors[index],
                }
            else:
                yield row | next(answers)._asdict()


def _chunks(examples: Iterator[Example]) -> Iterator[list[Example]]:
    for size in itertools.chain(_CHUNK_SIZES, itertools.repeat(_CHUNK_SIZES[-1])):
        chunk, characters = [], 0
        for example in examples:
            chunk.append(example)
            fields = example.row.fields.values()
            characters += sum(len(value) for value in fields if isinstance(value, str))
            if len(chunk) == size or characters >= _CHARACTERS_PER_CHUNK:
                break
        if not chunk:
            return
        yield chunk


def _errors(chunk: Sequence[Example]) -> dict[int, str]:
    """Says, by index, why each row that cannot be scored cannot."""
    errors = {}
    for index, example in enumerate(chunk):
        if error := example.error or _text_error(example):
            errors[index] = error
    return errors


def _text_error(example: Example) -> str | None:
    texts = [example.text(side) for side in SIDES]

    def locate(side: int) -> str:
        return f"The {SIDES[side]} at {example.place}"

    try:
        check_readable(check_texts(texts, locate), locate)
    except ValueError as error:
        return str(error)
    return None


def _own_columns(example: Example, columns: Columns) -> dict[str, Any]:
    fields, row = example.row.fields, {}
    for name, value in fields.items():
        if name == example.roles.get("label"):
            row["gold_label"] = example.label(columns) if columns.label_names else value
            continue
        if str(name).partition(".")[0].lower() in OWN_COLUMNS:
            name = f"input_{name}"
            while name in fields:
                name = f"input_{name}"
        row[name] = value
    return row
