"""`lstm` and `word_by_word_attention`, as `build` gives them, in plain PyTorch."""

import torch
from torch import nn

UNITS = 100
type Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def last(states: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
    """Returns each padded sentence's state at its last word."""
    return states[torch.arange(len(states)), (tokens > 0).sum(1) - 1]


class Model(nn.Module):
    """Word vectors, their projection and a training step.

    Args:
        words: The size of the vocabulary.
        sparse: Whether to update only the word vectors that a batch used.
    """

    def __init__(self, words: int, sparse: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, 300, sparse=sparse)
        self.project = nn.Sequential(
            self.embedding, nn.Dropout(0.1), nn.Linear(300, UNITS)
        )
        self.optimizers: list[torch.optim.Optimizer] = []

    def step(self, batch: Batch) -> None:
        if not self.optimizers:
            table, *others = self.parameters()
            kind = torch.optim.SparseAdam if self.embedding.sparse else torch.optim.Adam
            self.optimizers = [kind([table]), torch.optim.Adam(others)]
        self.zero_grad()
        nn.functional.cross_entropy(self(*batch[:2]), batch[2]).backward()
        for optimizer in self.optimizers:
            optimizer.step()


class Lstm(Model):
    """Two last states, concatenated, through three tanh layers."""

    def __init__(self, words: int, sparse: bool) -> None:
        super().__init__(words, sparse)
        self.lstm = nn.LSTM(UNITS, UNITS, batch_first=True)
        self.classify = nn.Sequential(nn.Dropout(0.05))
        for _ in range(3):
            self.classify.extend([nn.Linear(200, 200), nn.Tanh(), nn.Dropout(0.05)])
        self.classify.append(nn.Linear(200, 3))

    def forward(self, *sides: torch.Tensor) -> torch.Tensor:
        vectors = [last(self.lstm(self.project(ids).tanh())[0], ids) for ids in sides]
        return self.classify(torch.cat(vectors, 1))


class WordByWord(Model):
    """Conditional encoding, with attention at each word of the hypothesis."""

    def __init__(self, words: int, sparse: bool) -> None:
        super().__init__(words, sparse)
        self.first, self.second = (
            nn.LSTM(UNITS, UNITS, batch_first=True) for _ in "ab"
        )
        self.key, self.query, self.recur, self.carry = (
            nn.Linear(UNITS, UNITS) for _ in "abcd"
        )
        self.score = nn.Linear(UNITS, 1, bias=False)
        self.classify = nn.Sequential(
            nn.Linear(2 * UNITS, UNITS),
            nn.Tanh(),
            nn.Dropout(0.05),
            nn.Linear(UNITS, 3),
        )

    def forward(self, premise: torch.Tensor, hypothesis: torch.Tensor) -> torch.Tensor:
        packed = nn.utils.rnn.pack_padded_sequence(
            self.project(premise), (premise > 0).sum(1), True, enforce_sorted=False
        )
        packed, (_, memory) = self.first(packed)
        states = nn.utils.rnn.pad_packed_sequence(packed, True)[0]
        others = self.second(self.project(hypothesis), (0 * memory, memory))[0]
        keys, summary = self.key(states), 0 * memory[0]
        for query, token in zip(
            self.query(others).unbind(1), hypothesis.T, strict=True
        ):
            hidden = (keys + (query + self.recur(summary))[:, None]).tanh()
            scores = self.score(hidden)[..., 0].masked_fill(premise == 0, -1e9)
            attended = (scores.softmax(1)[:, None] @ states)[:, 0]
            updated = attended + self.carry(summary).tanh()
            summary = torch.where(token[:, None] > 0, updated, summary)
        return self.classify(torch.cat([summary, last(others, hypothesis)], 1))
