"""From text to ids: the tokenizer, the parser, trees, words and their vectors."""

from nli_zoo.text.parser import SpacyParser
from nli_zoo.text.preprocessor import Preprocessor
from nli_zoo.text.relations import RELATIONS
from nli_zoo.text.tokenizer import tokenize
from nli_zoo.text.trees import Trees, collapse
from nli_zoo.text.vectors import WordVectors, load_vectors
from nli_zoo.text.vocabulary import Vocabulary

__all__ = [
    "RELATIONS",
    "Preprocessor",
    "SpacyParser",
    "Trees",
    "Vocabulary",
    "WordVectors",
    "collapse",
    "load_vectors",
    "tokenize",
]
