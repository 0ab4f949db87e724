import gzip

import numpy as np
import pytest
import spacy

import nli_zoo
from nli_zoo.text import Vocabulary, load_vectors
from tests.helpers import assert_close

LINES = [
    "the 1 0 0",
    ". . . 9 9 9",
    ". 0 1 0",
    "at name@example.com 8 8 8",
    "Paris 0 0 1",
    "Dog 7 7 7",
    "well-known 6 6 6",
    "1\xa01/2 5 5 5",
    "2010 0 2 0",
    "dog 1 1 -1e0",
    "ÉCOLE 2 0 2",
    "cat 3 0 0",
]
GLOVE = "\n".join(LINES) + "\n"
WORDS = Vocabulary(["dog", ".", "école", "at", "quokka"])


def as_dict(vectors):
    words = [vectors.vocabulary.words[index - 1] for index in vectors.ids]
    return dict(zip(words, vectors.values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("crlf.txt", GLOVE.replace("\n", "\r\n").encode()),
        ("word2vec.txt", ("12 3\n" + GLOVE.replace("\n", " \n")).encode()),
        ("bom.vec", ("12 3\r\n\r\n" + GLOVE + "\n").encode("utf-8-sig")),
        ("tabs.txt", GLOVE.replace(" ", "\t").encode()),
        ("fasttext.vec.gz", gzip.compress(("12 3\n" + GLOVE).encode())),
        ("glove.utf16.txt", GLOVE.encode("utf-16")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_f8_every_dialect_gives_the_same_vectors(tmp_path, capsys, name, content):
    (tmp_path / name).write_bytes(content)
    assert as_dict(load_vectors(tmp_path / name, WORDS, size=8)) == {
        "dog": [1, 1, -1],
        ".": [0, 1, 0],
        "école": [2, 0, 2],
        "the": [1, 0, 0],
        "paris": [0, 0, 1],
        "2010": [0, 2, 0],
    }
    assert "3 of 5 words (60.0%) and 3 common words" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"dog 1 2 3\ncat 1 2\n", "line 2: expected 3 numbers, found 2"),
        (b"dog 1 2 3\ncat 1 2 3 4\n", "line 2: expected 3 numbers, found 4"),
        (b"2 300\ndog 1 2 3\n", "line 2: expected 300 numbers, found 3"),
        (b"cat 1 2 3\ndog 1 nan 3\n", "line 2: not every value is a finite number"),
        (b"1 3\ndog \x00\x00\x80\xbf\x01\x02\n", "binary"),
        (b"dog,1,2,3\n", "line 1.*spaces between"),
        (b"chien 1 2 3\n", "no word of the vocabulary"),
        (b"", "no word of the vocabulary"),
    ],
)
def test_f8_a_bad_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_vectors(tmp_path / "vectors.txt", WORDS, size=10)


def test_f8_the_wrong_width_is_an_error(tmp_path):
    (path := tmp_path / "glove.txt").write_bytes(GLOVE.encode())
    with pytest.raises(ValueError, match=r"`embedding_dim` is 300, but .* 3 wide"):
        nli_zoo.build("tbcnn_pair", vectors=path, embedding_dim=300)


def test_a_model_starts_from_its_words_vectors(tmp_path):
    pipeline = spacy.blank("en")
    for word, vector in {"up": [1, 3], "down": [1, -1], "spare": [5, 5]}.items():
        pipeline.vocab.set_vector(word, np.array(vector, "f4"))
    pipeline.to_disk(tmp_path)
    model = nli_zoo.build(
        "tbcnn_pair", vocabulary=["Down zzz"], vocabulary_size=3, vectors=tmp_path
    )
    assert model.preprocessor.vocabulary.words == ("down", "zzz", "up")
    embedding = model.get_layer("siamese").encoder.get_layer("embedding")
    length = embedding.scale * 2**0.5
    assert_close(embedding.embeddings.numpy()[[1, 3]], [[0, -length], [0, length]])


def test_sources_without_vectors_are_errors():
    with pytest.raises(ValueError, match="no table of word vectors"):
        load_vectors("en_core_web_sm", WORDS)
    with pytest.raises(FileNotFoundError, match="neither a file nor a spaCy pipeline"):
        load_vectors("glove.missing.txt", WORDS)
