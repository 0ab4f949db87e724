"""The Penn Treebank parts of speech that spaCy's English pipelines give."""

_WORDS = """
    ADD AFX CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR
    RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX
"""
_PUNCTUATION = "$ '' `` , . : -LRB- -RRB- HYPH NFP"

# A tag's id is its place here, from 1. All others share id 0.
TAGS = (*_WORDS.split(), *_PUNCTUATION.split())

# The ids of nouns, of verbs, of adjectives and of adverbs.
OPEN_CLASSES = [
    [index for index, tag in enumerate(TAGS, start=1) if tag.startswith(prefix)]
    for prefix in ("NN", "VB", "JJ", "RB")
]
