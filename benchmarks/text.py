"""Checks the tokenizer against spaCy's, and tree shapes against the paper's Table 2."""

import argparse

import numpy as np
import spacy

import nli_zoo
from nli_zoo.text import SpacyParser, Trees, collapse
from nli_zoo.text.preprocessor import parse_texts
from nli_zoo.text.tokenizer import spaced_words

PAPER = "8.59 ± 4.14", "3.93 ± 1.13", "3.13 ± 0.65", "2.60 ± 0.54"


def agreement(texts: list[str]) -> float:
    """Returns the share of texts whose tokens are spaCy's, white space aside."""
    docs = map(spacy.blank("en").tokenizer, texts)
    theirs = [" ".join(word.text for word in doc if not word.is_space) for doc in docs]
    return float(
        np.mean(np.array(spaced_words(texts), object) == np.array(theirs, object))
    )


def shape(heads: list[int]) -> tuple[float, ...]:
    """Returns nodes, and the greatest, mean leaf and mean depth, with roots at 1."""

    def depth(word: int) -> int:
        return 0 if word < 0 else 1 + depth(heads[word])

    depths = [depth(word) for word in range(len(heads))]
    leaves = [each for word, each in enumerate(depths) if word not in heads]
    return len(heads), max(depths), sum(leaves) / len(leaves), sum(depths) / len(depths)


def describe(slices: list[Trees]) -> list[str]:
    """Returns each statistic's mean and standard deviation over sentences."""
    shapes = np.array(
        [shape(heads) for trees in slices for heads in trees.heads.to_list()]
    )
    return [f"{column.mean():.2f} ± {column.std():.2f}" for column in shapes.T]


def main() -> None:
    """Prints the agreement on each split, and a Markdown table of tree shapes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="SNLI, as for recipes/snli.py")
    splits = nli_zoo.data.load_snli(parser.parse_args().data)
    for name, pairs in splits._asdict().items():
        texts = list(dict.fromkeys(pairs.texts))
        print(f"{name}: agreement on {agreement(texts):.2%} of {len(texts):,} texts.")

    train = splits.train
    parsed = parse_texts(SpacyParser.open(), train.texts, train.locate_text, cache=True)
    basic = [Trees(*fields) for fields in parsed]
    rows = {
        "Basic": describe(basic),
        "Collapsed": describe(list(map(collapse, basic))),
        "The paper": PAPER,
    }
    print("\n| Trees | Nodes | Greatest depth | Mean leaf depth | Mean node depth |")
    print("|---" * 5 + "|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
