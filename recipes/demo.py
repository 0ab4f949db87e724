"""Trains on the bundled sample, predicts, exports and queries the export."""

import tempfile

import keras
import tensorflow as tf

import nli_zoo

PREMISE = "A tall woman is playing a violin on a stage."
HYPOTHESES = [
    "A person is making music.",
    "A woman is playing a violin for her family.",
    "A woman is asleep in bed.",
]


def main() -> None:
    """Runs the demo."""
    keras.utils.set_random_seed(0)
    train, validation, _ = nli_zoo.data.load_sample()
    print(f"Training on {len(train):,} model-written pairs: a toy, not a benchmark.")
    model = nli_zoo.build("tbcnn_pair", vocabulary=train, vocabulary_size=5_000)
    model.fit(
        model.dataset(train, shuffle=True, batch_size=32),
        validation_data=model.dataset(validation, shuffle=False),
        epochs=8,
        verbose=2,
    )

    print(f"\nPremise: {PREMISE}")
    predictions = model.classify(PREMISE, HYPOTHESES)
    for hypothesis, (label, probabilities) in zip(HYPOTHESES, predictions, strict=True):
        print(f"  {label:<13} {probabilities[label]:.2f}  {hypothesis}")

    with tempfile.TemporaryDirectory() as folder:
        version = nli_zoo.export(model, folder)
        request = nli_zoo.serving.parsed_request(version, PREMISE, HYPOTHESES)
        served = tf.saved_model.load(str(version))
        reply = served.signatures["parsed"](**request)
    print("\nThe same, from the exported SavedModel:")
    rows = zip(
        HYPOTHESES, reply["label"].numpy(), reply["probabilities"].numpy(), strict=True
    )
    for hypothesis, name, scores in rows:
        print(f"  {name.decode():<13} {scores.max():.2f}  {hypothesis}")


if __name__ == "__main__":
    main()
