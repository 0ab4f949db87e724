"""Times TBCNN-pair's `fit` and `predict` on real trees, beside two references."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import spacy
import tensorflow as tf
from references import Baseline, FlatBatch, Geometric
from timing import Job, pairs_per_second

import nli_zoo
from nli_zoo.text.pipelines import DEFAULT_PARSER

PAIRS = 102_400  # A whole number of batches at either size.
WORDS = 35_000
# Steps in a round, by batch size: a few seconds of training for each contender.
STEPS = {
    50: {"nli_zoo": 200, "baseline": 40, "RGCNConv": 10},
    512: {"nli_zoo": 100, "baseline": 20, "RGCNConv": 2},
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
    count = len(batches) * batch_size
    inputs = [each for each, _ in batches]
    traced = tf.function(model, input_signature=[dataset.element_spec[0]])
    work: dict[tuple[str, str], Job] = {
        ("training", "nli_zoo"): (partial(model.fit, dataset, verbose=0), count),
        ("inference", "nli_zoo"): (partial(run_each, traced, inputs), count),
        ("predict", "nli_zoo"): (partial(model.predict, dataset, verbose=0), count),
    }
    weights = [weight.numpy() for weight in model.trainable_weights]
    convolution = model.get_layer("siamese").encoder.get_layer("tree_conv")
    weights[2] *= convolution.child_scale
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
            work[task, name] = partial(run_each, step, flat), len(flat) * batch_size
    return work


def run_each(step: Callable[[Any], object], batches: list[Any]) -> None:
    """Runs a bare step on each batch."""
    for batch in batches:
        step(batch)


def main() -> None:
    """Prints a Markdown table of pairs a second."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="SNLI, as for recipes/snli.py")
    train = nli_zoo.data.load_snli(parser.parse_args().data).train
    keras.utils.set_random_seed(0)
    rows = zip(train.premises, train.hypotheses, train.labels or [], strict=True)
    labelled = [row for row in rows if row[2] != "-"][:PAIRS]
    pairs = nli_zoo.Pairs(*zip(*labelled, strict=True))
    labels = spacy.load(DEFAULT_PARSER).pipe_labels["parser"]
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
            table.append(f"| {title} | {batch_size} | {' | '.join(cells)} |")
    print(
        "\n| Task | Batch | nli_zoo | Baseline | RGCNConv | x baseline | x RGCNConv |"
    )
    print("|---" * 7 + "|", *table, sep="\n")


if __name__ == "__main__":
    main()
