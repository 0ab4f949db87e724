"""Times models on whatever device Keras has, and `tbcnn_pair` beside `RGCNConv`.

It needs no corpus, no download and, with KERAS_BACKEND=jax, no TensorFlow. Its trees
are random, with SNLI's mean lengths and a like skew of words and relations.
"""

import argparse
import importlib.util
from collections.abc import Iterator
from functools import partial
from typing import Any

import keras
import numpy as np
from peers.flat_batch import FlatBatch, plain_weights
from timing import Job, pairs_per_second, print_table

import nli_zoo
from nli_zoo.data.shapes import choose_widths
from nli_zoo.models.zoo import ARCHITECTURES
from nli_zoo.text import Vocabulary

WORDS, RELATIONS = 35_000, 45
NEURAL = [name for name, row in ARCHITECTURES.items() if row.component != "tagger"]
type Batch = tuple[dict[str, np.ndarray], np.ndarray]


def random_batches(batch_size: int, count: int) -> list[Batch]:
    """Returns full batches in the shapes that a pipeline would give them."""
    draw = np.random.default_rng(0)
    lengths = draw.gamma([6, 7], [2.25, 1.1], (100_000, 2)).astype(int) + 1
    widths, groups = choose_widths(lengths)
    batches = []
    for group in draw.choice(groups, count):
        own = draw.choice(lengths[groups == group], batch_size)
        inputs: dict[str, Any] = {}
        for side, name in enumerate(("premise", "hypothesis")):
            places = np.arange(widths[group, side])
            shape, real = (batch_size, len(places)), places < own[:, side, None]
            fields = {
                "tokens": np.minimum(draw.zipf(1.25, shape), WORDS),
                "heads": np.ceil(draw.random(shape) * places) - 1,
                "relations": (draw.geometric(0.13, shape) - 1) % RELATIONS,
            }
            inputs |= {f"{name}_{k}": np.int32(v * real) for k, v in fields.items()}
        batches.append((inputs, draw.integers(3, size=batch_size, dtype="int32")))
    return batches


class Batches(keras.utils.PyDataset):
    """Ready batches, for `fit`."""

    def __init__(self, batches: list[Batch]) -> None:
        super().__init__()
        self.batches = batches

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Batch:
        return self.batches[index]


def geometric_job(model: nli_zoo.PairClassifier, batches: list[Batch]) -> Job:
    """Returns bare steps of the same model, with its batches already on the device."""
    import torch
    from peers.geometric import Geometric

    peer = Geometric(
        plain_weights(model), "cuda" if torch.cuda.is_available() else "cpu"
    )
    flat: Any = [FlatBatch(*map(peer.convert, FlatBatch.of(*each))) for each in batches]
    gap = np.abs(
        peer.predict(flat[0]).cpu().numpy() - model.predict_on_batch(batches[0][0])
    ).max()
    print(f"RGCNConv runs on {peer.table.device}. Probabilities differ by {gap:.0e}.")

    def train() -> None:
        for batch in flat:
            peer.train(batch)
        peer.table[0, 0].item()  # Waits for the device.

    return train, sum(len(labels) for _, labels in batches)


def rows(name: str, batches: list[Batch]) -> Iterator[list[str]]:
    """Times a model, and any peer that it has."""
    reads_trees = ARCHITECTURES[name].component == "parser"
    model = nli_zoo.build(
        name,
        vocabulary=Vocabulary((f"w{n}" for n in range(WORDS)), check=False),
        relations=[f"r{n}" for n in range(1, RELATIONS)] if reads_trees else None,
        vectors=None,
    )
    own = Batches([({key: x[key] for key in model.input}, y) for x, y in batches])
    pairs = sum(len(labels) for _, labels in batches)
    work: dict[tuple[str, str], Job] = {
        (name, method): (partial(getattr(model, method), own, verbose=0), pairs)
        for method in ("fit", "predict")
    }
    if name == "tbcnn_pair" and importlib.util.find_spec("torch_geometric"):
        work["RGCNConv", "fit"] = geometric_job(model, batches[: len(batches) // 4 + 1])
    rates = pairs_per_second(work)
    device = model.trainable_weights[0].value.device
    where = f"{keras.config.backend()} on {device}; XLA: {model.jit_compile}"
    yield [name, *(f"{rates[name, each]:,.0f}" for each in ("fit", "predict")), where]
    if peer := rates.get(("RGCNConv", "fit")):
        ratio = rates[name, "fit"] / peer
        yield ["RGCNConv", f"{peer:,.0f}", "", f"{name} is {ratio:.1f} x as fast"]


def main() -> None:
    """Prints a Markdown table of pairs a second."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=NEURAL, default=NEURAL)
    parser.add_argument("--batch-size", type=int, default=2_048)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--precision", default="float32")
    args = parser.parse_args()
    keras.config.set_dtype_policy(args.precision)
    batches = random_batches(args.batch_size, args.steps)
    print_table(
        ["Model", "`fit`", "`predict`", "Notes"],
        (row for name in args.models for row in rows(name, batches)),
    )


if __name__ == "__main__":
    main()
