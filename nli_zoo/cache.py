"""The disk cache of slow answers: one SQLite file for each parser or teacher."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import platformdirs


class Cache:
    """Maps texts to answers, such as sentences to their parses.

    Each `add` is a transaction, so an interrupt loses nothing that was added, and
    several processes can share a cache. Keys are digests: no text reaches the disk.

    Args:
        name: The file's stem, which says whose answers these are. `None` keeps the
            cache in memory.
    """

    def __init__(self, name: str | None) -> None:
        self.path = ":memory:"
        if name is not None:
            root = os.getenv("NLI_ZOO_CACHE") or platformdirs.user_cache_dir("nli_zoo")
            Path(root).mkdir(parents=True, exist_ok=True)
            self.path = str(Path(root, f"{name}.sqlite"))
        try:
            self._database = sqlite3.connect(self.path, timeout=60)
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS answers (digest BLOB PRIMARY KEY, answer)"
            )
        except sqlite3.DatabaseError as error:
            raise OSError(
                f"Cannot use the cache {self.path}: {error}. Delete it, or set "
                "NLI_ZOO_CACHE to another folder."
            ) from None

    def find(self, texts: Iterable[str]) -> dict[str, str]:
        """Returns the answers for those texts that the cache holds."""
        query = "SELECT answer FROM answers WHERE digest = ?"
        with self._database as database:
            database.execute("BEGIN")  # One lock, not one for each text.
            return {
                text: row[0]
                for text in texts
                if (row := database.execute(query, (_digest(text),)).fetchone())
            }

    def add(self, answers: dict[str, str]) -> None:
        """Stores answers, keyed by text."""
        rows = [(_digest(text), answer) for text, answer in answers.items()]
        with self._database as database:
            database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", rows)

    def close(self) -> None:
        """Closes the file."""
        self._database.close()


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
