"""Spreads parsing over the cores."""

import contextlib
import json
import os
import queue
import subprocess
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from nli_zoo.text import spacy_worker

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def parse_chunks(
    pipeline: tuple[str, str, str], chunks: Sequence[list[str]], workers: int
) -> Generator[list[str]]:
    """Yields `spacy_worker.parse(*pipeline, chunk)` for each chunk, in order.

    `multiprocessing` does not serve here: a fork hangs once TensorFlow has started
    its threads, and a spawn runs the user's script again and imports TensorFlow.
    """
    if workers <= 1:
        for chunk in chunks:
            yield spacy_worker.parse(*pipeline, chunk)
        return

    idle: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def ask(chunk: list[str]) -> list[str]:
        worker = idle.get()
        try:
            request = json.dumps([*pipeline, chunk])
            print(request, file=worker.stdin, flush=True)
            return list(json.loads(worker.stdout.readline()))
        except BrokenPipeError, json.JSONDecodeError:
            raise RuntimeError(
                f"A parser process stopped with status {worker.wait()}. If memory ran "
                "out, set NLI_ZOO_WORKERS to a lower number."
            ) from None
        finally:
            idle.put(worker)

    with contextlib.ExitStack() as stack:
        threads = ThreadPoolExecutor(workers)
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(workers):
            worker = subprocess.Popen(
                [sys.executable, "-P", spacy_worker.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | _ONE_THREAD,
                start_new_session=True,  # Ctrl-C is for the parent to handle.
            )
            stack.callback(_stop, worker)
            idle.put(worker)
        yield from threads.map(ask, chunks)


def _stop(worker: subprocess.Popen[str]) -> None:
    with contextlib.suppress(BrokenPipeError), worker:
        worker.kill()
