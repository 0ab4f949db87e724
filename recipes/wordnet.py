"""Digests WordNet's database files into the file that `nli_zoo.text.wordnet` reads."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import more_itertools
import numpy as np

from nli_zoo.cli.errors import one_line_errors
from nli_zoo.text import wordnet

PARTS = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
# By a pointer's first sign. Kin are derived forms, and like adjectives.
POINTERS = {"@": "parents", "!": "opposites"} | dict.fromkeys("+&\\*", "kin")
# A lemma keeps the senses that occur in WordNet's tagged texts, within these bounds.
# Its rarer ones would link everything to everything.
FEWEST_SENSES, MOST_SENSES = 2, 4


def rows(path: Path) -> Iterator[list[str]]:
    """Yields the fields of each line, less the licence and the glosses."""
    for line in path.read_text("utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def digest(folder: Path) -> dict[str, Any]:
    """Returns single words, their irregular forms, and edges among numbered senses."""
    numbers: dict[tuple[str, str], int] = {}

    def sense(part: str, offset: str) -> int:
        return numbers.setdefault((part, offset), len(numbers))

    entries: list[str] = []
    irregular: list[str] = []
    edges: dict[str, set[tuple[int, int]]] = {
        name: set() for name in ("senses", *POINTERS.values())
    }
    for part in dict.fromkeys(PARTS.values()):
        for lemma, _, count, *rest in rows(folder / f"index.{part}"):
            if lemma.isalnum():
                tagged, *offsets = rest[-int(count) - 1 :]
                kept = offsets[: np.clip(int(tagged), FEWEST_SENSES, MOST_SENSES)]
                edges["senses"].update((len(entries), sense(part, at)) for at in kept)
                entries.append(f"{lemma} {part}")
        for form, *stems in rows(folder / f"{part}.exc"):
            irregular.append(" ".join([form, part, *stems]))
    for part in dict.fromkeys(PARTS.values()):
        for offset, _, _, count, *rest in rows(folder / f"data.{part}"):
            count, *rest = rest[2 * int(count, 16) :]
            for sign, at, letter, _ in more_itertools.chunked(
                rest[: 4 * int(count)], 4
            ):
                if name := POINTERS.get(sign[0]):
                    edges[name].add((sense(part, offset), sense(PARTS[letter], at)))
    return {
        "entries": "\n".join(entries).encode(),
        "irregular": "\n".join(irregular).encode(),
        # A column at a time compresses better.
        **{name: np.array(sorted(own), "i4", order="F") for name, own in edges.items()},
    }


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="WordNet's `dict`, with index.noun and the rest")
    add("--out", type=Path, default=wordnet.FILE, help="default: in the package")
    args = parser.parse_args()
    np.savez_compressed(args.out, **digest(args.folder))


if __name__ == "__main__":
    main()
