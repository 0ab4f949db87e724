"""The disk cache of parses: one SQLite file for each spaCy pipeline."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import platformdirs


class ParseCache:
    """Maps sentences to their parses.

    Each `add` is a transaction, so an interrupt loses nothing that was added, and
    several processes can share a cache. Keys are digests: no text reaches the disk.

    Args:
        name: Tells one pipeline's cache from another's. `None` keeps it in memory.
    """

    def __init__(self, name: str | None) -> None:
        self.path = ":memory:"
        if name is not None:
            root = os.getenv("NLI_ZOO_CACHE") or platformdirs.user_cache_dir("nli_zoo")
            Path(root).mkdir(parents=True, exist_ok=True)
            self.path = str(Path(root, f"parses-{name}.sqlite"))
        try:
            self._database = sqlite3.connect(self.path, timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS parses (digest BLOB PRIMARY KEY, parse)"
            )
        except sqlite3.DatabaseError as error:
            raise OSError(
                f"Cannot use the parse cache {self.path}: {error}. Delete it, or set "
                "NLI_ZOO_CACHE to another folder."
            ) from None

    def find(self, sentences: Iterable[str]) -> dict[str, str]:
        """Returns the parses of those sentences that the cache holds."""
        query = "SELECT parse FROM parses WHERE digest = ?"
        with self._database as database:
            database.execute("BEGIN")  # One lock, not one for each sentence.
            return {
                sentence: row[0]
                for sentence in sentences
                if (row := database.execute(query, (_digest(sentence),)).fetchone())
            }

    def add(self, parses: dict[str, str]) -> None:
        """Stores parses, keyed by sentence."""
        rows = [(_digest(sentence), parse) for sentence, parse in parses.items()]
        with self._database as database:
            database.executemany("INSERT OR IGNORE INTO parses VALUES (?, ?)", rows)

    def close(self) -> None:
        """Closes the file."""
        self._database.close()


def _digest(sentence: str) -> bytes:
    return hashlib.blake2b(sentence.encode(), digest_size=16).digest()
