"""Predicts with a preset, fine-tunes it on a sample, and queries its export."""

import tempfile
from collections.abc import Iterable

import keras
import tensorflow as tf

import nli_zoo

PREMISE = "A tall woman is playing a violin on a stage."
HYPOTHESES = [
    "A person is making music.",
    "A woman is playing a violin for her family.",
    "A woman is asleep in bed.",
]


def show(answers: Iterable[tuple[str, float]]) -> None:
    """Prints each hypothesis with its label and that label's probability."""
    for hypothesis, (label, share) in zip(HYPOTHESES, answers, strict=True):
        print(f"  {label:<13} {share:.2f}  {hypothesis}")


def main() -> None:
    """Runs the demo."""
    keras.utils.set_random_seed(0)
    model = nli_zoo.load("tbcnn_pair_snli")
    print(f"Premise: {PREMISE}")
    show(
        (label, shares[label]) for label, shares in model.classify(PREMISE, HYPOTHESES)
    )

    train, validation, _ = nli_zoo.data.load_sample()
    print(
        f"\nFine-tuning on {len(train):,} model-written pairs: a toy, not a benchmark."
    )
    model.fit(
        model.dataset(train, shuffle=True, batch_size=32),
        validation_data=model.dataset(validation, shuffle=False),
        verbose=2,
    )

    with tempfile.TemporaryDirectory() as folder:
        served = tf.saved_model.load(str(nli_zoo.export(model, folder)))
    reply = served.signatures["serving_default"](
        premise=tf.constant([PREMISE] * len(HYPOTHESES)),
        hypothesis=tf.constant(HYPOTHESES),
    )
    print("\nFrom the exported SavedModel, on raw text:")
    labels, shares = reply["label"].numpy(), reply["probabilities"].numpy()
    show(zip(labels.astype(str), shares.max(axis=1), strict=True))


if __name__ == "__main__":
    main()
