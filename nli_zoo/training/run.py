"""The one training routine: pairs in; a model, its metrics and its export out."""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import keras

from nli_zoo.backend import tf
from nli_zoo.data import EncodedPairs, Pairs, Splits
from nli_zoo.data.label_names import NLI_LABELS
from nli_zoo.evaluation.scoring import evaluate
from nli_zoo.layers import WordEmbedding, WordLinks
from nli_zoo.messages import note
from nli_zoo.models.adapting import adapt, calibrate, copy_of
from nli_zoo.models.building import build
from nli_zoo.models.classifier import PairClassifier
from nli_zoo.models.parts import leaf_layers
from nli_zoo.models.saving import fingerprint, load
from nli_zoo.serving import saved_model
from nli_zoo.text.limits import check_readable
from nli_zoo.training.checkpoints import History
from nli_zoo.training.class_weights import class_weights, weighted
from nli_zoo.training.epochs import best_epoch, fit
from nli_zoo.training.run_folder import RunFolder
from nli_zoo.training.settings import Settings
from nli_zoo.training.strategies import from_chief, get_strategy


def train(
    splits: Sequence[Pairs],
    settings: Settings,
    out: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    export: bool = True,
    strategy: str | tf.distribute.Strategy = "auto",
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
        strategy: A `tf.distribute` strategy, or its name for `get_strategy`. With
            several workers, each makes this call and the chief alone writes.

    Returns:
        What `metrics.json` holds.
    """
    if isinstance(strategy, str):
        strategy = get_strategy(strategy)
    keras.utils.set_random_seed(settings.seed)
    for pairs in splits:  # A bad row should not wait behind vectors and parsing.
        pairs.distributions(settings.options.get("labels", NLI_LABELS))
        check_readable(pairs.texts, pairs.locate_text)
    model, origin = _starting_model(splits[0], settings, Path(out))
    weights = class_weights(settings.class_weights, splits[0], model.labels)
    description = {
        **settings.as_json(),
        "data": [pairs.digest() for pairs in splits],
        "starting model": origin,
        "preprocessor": model.preprocessor.digest(),
    }
    folder = RunFolder(Path(out))

    def as_chief(work: Callable[[], Any]) -> Any:
        return json.loads(from_chief(strategy, lambda: json.dumps(work()).encode()))

    def claim() -> tuple[bool, Any]:
        held.enter_context(folder.locked())
        continues = folder.continues(description, overwrite=overwrite)
        is_done = continues and folder.metrics.exists()
        return continues, is_done and json.loads(folder.metrics.read_bytes())

    def keep_best() -> None:
        # What is saved has a fresh optimizer. With this run's, whose schedule ends at
        # zero, a later `fit` would quietly learn nothing.
        model.set_weights(learner.get_weights())
        calibrate(model, validation)
        folder.save_model(model)

    def finish() -> dict[str, Any]:
        model.load_weights(folder.model / "model.weights.h5")
        metrics = _metrics(model, splits, settings, history)
        if export and not saved_model.latest_version(folder.serving):
            saved_model.export(model, folder.serving)
        folder.write_json(folder.metrics, metrics)
        folder.checkpoint.unlink()
        return metrics

    with contextlib.ExitStack() as held:
        continues, metrics = as_chief(claim)
        if metrics:
            note(f"{folder.root} already holds this run, finished.")
            return dict(metrics)
        soft = settings.hindsight > 0 or any(pairs.probabilities for pairs in splits)
        training, validation = (
            weighted(
                EncodedPairs.encode(pairs, model.preprocessor, model.labels, soft=soft),
                weights,
            )
            for pairs in splits[:2]
        )
        if not continues:  # Only now that the new data is known to be good.
            as_chief(lambda: folder.start(description))
        with strategy.scope():
            learner = copy_of(model, settings.precision)
        history = fit(learner, training, validation, settings, folder, keep_best)
        return dict(as_chief(finish))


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
    labels = settings.options.get("labels", NLI_LABELS)
    return adapt(source, pairs.texts, labels), fingerprint(source)


def _metrics(
    model: PairClassifier, splits: Sequence[Pairs], settings: Settings, history: History
) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    for name, pairs in zip(Splits._fields[1:], splits[1:], strict=False):
        found = evaluate(model, pairs, cache=True)
        has_genres = "genre" in found.pairs.columns
        scores |= {
            f"{name}_accuracy": found.accuracy,
            f"{name}_pairs": len(found.pairs),
            f"{name}_genres": found.slices("genre") if has_genres else {},
        }
    labelled = [each.is_labelled() for each in splits]
    return scores | {
        "train_pairs": int(labelled[0].sum()),
        "skipped_pairs": sum(int((~each).sum()) for each in labelled),
        "training_seconds": sum(epoch["seconds"] for epoch in history),
        "best_epoch": best_epoch(history),
        "parameters": model.count_params(),
        "embedding_parameters": _embedding_parameters(model),
        "seed": settings.seed,
        "settings": settings.as_json(),
        "history": history,
    }


def _embedding_parameters(model: PairClassifier) -> int:
    """Papers leave word vectors out of their counts, and a lexicon is not learned."""
    kinds = WordEmbedding, WordLinks
    tables = [each for each in leaf_layers(model) if isinstance(each, kinds)]
    return sum(table.count_params() for table in tables)
