"""What the peers of `tbcnn_pair` take. They are spared an input pipeline."""

from typing import Any, NamedTuple

import numpy as np

from nli_zoo import PairClassifier
from nli_zoo.data.pairs import SIDES

DROPOUT = 0.2


class FlatBatch(NamedTuple):
    """The premises and then the hypotheses of a batch, as one graph."""

    tokens: Any
    sentences: Any
    children: Any
    parents: Any
    relations: Any
    labels: Any

    @classmethod
    def of(cls, inputs: dict[str, Any], labels: Any) -> FlatBatch:
        """Flattens one of a model's padded batches into NumPy arrays."""
        real = {side: np.asarray(inputs[f"{side}_tokens"]) > 0 for side in SIDES}
        tokens, heads, relations = (
            np.concatenate(
                [np.asarray(inputs[f"{side}_{name}"])[real[side]] for side in SIDES]
            )
            for name in ("tokens", "heads", "relations")
        )
        lengths = np.concatenate([real[side].sum(axis=1) for side in SIDES])
        sentences = np.repeat(np.arange(len(lengths)), lengths)
        children = np.flatnonzero(heads >= 0)
        parents = (heads + (np.cumsum(lengths) - lengths)[sentences])[children]
        fields = tokens, sentences, children, parents, relations[children], labels
        return cls(*(np.asarray(field, np.int64) for field in fields))


def plain_weights(model: PairClassifier) -> list[np.ndarray]:
    """Returns the weights of the paper's architecture, with `child_scale` folded in."""
    weights = [weight.numpy() for weight in model.trainable_weights]
    weights[2] = weights[2] * model.get_encoder().get_layer("tree_conv").child_scale
    return weights
