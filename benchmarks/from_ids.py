"""Times architectures side by side on SNLI, from ids: `fit`, and `probabilities`."""

from collections.abc import Sequence
from functools import partial

from timing import Job, pairs_per_second, print_table

import nli_zoo
from nli_zoo.data import EncodedPairs
from nli_zoo.training import Settings

BATCH_SIZE = 128
STEPS = 20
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


def run(
    splits: nli_zoo.data.Splits, names: Sequence[str] = ("esim", "tbcnn_align")
) -> None:
    """Prints a Markdown table of pairs a second, and ratios to the first model."""
    work = {key: job for name in names for key, job in jobs(name, splits).items()}
    rates, first = pairs_per_second(work), names[0]
    rows = [[f"`{name}`"] for name in names]
    for task in ("training", "inference"):
        for name, row in zip(names, rows, strict=True):
            rate = rates[task, name]
            row += [f"{rate:,.0f}", f"{rate / rates[task, first]:.1f}"]
    print_table(
        ["Model", "Training", f"x `{first}`", "Inference", f"x `{first}`"], rows
    )
