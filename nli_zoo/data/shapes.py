"""Chooses the few shapes that XLA has to compile for a corpus."""

import numpy as np

MOST_SHAPES = 8
_WIDTHS_TRIED = 40


def choose_widths(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns at most `MOST_SHAPES` rows of widths, and which row each pair takes.

    Args:
        lengths: `int[pairs, sides]`. The widths are those that pad them least.
    """
    tried = [_candidates(side) for side in lengths.T]
    grid = np.stack(np.meshgrid(*tried, indexing="ij"), axis=-1).reshape(-1, len(tried))
    steps = list(map(np.searchsorted, tried, lengths.T, strict=True))
    cells, cell_of, counts = np.unique(
        np.ravel_multi_index(steps, list(map(len, tried))),
        return_inverse=True,
        return_counts=True,
    )
    fits = (grid[:, None] >= grid[cells]).all(axis=2)
    costs = np.where(fits, grid.sum(axis=1, keepdims=True), np.inf)

    # The widest is always needed. Each of the others is chosen, and then chosen again.
    chosen = [len(grid) - 1] * MOST_SHAPES
    for place in [*range(1, MOST_SHAPES)] * 4:
        without = costs[chosen[:place] + chosen[place + 1 :]].min(axis=0)
        chosen[place] = int((np.minimum(costs, without) @ counts).argmin())
    return grid[chosen], costs[chosen].argmin(axis=0)[cell_of]


def _candidates(lengths: np.ndarray) -> np.ndarray:
    """Returns lengths that occur, a small ratio apart, ending with the greatest."""
    found = np.unique(lengths)
    wanted = np.geomspace(max(found[0], 1), max(found[-1], 1), _WIDTHS_TRIED).round()
    return np.unique(found[np.searchsorted(found, wanted).clip(max=len(found) - 1)])
