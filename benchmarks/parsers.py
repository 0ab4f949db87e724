"""Times the built-in parser beside spaCy, from raw text to trees."""

from functools import partial

from timing import Job, pairs_per_second, print_table

from nli_zoo.text import BuiltinParser, SpacyParser
from nli_zoo.text.parsers import Parser
from nli_zoo.text.preprocessor import parse_texts


def parse(parser: Parser, texts: list[str]) -> None:
    """Parses with no cache, and on every core."""
    list(parse_texts(parser, texts, str, cache=False))


def run(corpora: dict[str, list[str]]) -> None:
    """Prints a Markdown table of distinct sentences a second."""
    parsers: dict[str, Parser] = {
        "Built-in": BuiltinParser.open(),
        "spaCy": SpacyParser.open(),
    }
    rows = []
    for corpus, texts in corpora.items():
        work: dict[tuple[str, str], Job] = {
            (corpus, name): (partial(parse, parser, texts), len(texts))
            for name, parser in parsers.items()
        }
        ours, theirs = pairs_per_second(work, rounds=1).values()
        rows.append(
            [
                corpus,
                f"{len(texts):,}",
                f"{ours:,.0f}",
                f"{theirs:,.0f}",
                f"{ours / theirs:.1f}",
            ]
        )
    print_table(["Corpus", "Sentences", *parsers, "x spaCy"], rows)
