"""The one training routine: pairs in; a model, its metrics and its export out."""

import hashlib
import json
import math
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras

from nli_zoo.data import EncodedPairs, Pairs, Splits
from nli_zoo.data.label_names import NLI_LABELS
from nli_zoo.evaluation.scoring import evaluate
from nli_zoo.layers import WordEmbedding
from nli_zoo.messages import note
from nli_zoo.models.adapting import adapt, calibrate
from nli_zoo.models.building import build
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.models.parts import leaf_layers
from nli_zoo.models.saving import load
from nli_zoo.serving import saved_model
from nli_zoo.text.limits import check_readable
from nli_zoo.training.class_weights import class_weights, weighted
from nli_zoo.training.run_folder import History, RunFolder
from nli_zoo.training.settings import Settings

_EVALUATION_BATCH_SIZE = 512


def train(
    splits: Sequence[Pairs],
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    export: bool = True,
) -> dict[str, Any]:
    """Trains a model; and calibrates, scores and exports its best epoch.

    Called again with the same data and settings, it resumes from the last finished
    epoch; or, if the run had finished, returns the same metrics.

    Args:
        splits: Labelled train, validation and test pairs. The last may be left out.
        settings: The model and how to train it.
        out: Gets `model`, `metrics.json`, `logs` and `serving/1`.
        overwrite: Whether to replace a finished or different run in `out`.
        export: Whether to write `serving/1`.

    Returns:
        What `metrics.json` holds.
    """
    keras.utils.set_random_seed(settings.seed)
    named = dict(zip(Splits._fields, splits, strict=False))
    for pairs in splits:  # A bad row should not wait behind vectors and parsing.
        pairs.distributions(settings.options.get("labels", NLI_LABELS))
        check_readable(pairs.texts, pairs.locate_text)
    model, origin = _starting_model(named["train"], settings, Path(out))
    weights = class_weights(settings.class_weights, named["train"], model.labels)
    recorded = settings.as_json()
    text_handling = json.dumps(model.preprocessor.get_config()).encode()
    description = {
        **recorded,
        "data": [pairs.digest() for pairs in splits],
        "starting model": origin,
        "preprocessor": hashlib.sha256(text_handling).hexdigest()[:16],
    }

    folder = RunFolder(Path(out))
    with folder.locked():
        continues = folder.continues(description, overwrite=overwrite)
        if continues and folder.metrics.exists():
            note(f"{folder.root} already holds this run, finished.")
            return dict(json.loads(folder.metrics.read_bytes()))
        soft = any(pairs.probabilities for pairs in splits)
        training, validation = (
            weighted(
                EncodedPairs.encode(pairs, model.preprocessor, model.labels, soft=soft),
                weights,
            )
            for pairs in splits[:2]
        )
        if not continues:  # Only now that the new data is known to be good.
            folder.start(description)
        history = _fit(model, training, validation, settings, folder)

        best = load(folder.model)
        metrics = {
            **_scores(best, named),
            "train_pairs": len(training),
            "skipped_pairs": sum(int((~each.is_labelled()).sum()) for each in splits),
            "training_seconds": sum(epoch["seconds"] for epoch in history),
            "best_epoch": _best_epoch(history),
            "parameters": best.count_params(),
            "embedding_parameters": _embedding_parameters(best),
            "seed": settings.seed,
            "settings": recorded,
            "history": history,
        }
        if export and not saved_model.latest_version(folder.serving):
            saved_model.export(best, folder.serving)
        folder.write_json(folder.metrics, metrics)
        folder.checkpoint.unlink()
        return metrics


def _starting_model(
    pairs: Pairs, settings: Settings, out: Path
) -> tuple[PairClassifier, str | None]:
    """Returns the model to train, and a digest of any that it was adapted from."""
    if settings.start_from is None:
        return build(settings.model, **{"vocabulary": pairs, **settings.options}), None
    if Path(settings.start_from).resolve() == (out / "model").resolve():
        raise ValueError(
            f"Fine-tuning into {out} would replace the model that it starts from. "
            "Choose another folder."
        )
    source = load(settings.start_from)
    if source.name != settings.model:
        raise ValueError(
            f"{settings.start_from} is {source.name!r}, not {settings.model!r}."
        )
    digest = hashlib.sha256(b"".join(each.tobytes() for each in source.get_weights()))
    labels = settings.options.get("labels", NLI_LABELS)
    return adapt(source, pairs.texts, labels), digest.hexdigest()[:16]


def _fit(
    model: PairClassifier,
    training: EncodedPairs,
    validation: EncodedPairs,
    settings: Settings,
    folder: RunFolder,
) -> History:
    # What is saved is a copy with a fresh optimizer. With this run's, whose schedule
    # ends at zero, a later `fit` would quietly learn nothing.
    copy = PairClassifier.from_config(model.get_config())
    copy.compile_for_labels()
    steps = len(training.dataset(settings.batch_size, shuffle=True, seed=0))
    model.compile_for_labels(
        settings.make_optimizer(steps),
        soft=training.labels is not None and training.labels.ndim == 2,
    )
    if history := folder.restore_checkpoint(model):
        note(f"Resuming after epoch {len(history)}.")

    for epoch in range(len(history), settings.epochs):
        if epoch - _best_epoch(history) >= settings.patience:
            note(f"Stopping: no gain since epoch {_best_epoch(history)}.")
            break
        # Seeding each epoch makes a resumed run match an unbroken one.
        order = (settings.seed << 20) + epoch + 1
        started = time.perf_counter()
        logs = model.fit(
            training.dataset(settings.batch_size, shuffle=True, seed=order),
            validation_data=validation.dataset(_EVALUATION_BATCH_SIZE, shuffle=False),
            initial_epoch=epoch,
            epochs=settings.epochs,
            callbacks=[
                keras.callbacks.TensorBoard(str(folder.logs), write_graph=False),
                _OneEpoch(),
            ],
            verbose=1 if sys.stdout.isatty() else 2,
        ).history
        logs["seconds"] = [time.perf_counter() - started]
        history.append({name: float(values[0]) for name, values in logs.items()})
        if not math.isfinite(history[-1]["loss"]):
            raise ValueError(
                f"The loss diverged in epoch {epoch + 1}. Lower `learning_rate`."
            )
        if _best_epoch(history) == epoch + 1:
            copy.set_weights(model.get_weights())
            calibrate(copy, validation)
            folder.save_model(copy)
        folder.save_checkpoint(model, history)
    return history


class _OneEpoch(keras.callbacks.Callback):
    """Ends `fit` after an epoch, while it still shows "Epoch 2/8" and not "2/2"."""

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.model.stop_training = True


def _best_epoch(history: History) -> int:
    """Counts from 1, takes the first of equals, and gives 0 before any epoch."""
    scores = [epoch["val_accuracy"] for epoch in history]
    return scores.index(max(scores)) + 1 if scores else 0


def _scores(model: PairClassifier, splits: dict[str, Pairs]) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    for name in sorted(splits.keys() - {"train"}):
        found = evaluate(model, splits[name], cache=True)
        has_genres = "genre" in found.pairs.columns
        scores |= {
            f"{name}_accuracy": found.accuracy,
            f"{name}_pairs": len(found.pairs),
            f"{name}_genres": found.slices("genre") if has_genres else {},
        }
    return scores


def _embedding_parameters(model: PairClassifier) -> int:
    """Papers leave word vectors out of their counts."""
    tables = [each for each in leaf_layers(model) if isinstance(each, WordEmbedding)]
    return sum(table.count_params() for table in tables)
