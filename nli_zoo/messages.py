"""Progress notes for the person at the terminal."""

import sys

from tqdm.auto import tqdm


def note(message: str) -> None:
    """Prints a line to standard error, clear of any progress bar."""
    tqdm.write(message, file=sys.stderr)
