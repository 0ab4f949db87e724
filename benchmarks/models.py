"""Times architectures side by side on SNLI, from ids: `fit`, and `probabilities`."""

import argparse
from functools import partial

from timing import Job, pairs_per_second

import nli_zoo
from nli_zoo.data import EncodedPairs
from nli_zoo.training import Settings

BATCH_SIZE = 128
STEPS = 12
INFERENCE_PAIRS = 2_000


def jobs(name: str, splits: nli_zoo.data.Splits) -> dict[tuple[str, str], Job]:
    """Returns a model's work for a round. Every model gets the same batches."""
    settings = Settings.for_model(name, options={"vectors": None})
    model = nli_zoo.build(name, vocabulary=splits.validation, **settings.options)
    model.compile_for_labels(settings.make_optimizer(1_000))
    batches = model.dataset(
        splits.validation, shuffle=True, batch_size=BATCH_SIZE, seed=0
    )
    batches = batches.take(STEPS).cache()
    count = sum(len(labels) for _, labels in batches)
    pairs = splits.test.take(range(min(INFERENCE_PAIRS, len(splits.test))))
    encoded = EncodedPairs.encode(pairs, model.preprocessor, model.labels)
    return {
        ("training", name): (partial(model.fit, batches, verbose=0), count),
        ("inference", name): (partial(model.probabilities, encoded), len(encoded)),
    }


def main() -> None:
    """Prints a Markdown table of pairs a second."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["esim", "tbcnn_align"])
    parser.add_argument("--data", help="SNLI, as for recipes/snli.py")
    args = parser.parse_args()
    splits = nli_zoo.data.load_snli(args.data)
    work = {key: job for name in args.models for key, job in jobs(name, splits).items()}
    rates, first = pairs_per_second(work), args.models[0]
    print(f"| Model | Training | x `{first}` | Inference | x `{first}` |")
    print("|---" * 5 + "|")
    for name in args.models:
        cells = [
            f"{rates[task, name]:,.0f} | {rates[task, name] / rates[task, first]:.1f}"
            for task in ("training", "inference")
        ]
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
