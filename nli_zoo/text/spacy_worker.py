"""Runs spaCy on ready-made tokens, in the caller's process or as a worker.

A worker runs this file as a script and imports nothing of `nli_zoo`, which spares it
TensorFlow. It stops when its input closes, so it cannot outlive its parent.
"""

import functools
import json
import sys
from typing import Any

_COMPONENTS = ("tagger", "parser", "attribute_ruler", "lemmatizer", "ner", "senter")


def unused(component: str) -> list[str]:
    """Returns the components that play no part in the work of `component`."""
    return [name for name in _COMPONENTS if name != component]


@functools.lru_cache(maxsize=2)
def _load(folder: str, fingerprint: str, component: str) -> Any:
    """The fingerprint is in the key so that a retrained folder is read afresh."""
    import spacy

    return spacy.load(folder, exclude=unused(component))


def _describe(word: Any, component: str) -> str:
    if component == "tagger":
        return word.tag_ or "XX"
    return f"{-1 if word.head.i == word.i else word.head.i} {word.dep_ or 'dep'}"


def parse(
    folder: str, fingerprint: str, component: str, sentences: list[str]
) -> list[str]:
    """Turns space-joined words into space-joined tags, or `head relation` fields."""
    from spacy.tokens import Doc

    pipeline = _load(folder, fingerprint, component)
    docs = (Doc(pipeline.vocab, words=sentence.split(" ")) for sentence in sentences)
    return [
        " ".join(_describe(word, component) for word in doc)
        for doc in pipeline.pipe(docs, batch_size=len(sentences))
    ]


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout, sys.stderr  # A pipeline may print.
    for request in sys.stdin:
        print(json.dumps(parse(*json.loads(request))), file=replies, flush=True)
