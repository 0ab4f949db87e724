"""Turns what can go wrong for a user into one line and an exit status."""

import contextlib
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def one_line_errors() -> Iterator[None]:
    """Exits with a message, and no traceback, on bad input or Ctrl-C."""
    try:
        yield
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes a training run.")
