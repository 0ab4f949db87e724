"""Pairs as ids on disk: parsed once, and read a shard at a time by every worker."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nli_zoo.backend import tf
from nli_zoo.data.batches import EncodedPairs
from nli_zoo.data.batching import Batching
from nli_zoo.data.pairs import Pairs
from nli_zoo.files import staging
from nli_zoo.text import Preprocessor

_MANIFEST, _LENGTHS = "shards.json", "lengths.npy"


def write_shards(
    chunks: Iterable[Pairs],
    preprocessor: Preprocessor,
    labels: Sequence[str],
    folder: str | os.PathLike[str],
    *,
    soft: bool,
) -> None:
    """Writes a shard for each chunk. The folder appears whole, or not at all."""
    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Choose another, or remove it.")
    with staging(folder.parent) as staged:
        staged.mkdir()
        lengths: list[np.ndarray] = []
        for pairs in (each for each in chunks if each.is_labelled().any()):
            pairs.label_ids(labels)  # Fails if there are none.
            shard = EncodedPairs.encode(pairs, preprocessor, labels, soft=soft)
            fields = [field.values for field in shard.sentences]
            splits = tf.cast(shard.sentences.tokens.row_splits, tf.int32)
            tensors = [*fields, splits, np.int32(shard.rows), shard.labels]
            packed = tf.io.serialize_tensor(list(map(tf.io.serialize_tensor, tensors)))
            (staged / f"{len(lengths)}.shard").write_bytes(packed.numpy())
            lengths.append(shard.lengths.astype(np.int16))
        if not lengths:
            raise ValueError("There is no labelled pair to write.")
        np.save(staged / _LENGTHS, np.concatenate(lengths))
        manifest = {
            "for": _reader(preprocessor, labels),
            "soft": soft,
            "pairs": list(map(len, lengths)),
        }
        (staged / _MANIFEST).write_text(json.dumps(manifest))
        staged.replace(folder)


def read_shards(
    folder: str | os.PathLike[str],
    preprocessor: Preprocessor,
    labels: Sequence[str],
    batching: Batching,
    *,
    soft: bool,
) -> tf.data.Dataset:
    """Returns batches from what `write_shards` wrote, with one shard in memory."""
    folder = Path(folder).resolve()
    if not (folder / _MANIFEST).exists():
        raise FileNotFoundError(
            f"{folder} is not a folder from `write_shards`. To read a file of pairs, "
            "use `nli_zoo.data.read_pairs`."
        )
    manifest = json.loads((folder / _MANIFEST).read_bytes())
    if manifest["for"] != _reader(preprocessor, labels) or manifest["soft"] != soft:
        raise ValueError(
            f"{folder} was written with another vocabulary, parser, list of labels or "
            "value of `soft`, so its ids mean something else. Write it again."
        )
    kind, target = preprocessor.kind, (tf.float32, [None, len(labels)])
    specs = [(tf.int32, [None])] * (len(kind._fields) + 1) + [(tf.int32, [None, 2])]
    specs.append(target if soft else (tf.int32, [None]))

    def load(number: tf.Tensor) -> Any:
        name = tf.strings.join([f"{folder}/", tf.strings.as_string(number), ".shard"])
        packed = tf.io.parse_tensor(tf.io.read_file(name), tf.string)
        *fields, splits, rows, targets = (
            tf.ensure_shape(tf.io.parse_tensor(packed[index], dtype), shape)
            for index, (dtype, shape) in enumerate(specs)
        )
        ragged = (tf.RaggedTensor.from_row_splits(each, splits) for each in fields)
        return EncodedPairs(kind(*ragged), rows, targets).batch

    ends = np.cumsum(manifest["pairs"])[:-1]
    return batching.dataset(np.split(np.load(folder / _LENGTHS), ends), load)


def _reader(preprocessor: Preprocessor, labels: Sequence[str]) -> list[str]:
    return [preprocessor.digest(), *labels]
