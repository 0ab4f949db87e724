"""Times a trained model through each way of asking it for labels."""

import argparse
import statistics
import tempfile
import timeit
from collections.abc import Callable
from functools import partial

import tensorflow as tf

import nli_zoo
from nli_zoo.serving import parsed_request


def milliseconds(call: Callable[[], object]) -> str:
    """Returns the median of five calls, after one to warm up."""
    seconds = statistics.median(timeit.repeat(call, number=1, repeat=6)[1:])
    return f"{1000 * seconds:,.1f}"


def main() -> None:
    """Prints a Markdown table of milliseconds a call."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a run's model folder")
    parser.add_argument("--data", help="SNLI, as for recipes/snli.py")
    args = parser.parse_args()
    model = nli_zoo.load(args.model)
    test = nli_zoo.data.load_snli(args.data).test
    with tempfile.TemporaryDirectory() as folder:
        served = tf.saved_model.load(str(nli_zoo.export(model, folder)))

    cases = {
        f"{n:,}": (test.premises[:n], test.hypotheses[:n]) for n in (1, 32, 10_000)
    }
    words = " ".join(test.hypotheses).split()
    for n in (300, 3_000):
        cases[f"1, of {n:,} words"] = [" ".join(words[:n])], test.hypotheses[:1]

    print("| Pairs | `classify` | `parsed_request` | The `parsed` signature |")
    print("|---" * 4 + "|")
    for name, texts in cases.items():
        request = {
            key: tf.constant(rows)
            for key, rows in parsed_request(model, *texts).items()
        }
        calls: list[Callable[[], object]] = [
            partial(model.classify, *texts),
            partial(parsed_request, model, *texts),
            partial(served.signatures["parsed"], **request),
        ]
        print(f"| {name} | {' | '.join(map(milliseconds, calls))} |")


if __name__ == "__main__":
    main()
