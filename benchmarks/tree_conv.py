"""Times TBCNN-pair's `fit` and `predict` on real trees, beside two references."""

from functools import partial
from typing import Any

import keras
import numpy as np
import spacy
import tensorflow as tf
from peers.baseline import Baseline
from peers.flat_batch import FlatBatch, plain_weights
from peers.geometric import Geometric
from timing import Job, pairs_per_second, print_table, run_each

import nli_zoo
from nli_zoo.text.pipelines import DEFAULT_PIPELINE

PAIRS = 51_200
WORDS = 35_000
# Steps in a round, by batch size: a second or two of training for each contender.
STEPS = {
    50: {"nli_zoo": 300, "baseline": 20, "RGCNConv": 5},
    512: {"nli_zoo": 100, "baseline": 12, "RGCNConv": 2},
}
# For each row of the table, our task and the references'.
COMPARISONS = {
    "Training, `fit`": ("training", "training"),
    "Inference, bare call": ("inference", "inference"),
    "Inference, `predict`": ("predict", "inference"),
}


def jobs(
    model: nli_zoo.PairClassifier, pairs: nli_zoo.Pairs, batch_size: int
) -> dict[tuple[str, str], Job]:
    """Returns each (task, contender)'s work for a round, and its number of pairs."""
    steps = STEPS[batch_size]
    dataset = model.dataset(pairs, shuffle=True, batch_size=batch_size, seed=0)
    dataset = dataset.take(steps["nli_zoo"])
    batches = list(dataset)
    count = sum(len(labels) for _, labels in batches)
    inputs = [each for each, _ in batches]
    traced = tf.function(model, input_signature=[dataset.element_spec[0]])
    work: dict[tuple[str, str], Job] = {
        ("training", "nli_zoo"): (partial(model.fit, dataset, verbose=0), count),
        ("inference", "nli_zoo"): (partial(run_each, traced, inputs), count),
        ("predict", "nli_zoo"): (partial(model.predict, dataset, verbose=0), count),
    }
    weights = plain_weights(model)
    reference: Any
    for name, reference in (
        ("baseline", Baseline(weights)),
        ("RGCNConv", Geometric(weights)),
    ):
        flat = [
            FlatBatch(*map(reference.convert, FlatBatch.of(*batch)))
            for batch in batches[: steps[name]]
        ]
        gap = np.abs(
            np.asarray(reference.predict(flat[0])) - model(batches[0][0])
        ).max()
        print(f"Batch {batch_size}: probabilities differ from {name}'s by {gap:.0e}.")
        if not gap < 1e-4:
            raise SystemExit(
                "The models disagree, so their timings cannot be compared."
            )
        for task, step in (
            ("training", reference.train),
            ("inference", reference.predict),
        ):
            work[task, name] = (
                partial(run_each, step, flat),
                sum(len(each.labels) for each in flat),
            )
    return work


def run(train: nli_zoo.Pairs) -> None:
    """Prints a Markdown table of pairs a second."""
    keras.utils.set_random_seed(0)
    pairs = train.take(np.flatnonzero(train.is_labelled())[:PAIRS])
    labels = spacy.load(DEFAULT_PIPELINE).pipe_labels["parser"]
    relations = [label for label in labels if label != "ROOT"]
    model = nli_zoo.build(
        "tbcnn_pair", vocabulary=pairs, vocabulary_size=WORDS, relations=relations
    )
    print(f"{model.preprocessor.num_relations} relations, {WORDS:,} words.")

    table = []
    for batch_size in STEPS:
        rates = pairs_per_second(jobs(model, pairs, batch_size))
        for title, (our_task, task) in COMPARISONS.items():
            ours = rates[our_task, "nli_zoo"]
            others = [rates[task, name] for name in ("baseline", "RGCNConv")]
            cells = [f"{rate:,.0f}" for rate in (ours, *others)]
            cells += [f"{ours / other:.1f}" for other in others]
            table.append([title, batch_size, *cells])
    names = ["Baseline", "RGCNConv"]
    print_table(["Task", "Batch", "nli_zoo", *names, *(f"x {n}" for n in names)], table)
