"""Reads pairs from tensorflow-datasets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import requests

from nli_zoo.data.pairs import NO_LABEL, Pairs

_TIMEOUT_SECONDS = 10


def read_tfds(name: str, splits: Sequence[str]) -> list[Pairs]:
    """Returns splits of a TFDS data set, downloading it if need be."""
    import tensorflow_datasets as tfds  # Slow, and only this route needs it.

    builder = tfds.builder(name)
    if not builder.is_prepared():
        try:
            _check_reachable(builder)
            config = tfds.download.DownloadConfig(try_download_gcs=False)
            builder.download_and_prepare(download_config=config)
        except Exception as error:  # TFDS's failures have no common base.
            raise OSError(
                f"tensorflow-datasets could not fetch {name} ({type(error).__name__}). "
                f"Download {', '.join(builder.url_infos)} yourself, and give its path: "
                "`--data PATH` to a recipe, or `path` to its loader in `nli_zoo.data`."
            ) from error
    return [_read_split(builder, split) for split in splits]


def _check_reachable(builder: Any) -> None:
    """Fails at once where TFDS would retry for minutes, or wait for ever."""
    manual = Path(builder.data_dir_root, "downloads", "manual")
    for url, expected in builder.url_infos.items():
        if not (manual / expected.filename).exists():
            with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                response.raise_for_status()


def _read_split(builder: Any, split: str) -> Pairs:
    names = dict(enumerate(builder.info.features["label"].names)) | {-1: NO_LABEL}
    premises: list[str] = []
    hypotheses: list[str] = []
    labels: list[str] = []
    for batch in builder.as_dataset(split=split).batch(4096).as_numpy_iterator():
        premises.extend(map(bytes.decode, batch["premise"]))
        hypotheses.extend(map(bytes.decode, batch["hypothesis"]))
        labels.extend(names[label] for label in batch["label"])
    return Pairs(premises, hypotheses, labels, source=f"TFDS {builder.name} {split}")
