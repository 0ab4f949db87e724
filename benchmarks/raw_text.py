"""Times every model from raw text to labels, beside the cross-encoder."""

import statistics
import tempfile
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from peers.cross_encoder import Default, Int8
from timing import Job, pairs_per_second, print_table, seconds

import nli_zoo
from nli_zoo.training import Settings
from nli_zoo.training.run_table import MEASURED, RunLog

PEER_PAIRS, SLOW_PAIRS, SINGLES, SCORED_PAIRS = 256, 2_000, 40, 2_000


def open_model(name: str, words: nli_zoo.Pairs) -> nli_zoo.PairClassifier:
    """Returns a preset, or an untrained model with its recipe's options."""
    if name in nli_zoo.list_presets():
        return nli_zoo.load(name)
    options = Settings.for_model(name, options={"vectors": None}).options
    return nli_zoo.build(name, vocabulary=words, **options)


def without_repeats(pairs: nli_zoo.Pairs) -> nli_zoo.Pairs:
    """Returns pairs in which no sentence comes twice, in a random order."""
    seen: set[str] = set()
    rows = []
    for row in np.random.default_rng(0).permutation(len(pairs)).tolist():
        if seen.isdisjoint(both := (pairs.premises[row], pairs.hypotheses[row])):
            seen.update(both)
            rows.append(row)
    return pairs.take(rows)


def accuracy(name: str) -> float:
    """Returns a preset's or an architecture's SNLI test accuracy, as on record."""
    if name in nli_zoo.list_presets():
        return nli_zoo.presets.card(name)["accuracy"]["SNLI test"]
    runs = RunLog(MEASURED).read()
    return 100 * statistics.mean(r["test_accuracy"] for r in runs if r["row"] == name)


def one_by_one(classify: Any, pairs: nli_zoo.Pairs) -> float:
    """Returns the median milliseconds for a pair that has not been seen before."""
    rows = zip(pairs.premises[:SINGLES], pairs.hypotheses, strict=False)
    times = [
        seconds(partial(classify, [first], [second]), 1e-9) for first, second in rows
    ]
    return 1000 * statistics.median(times)


def served(model: nli_zoo.PairClassifier) -> Any:
    """Returns `classify`, through the model's export."""
    with tempfile.TemporaryDirectory() as folder:
        loaded = tf.saved_model.load(str(nli_zoo.export(model, folder)))
    return lambda premises, hypotheses: loaded.signatures["serving_default"](
        premise=tf.constant(premises), hypothesis=tf.constant(hypotheses)
    )["label"].numpy()


def run(snli: nli_zoo.data.Splits, names: list[str]) -> list[dict[str, Any]]:
    """Prints a Markdown table, and returns its figures."""
    pairs = without_repeats(snli.validation + snli.test)
    labelled = np.flatnonzero(snli.test.is_labelled())[:SCORED_PAIRS]
    scored = snli.test.take(labelled)
    calls: dict[str, Any] = {}
    counts, accuracies = {}, {}
    for name, peer in (("cross-encoder", Default()), ("cross-encoder, int8", Int8())):
        calls[name], counts[name] = peer.classify, PEER_PAIRS
        found = peer.classify(scored.premises, scored.hypotheses)
        accuracies[name] = 100 * np.mean(np.array(found) == scored.labels)
    for name in names:
        model, is_preset = open_model(name, pairs), name in nli_zoo.list_presets()
        for own in (name, f"{name}, SavedModel")[: 1 + is_preset]:
            calls[own] = model.classify if own == name else served(model)
            counts[own] = SLOW_PAIRS if name == "esim" else len(pairs)
            accuracies[own] = accuracy(name)

    work: dict[tuple[str, str], Job] = {
        (name, ""): (partial(calls[name], pairs.premises[:n], pairs.hypotheses[:n]), n)
        for name, n in counts.items()
    }
    rates = pairs_per_second(work)
    figures: list[dict[str, Any]] = [
        {
            "model": name,
            "accuracy": round(float(accuracies[name]), 2),
            "pairs a second": round(rates[name, ""], 1),
            "milliseconds for one": round(one_by_one(call, pairs), 2),
        }
        for name, call in calls.items()
    ]
    default, int8 = figures[:2]
    print(f"\n{len(pairs):,} pairs, with no sentence repeated.")
    print_table(
        ["Model", "Pairs a second", "x default", "x int8", "One pair, ms", "x default"],
        (
            [
                row["model"],
                f"{row['pairs a second']:,.0f}",
                *(
                    f"{row['pairs a second'] / each['pairs a second']:.1f}"
                    for each in (default, int8)
                ),
                f"{row['milliseconds for one']:.1f}",
                f"{default['milliseconds for one'] / row['milliseconds for one']:.1f}",
            ]
            for row in figures
        ),
    )
    return figures
