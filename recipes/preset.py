"""Makes a preset, with its card, out of a run of recipes/distill.py."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

import nli_zoo
from nli_zoo import compact, presets
from nli_zoo.cli.arguments import add_corpus_arguments
from nli_zoo.cli.errors import one_line_errors
from nli_zoo.files import write_text

WEAK_SPOTS = [
    "It leans on shared words, and misses who does what to whom: see the HANS figures.",
    "It learns the habits of its corpora's writers, whose hypotheses give labels away.",
    "It knows English alone, and the captions of photographs best.",
]
LICENCE = (
    "CC BY-SA 4.0, as SNLI is. MultiNLI's texts have licences that vary by genre: see "
    "its paper."
)
CREDIT = [
    "SNLI was labelled by the annotators of Bowman, Angeli, Potts and Manning (2015).",
    "MultiNLI was labelled by the annotators of Williams, Nangia and Bowman (2018).",
    "The word vectors started from spaCy's en_core_web_lg, and the parser learned from "
    "en_core_web_sm (Explosion, MIT).",
    "Any links between words are from WordNet 3.0 (Princeton University).",
    "HANS, by McCoy, Pavlick and Linzen (2019), was used only for scoring.",
]


def percent(share: Any) -> float:
    """Rounds an accuracy for the card."""
    return round(100 * float(share), 2)


def origin(start: str | None) -> Any:
    """Returns what a run went on from: for a preset, how that one was trained."""
    if start is None or start not in presets.list_presets():
        return start
    card = presets.card(start)
    return {
        key: card.get(key)
        for key in ("training pairs", "teacher", "students", "command", "started from")
    }


@one_line_errors()
def main() -> None:
    """Runs the recipe."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("run", type=Path, help="the run's folder")
    add("name", help="the preset's name")
    add_corpus_arguments(parser)
    add("--hans", type=Path, required=True, metavar="FILE")
    add("--teacher-saw", required=True, metavar="TEXT", help="its training data")
    add("--out", type=Path, default=presets.FOLDER, help="default: in the package")
    args = parser.parse_args()

    snli, mnli = nli_zoo.data.load_snli(args.snli), nli_zoo.data.load_mnli(args.mnli)
    sets = {
        "SNLI validation": snli.validation,
        "SNLI test": snli.test,
        "MultiNLI matched": mnli.validation,
        "MultiNLI mismatched": mnli.test,
    }
    model = nli_zoo.load(args.run / "model")

    def accuracies() -> dict[str, float]:
        found = {name: nli_zoo.evaluate(model, pairs) for name, pairs in sets.items()}
        return {name: percent(each.accuracy) for name, each in found.items()}

    before = accuracies()
    packed = compact.pack(model.get_config(), model.get_weights())
    model.set_weights(compact.unpack(packed))
    hans = nli_zoo.evaluate(model, args.hans)
    right = hans.gold == hans.predicted
    run = json.loads((args.run / "distillation.json").read_bytes())
    card = {
        "name": args.name,
        "architecture": model.name,
        "words": len(model.preprocessor.vocabulary),
        "training pairs": run["pairs"],
        "note": "Grown pairs are model-written and model-labelled.",
        "teacher": {"name": run["teacher"], "saw": args.teacher_saw},
        "students": run["students"],
        "command": run["command"],
        "started from": origin(run["started from"]),
        "accuracy": accuracies(),
        "accuracy before compaction": before,
        "HANS accuracy": {
            label: percent(np.mean(right[hans.gold == index]))
            for index, label in enumerate(hans.labels)
        },
        "weak spots": WEAK_SPOTS,
        "licence": LICENCE,
        "credit": CREDIT,
    }
    text = json.dumps(card, indent=2) + "\n"
    write_text(args.out / f"{args.name}.json", text)
    (args.out / f"{args.name}.npz").write_bytes(packed)
    print(text)


if __name__ == "__main__":
    main()
