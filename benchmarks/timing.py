"""Times contenders side by side."""

import gc
import itertools
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

# Work for one round, and its number of pairs.
type Job = tuple[Callable[[], object], int]


def pairs_per_second(
    work: dict[tuple[str, str], Job], rounds: int = 3
) -> dict[tuple[str, str], float]:
    """Returns medians over rounds. Jobs take turns, so that noise falls on all."""
    rates: dict[tuple[str, str], list[float]] = {key: [] for key in work}
    for _ in range(1 + rounds):
        gc.freeze()  # Or whoever sets off a collection pays for everyone's graphs.
        for key, (run, count) in work.items():
            started = time.perf_counter()
            run()
            rates[key].append(count / (time.perf_counter() - started))
    # The first round pays for tracing.
    return {key: statistics.median(values[1:]) for key, values in rates.items()}


def seconds(call: Callable[[], object], budget: float = 0.4) -> float:
    """Returns the median time of as many calls as fit in `budget`, and at least one."""
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def run_each(step: Callable[[Any], object], batches: Iterable[Any]) -> None:
    """Runs a bare step on each batch."""
    for batch in batches:
        step(batch)


def print_table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is made."""
    print()
    for cells in itertools.chain([head, ["---"] * len(head)], rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
