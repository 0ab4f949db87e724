"""Reads pairs from tensorflow-datasets."""

import dataclasses
from pathlib import Path
from typing import Any

import requests

from nli_zoo.data.columns import Columns
from nli_zoo.data.formats.sources import Named
from nli_zoo.data.pairs import Pairs
from nli_zoo.data.reading import read_pairs

_TIMEOUT_SECONDS = 10


def load_tfds(name: str, split: str, columns: Columns | None = None) -> Pairs:
    """Returns a split of a TFDS data set of pairs, downloading it if need be.

    Args:
        name: Such as `"snli"` or `"glue/rte"`.
        split: Such as `"train"`. Its labels get the names that TFDS has for them.
        columns: For features that lack the usual names.
    """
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
                "`--data PATH` to a recipe, or to a reader in `nli_zoo.data`."
            ) from error
    return _read_split(builder, split, columns or Columns())


def _check_reachable(builder: Any) -> None:
    """Fails at once where TFDS would retry for minutes, or wait for ever."""
    manual = Path(builder.data_dir_root, "downloads", "manual")
    # A family such as GLUE lists every member's files, so one answer is enough.
    errors = []
    for url, expected in builder.url_infos.items():
        try:
            if not (manual / expected.filename).exists():
                with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
                    reply.raise_for_status()
            return
        except requests.HTTPError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _read_split(builder: Any, split: str, columns: Columns) -> Pairs:
    source, features = f"TFDS {builder.name} {split}", builder.info.features
    try:
        label = columns.roles(list(features.keys())).get("label")
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
    if label and not columns.label_names:
        names = getattr(features[label], "names", None)
        columns = dataclasses.replace(columns, label_names=names)
    plain = [name for name, feature in features.items() if feature.shape == ()]
    dataset = builder.as_dataset(split=split)
    batches = dataset.map(lambda row: {name: row[name] for name in plain}).batch(4096)
    rows = (
        dict(zip(batch, values, strict=True))
        for batch in batches.as_numpy_iterator()
        for values in zip(*map(_as_python, batch.values()), strict=True)
    )
    return read_pairs(Named(source, rows), columns)


def _as_python(values: Any) -> list[Any]:
    return (
        list(map(bytes.decode, values)) if values.dtype == object else values.tolist()
    )
