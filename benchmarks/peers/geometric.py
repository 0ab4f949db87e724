"""TBCNN-pair, written with PyTorch Geometric."""

from functools import partial

import numpy as np
import torch
from torch_geometric.nn import RGCNConv, global_max_pool

from peers.flat_batch import DROPOUT, FlatBatch


class Geometric:
    """PyTorch Geometric's `RGCNConv`, as pip installs it, and PyTorch's Adam."""

    def __init__(self, weights: list[np.ndarray], device: str = "cpu") -> None:
        self.convert = partial(torch.tensor, device=device)
        table, parent, kernels, bias, *dense = (
            torch.nn.Parameter(self.convert(each)) for each in weights
        )
        self.table, self.dense = table, dense
        self.convolution = RGCNConv(*parent.shape, len(kernels), aggr="add")
        self.convolution.root = parent
        self.convolution.weight = kernels
        self.convolution.bias = bias
        self.optimizer = torch.optim.Adam(
            [table, *self.convolution.parameters(), *dense]
        )

    def _logits(self, batch: FlatBatch, dropout: float) -> torch.Tensor:
        hidden, hidden_bias, output, output_bias = self.dense
        words = torch.nn.functional.embedding(batch.tokens, self.table)
        edges = torch.stack([batch.children, batch.parents])
        features = self.convolution(words, edges, batch.relations).relu()
        pooled = global_max_pool(features, batch.sentences)
        first, second = (pooled @ hidden + hidden_bias).tanh().chunk(2)
        match = torch.cat([first, second, first - second, first * second], 1)
        return torch.nn.functional.dropout(match, dropout) @ output + output_bias

    def train(self, batch: FlatBatch) -> None:
        self.optimizer.zero_grad()
        logits = self._logits(batch, DROPOUT)
        torch.nn.functional.cross_entropy(logits, batch.labels).backward()
        self.optimizer.step()

    def predict(self, batch: FlatBatch) -> torch.Tensor:
        with torch.inference_mode():
            return self._logits(batch, 0.0).softmax(1)
