"""Corpora with train, validation and test splits."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nli_zoo.data.pairs import Pairs
from nli_zoo.data.reading import read_pairs
from nli_zoo.data.tfds import load_tfds
from nli_zoo.files import File
from nli_zoo.messages import note
from nli_zoo.text.limits import EMPTY, text_faults

# The names that each split's file may have.
_SNLI = (
    ("train", "snli_1.0_train"),
    ("validation", "dev", "snli_1.0_dev"),
    ("test", "snli_1.0_test"),
)
_MNLI = (
    ("train", "multinli_1.0_train"),
    ("validation_matched", "dev_matched", "multinli_1.0_dev_matched"),
    ("validation_mismatched", "dev_mismatched", "multinli_1.0_dev_mismatched"),
)
type Stems = Sequence[Sequence[str]]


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
    return _load(path, "snli", _SNLI)


def load_mnli(path: str | os.PathLike[str] | None = None) -> Splits:
    """Loads MultiNLI (Williams et al., 2018), with any genres as a column.

    Its test labels are not public, so `validation` is the matched pairs and `test` the
    mismatched ones.

    Args:
        path: As for `load_snli`, but the files are `train`, `validation_matched` and
            `validation_mismatched`. The copy in tensorflow-datasets has no genres.
    """
    return _load(path, "multi_nli", _MNLI)


def load_sample() -> Splits:
    """Loads the bundled sample: a few hundred model-written, model-labelled pairs."""
    return _read_splits(Path(__file__).with_name("sample"), _SNLI)


def _load(path: str | os.PathLike[str] | None, name: str, stems: Stems) -> Splits:
    if path is None:
        return Splits(*(load_tfds(name, names[0]) for names in stems))
    splits = _read_splits(Path(path), stems)
    return splits._replace(train=_without_overlong(splits.train))


def _without_overlong(pairs: Pairs) -> Pairs:
    """Copies of these corpora exist in which a stray quote has swallowed many rows."""
    rows = set()
    for index, fault in text_faults(pairs.texts).items():
        if fault != EMPTY:
            rows.add(index % len(pairs))
            note(f"{pairs.locate_text(index)} {fault} Leaving it out of training.")
    return pairs.take(sorted(set(range(len(pairs))) - rows)) if rows else pairs


def _read_splits(path: Path, stems: Stems) -> Splits:
    if path.is_dir():
        return _read_folder(path, stems)
    if not path.exists():
        raise FileNotFoundError(f"There is no folder or zip file {path}.")
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{path} is neither a folder nor a whole zip file.")
    with zipfile.ZipFile(path) as archive:
        return _read_folder(zipfile.Path(archive), stems)


def _read_folder(root: File, stems: Stems) -> Splits:
    # The release unpacks into a folder of its own, so look one level down as well.
    levels: list[list[File]] = [[*root.iterdir()]]
    levels.append(
        [file for each in levels[0] if each.is_dir() for file in each.iterdir()]
    )
    files = [_find(root, levels, names) for names in stems]
    return Splits(*(read_pairs(file, keep=["genre"]) for file in files))


def _find(root: File, levels: list[list[File]], stems: Sequence[str]) -> File:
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
