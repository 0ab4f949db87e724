"""Trains on a user's own pairs, with settings that suit their number."""

import copy
import dataclasses
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from nli_zoo.arguments import check_choice
from nli_zoo.data import Columns, Pairs, read_pairs
from nli_zoo.data.labels import find_labels, hold_out
from nli_zoo.messages import note
from nli_zoo.models.classifier import PairClassifier, check_labels
from nli_zoo.models.saving import is_preset, load
from nli_zoo.training import run
from nli_zoo.training.settings import Settings
from nli_zoo.training.strategies import get_strategy

# Models' own settings are for SNLI. Less data needs smaller batches and more passes.
_SMALLEST_BATCH = 16
_STEPS_PER_EPOCH = 140
_LEAST_STEPS = 1_400
_MOST_EPOCHS = 20
_FINE_TUNING_RATE = 0.4  # As a share of the model's own.


def train(
    name: str,
    pairs: Any,
    validation: Any = None,
    *,
    out: str | os.PathLike[str],
    start_from: str | os.PathLike[str] | None = None,
    labels: Sequence[str] | None = None,
    columns: Columns | None = None,
    options: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    strategy: Any = "auto",
    **settings: Any,
) -> PairClassifier:
    """Trains a model, saves it as `out/model`, and returns it.

    It stops early, keeps the best epoch and calibrates it, all by the validation pairs.
    After an interruption, the same call resumes.

    Args:
        name: One of `list_models()`.
        pairs: The training pairs: anything that `nli_zoo.data.read_pairs` takes.
        validation: Likewise. By default, some of `pairs` are held out.
        out: The run's folder.
        start_from: A preset or a saved model of that architecture, to fine-tune.
        labels: The classes. By default, those that `pairs` has.
        columns: How to read both sources.
        options: Keywords for `nli_zoo.build`.
        overwrite: Whether to replace a finished or different run in `out`.
        strategy: A `tf.distribute` strategy, or a name for `get_strategy`. With several
            workers, all must be able to read `out`.
        **settings: Attributes of `nli_zoo.training.Settings`, such as `epochs`,
            `class_weights` and `seed`.
    """
    if isinstance(strategy, str):
        strategy = get_strategy(strategy)
    for setting in settings:
        check_choice(
            "setting", setting, [each.name for each in dataclasses.fields(Settings)]
        )
    chosen = {key: value for key, value in settings.items() if value is not None}
    base = Settings.for_model(name, options=dict(options or {}), **chosen)
    pairs = _read(pairs, columns)
    labels = list(find_labels(pairs) if labels is None else check_labels(labels))
    pairs.label_ids(labels)
    if validation is None:
        pairs, validation = hold_out(pairs, base.seed)
        note(f"Holding out {len(validation):,} pairs, and training on {len(pairs):,}.")
    else:
        validation = _read(validation, columns)

    changes = _suited_to(len(pairs), base, chosen.get("batch_size"))
    changes["options"] = base.options | {"labels": labels}
    if start_from is not None:
        changes["start_from"] = (
            start_from if is_preset(start_from) else os.path.abspath(start_from)
        )
        changes["options"] = {**(options or {}), "labels": labels}
        changes["learning_rate"] = base.learning_rate * _FINE_TUNING_RATE
    final = dataclasses.replace(base, **changes | chosen)
    run.train(
        (pairs, validation),
        final,
        out,
        overwrite=overwrite,
        export=False,
        strategy=strategy,
    )
    return load(os.path.join(out, "model"))


def _read(source: Any, columns: Columns | None) -> Pairs:
    """Reads pairs, and forgets the label of each that has a teacher's probabilities."""
    pairs = copy.copy(read_pairs(source, columns, keep=()))
    if pairs.labels and pairs.probabilities:
        rows = zip(pairs.labels, pairs.probabilities, strict=True)
        pairs.labels = [None if shares else label for label, shares in rows]
    return pairs


def _suited_to(count: int, base: Settings, batch_size: int | None) -> dict[str, Any]:
    if batch_size is None:
        batch_size = min(
            max(count // _STEPS_PER_EPOCH, _SMALLEST_BATCH), base.batch_size
        )
    needed = math.ceil(_LEAST_STEPS / math.ceil(count / batch_size))
    epochs = max(base.epochs, min(needed, _MOST_EPOCHS))
    # Small validation sets are noisy, and the best epochs come as the rate falls.
    return {
        "batch_size": batch_size,
        "epochs": epochs,
        "patience": max(base.patience, epochs // 2),
    }
