"""Times `fit` beside the same models in PyTorch, on shuffled, padded batches."""

from functools import partial

import numpy as np
import torch
from peers.recurrent import Lstm, WordByWord
from timing import Job, pairs_per_second, print_table, run_each

import nli_zoo
from nli_zoo.text import Vocabulary

BATCH_SIZE = 128
STEPS, PEER_STEPS = 150, 25
PEERS = {"lstm": Lstm, "word_by_word_attention": WordByWord}


def run(train: nli_zoo.Pairs) -> None:
    """Prints a Markdown table of pairs a second."""
    words = Vocabulary.from_texts(train.texts)
    pairs = train.take(np.random.default_rng(0).permutation(len(train))[:50_000])
    work: dict[tuple[str, str], Job] = {}
    for name, peer in PEERS.items():
        model = nli_zoo.build(name, vocabulary=words, vectors=None)
        ours = model.dataset(pairs, shuffle=True, batch_size=BATCH_SIZE).take(STEPS)
        work[name, "nli_zoo"] = partial(model.fit, ours, verbose=0), STEPS * BATCH_SIZE
        plain = model.dataset(pairs, shuffle=False, batch_size=BATCH_SIZE)
        batches = [
            [
                torch.tensor(each).long()
                for each in (x["premise_tokens"], x["hypothesis_tokens"], y)
            ]
            for x, y in plain.take(PEER_STEPS).as_numpy_iterator()
        ]
        for kind in ("Adam", "SparseAdam"):
            step = peer(len(words) + 1, sparse=kind != "Adam").step
            work[name, kind] = partial(run_each, step, batches), PEER_STEPS * BATCH_SIZE
    rates = pairs_per_second(work)
    kinds = ("nli_zoo", "Adam", "SparseAdam")
    print_table(
        [
            "Model",
            "nli_zoo",
            "PyTorch",
            "With `SparseAdam`",
            "x PyTorch",
            "x `SparseAdam`",
        ],
        (
            [
                f"`{name}`",
                *(f"{rates[name, kind]:,.0f}" for kind in kinds),
                *(
                    f"{rates[name, kinds[0]] / rates[name, kind]:.1f}"
                    for kind in kinds[1:]
                ),
            ]
            for name in PEERS
        ),
    )
