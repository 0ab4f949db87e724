"""Corpora with train, validation and test splits."""

import os
import zipfile
from pathlib import Path
from typing import NamedTuple

from nli_zoo.data.jsonl import read_jsonl
from nli_zoo.data.pairs import Pairs
from nli_zoo.data.tfds import read_tfds
from nli_zoo.files import File

_FILE_STEMS = {
    "train": ("train", "snli_1.0_train"),
    "validation": ("validation", "dev", "snli_1.0_dev"),
    "test": ("test", "snli_1.0_test"),
}


class Splits(NamedTuple):
    """The pairs to learn from, to choose on, and to report on."""

    train: Pairs
    validation: Pairs
    test: Pairs


def load_snli(path: str | os.PathLike[str] | None = None) -> Splits:
    """Loads SNLI (Bowman et al., 2015).

    Args:
        path: The official release, as a zip or a folder; or a folder with
            `train`, `validation` and `test` files, each `.jsonl` or `.jsonl.gz`. By
            default SNLI comes from tensorflow-datasets, which downloads it once.
    """
    if path is None:
        return Splits(*read_tfds("snli", Splits._fields))
    return _read_splits(Path(path))


def load_sample() -> Splits:
    """Loads the bundled sample: a few hundred model-written, model-labelled pairs."""
    return _read_splits(Path(__file__).with_name("sample"))


def _read_splits(path: Path) -> Splits:
    if path.is_dir():
        return _read_folder(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no folder or zip file {path}.")
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{path} is neither a folder nor a whole zip file.")
    with zipfile.ZipFile(path) as archive:
        return _read_folder(zipfile.Path(archive))


def _read_folder(root: File) -> Splits:
    # The release unpacks into a folder of its own, so look one level down as well.
    levels: list[list[File]] = [[*root.iterdir()]]
    levels.append(
        [file for each in levels[0] if each.is_dir() for file in each.iterdir()]
    )
    files = [_find(root, levels, stems) for stems in _FILE_STEMS.values()]
    return Splits(*map(read_jsonl, files))


def _find(root: File, levels: list[list[File]], stems: tuple[str, ...]) -> File:
    names = [stem + suffix for stem in stems for suffix in (".jsonl", ".jsonl.gz")]
    for files in levels:
        matches = [file for file in files if file.name.lower() in names]
        if len(matches) > 1:
            raise ValueError(
                f"Keep only one of {', '.join(sorted(map(str, matches)))}."
            )
        if matches:
            return matches[0]
    raise FileNotFoundError(f"{root} has none of {', '.join(names)}.")
