"""Runs `fit` an epoch at a time, with early stopping and checkpoints between."""

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import keras

from nli_zoo.data import EncodedPairs
from nli_zoo.messages import note
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.training.checkpoints import History, checkpoint_of, restore
from nli_zoo.training.hindsight import Hindsight
from nli_zoo.training.run_folder import RunFolder
from nli_zoo.training.settings import Settings
from nli_zoo.training.strategies import from_chief, is_chief

_EVALUATION_BATCH_SIZE = 512


def fit(
    model: PairClassifier,
    training: EncodedPairs,
    validation: EncodedPairs,
    settings: Settings,
    folder: RunFolder,
    keep_best: Callable[[], None],
) -> History:
    """Trains on from the folder's checkpoint. Every worker calls this.

    The chief alone touches `folder`, and calls `keep_best` after each best epoch.
    """
    strategy = model.distribute_strategy
    chief = is_chief(strategy)
    with strategy.scope():
        hindsight = _compile(model, training, settings)
    past = [hindsight.past] if hindsight else []
    if history := restore(model, past, from_chief(strategy, folder.read_checkpoint)):
        note(f"Resuming after epoch {len(history)}.")

    # Order is nothing to a score, and shuffled batches have less padding.
    checks = validation.dataset(
        model.batching(_EVALUATION_BATCH_SIZE, shuffle=True, seed=0)
    )
    for epoch in range(len(history), settings.epochs):
        if epoch - best_epoch(history) >= settings.patience:
            note(f"Stopping: no gain since epoch {best_epoch(history)}.")
            break
        # Seeding each epoch makes a resumed run match an unbroken one.
        order = (settings.seed << 20) + epoch + 1
        callbacks = [_OneEpoch()]
        if chief:
            callbacks.append(
                keras.callbacks.TensorBoard(str(folder.logs), write_graph=False)
            )
        share = settings.hindsight * epoch / max(settings.epochs - 1, 1)
        lessons = hindsight.lessons(share) if hindsight else training
        started = time.perf_counter()
        logs = model.fit(
            lessons.dataset(
                model.batching(settings.batch_size, shuffle=True, seed=order)
            ),
            validation_data=checks,
            initial_epoch=epoch,
            epochs=settings.epochs,
            callbacks=callbacks,
            verbose=1 if sys.stdout.isatty() else 2,
        ).history
        logs["seconds"] = [time.perf_counter() - started]
        history.append({name: float(values[0]) for name, values in logs.items()})
        if not math.isfinite(history[-1]["loss"]):
            raise ValueError(
                f"The loss diverged in epoch {epoch + 1}. Lower `learning_rate`."
            )
        if hindsight:
            hindsight.end_epoch()
        if chief:
            if best_epoch(history) == epoch + 1:
                keep_best()
            folder.write_checkpoint(checkpoint_of(model, past, history))
    return history


def _compile(
    model: PairClassifier, training: EncodedPairs, settings: Settings
) -> Hindsight | None:
    """Compiles the model for the whole run, and returns any hindsight that it has."""
    soft = training.labels is not None and training.labels.ndim == 2
    model.compile_for_labels(soft=soft)  # Settles whether shapes are fixed.
    steps = len(training.dataset(model.batching(settings.batch_size, shuffle=True)))
    optimizer = settings.make_optimizer(steps)
    model.compile_for_labels(optimizer, soft=soft)
    if not settings.hindsight:
        return None
    hindsight = Hindsight(training, len(model.labels))
    model.compile(optimizer, hindsight.loss, weighted_metrics=[hindsight.accuracy])
    return hindsight


class _OneEpoch(keras.callbacks.Callback):
    """Ends `fit` after an epoch, while it still shows "Epoch 2/8" and not "2/2"."""

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.model.stop_training = True


def best_epoch(history: History) -> int:
    """Counts from 1, takes the first of equals, and gives 0 before any epoch."""
    scores = [epoch["val_accuracy"] for epoch in history]
    return scores.index(max(scores)) + 1 if scores else 0
