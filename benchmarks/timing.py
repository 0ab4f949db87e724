"""Times contenders side by side."""

import statistics
import time
from collections.abc import Callable

ROUNDS = 5

# Work for one round, and its number of pairs.
Job = tuple[Callable[[], object], int]


def pairs_per_second(work: dict[tuple[str, str], Job]) -> dict[tuple[str, str], float]:
    """Returns medians over rounds. Jobs take turns, so that noise falls on all."""
    rates: dict[tuple[str, str], list[float]] = {key: [] for key in work}
    for _ in range(1 + ROUNDS):
        for key, (run, count) in work.items():
            started = time.perf_counter()
            run()
            rates[key].append(count / (time.perf_counter() - started))
    # The first round pays for tracing.
    return {key: statistics.median(values[1:]) for key, values in rates.items()}
