"""Argument checks whose errors say what was expected and what came."""

import difflib
import numbers
from collections.abc import Collection


def check_choice(name: str, value: str, choices: Collection[str]) -> str:
    """Returns `value` if it is one of `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    close = difflib.get_close_matches(str(value), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(map(repr, choices))
    raise ValueError(f"`{name}` must be one of {listed}. Received: {value!r}.{hint}")


def check_positive(name: str, value: int) -> int:
    """Returns `value` if it is a whole number above zero."""
    if (
        isinstance(value, numbers.Integral)
        and not isinstance(value, bool)
        and value > 0
    ):
        return int(value)
    raise ValueError(f"`{name}` must be a positive integer. Received: {value!r}.")


def check_like(name: str, value: object, default: object) -> None:
    """Checks a switch or a rate against the kind of its default."""
    if isinstance(default, bool) and value not in (True, False):
        raise ValueError(f"`{name}` must be true or false. Received: {value!r}.")
    if isinstance(default, float) and not isinstance(value, numbers.Real):
        raise ValueError(f"`{name}` must be a number. Received: {value!r}.")
