"""Turns what can go wrong for a user into one line and an exit status."""

import contextlib
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def one_line_errors() -> Iterator[None]:
    """Exits with a message, and no traceback, on bad input or Ctrl-C."""
    try:
        yield
    except BrokenPipeError:  # As under `| head`. Python would flush, and fail, again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (OSError, ValueError) as error:
        named = getattr(error, "filename", None)
        message = f"{named}: {error.strerror}." if named else str(error)  # type: ignore[union-attr]
        sys.exit(f"error: {' '.join(message.splitlines())}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes a training run.")
