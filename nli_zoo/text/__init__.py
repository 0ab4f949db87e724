"""From text to ids: the tokenizer, the parser, trees, words and their vectors."""

from nli_zoo.text.builtin_parser import BuiltinParser
from nli_zoo.text.preprocessor import Preprocessor
from nli_zoo.text.relations import RELATIONS
from nli_zoo.text.spacy_parser import SpacyParser
from nli_zoo.text.tokenizer import tokenize
from nli_zoo.text.trees import Trees, collapse
from nli_zoo.text.vectors import WordVectors, load_vectors
from nli_zoo.text.vocabulary import Vocabulary

__all__ = [
    "RELATIONS",
    "BuiltinParser",
    "Preprocessor",
    "SpacyParser",
    "Trees",
    "Vocabulary",
    "WordVectors",
    "collapse",
    "load_vectors",
    "tokenize",
]
