import runpy
from pathlib import Path

import numpy as np
import pytest

import nli_zoo
from nli_zoo.layers import WordLinks
from nli_zoo.models.adapting import adapt
from nli_zoo.text import wordnet
from tests.helpers import assert_close, assert_differ, scores, small_model


def kinds(first, second):
    rows, _, bits = wordnet.links([first, second])
    found = bits[rows == 0].sum()
    return {kind for bit, kind in enumerate(wordnet.KINDS) if found >> bit & 1}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("dogs", "dog", {"form"}),
        ("ran", "running", {"form"}),
        ("children", "child", {"form"}),
        ("sofa", "couches", {"synonym"}),
        ("poodle", "animals", {"broader"}),
        ("animals", "poodle", {"narrower"}),
        ("sitting", "stands", {"opposite"}),
        ("red", "blue", {"sibling"}),
        ("swimmer", "swims", {"derived"}),
        ("dog", "senate", set()),
        ("in", "inch", set()),
        ("zzyzxqq", "🙂", set()),
    ],
)
def test_links(first, second, expected):
    assert kinds(first, second) == expected


def test_no_words_have_no_links():
    assert [len(each) for each in wordnet.links([])] == [0, 0, 0]


def test_tbcnn_align_reads_its_own_words_links_and_keeps_them(tmp_path):
    pair = "A poodle naps.", "An animal naps."
    model = small_model("tbcnn_align", vocabulary=pair)
    (linker,) = (each for each in model.layers if isinstance(each, WordLinks))
    inputs = next(iter(model.dataset(nli_zoo.Pairs(*pair), shuffle=False)))
    found = linker([inputs["premise_tokens"], inputs["hypothesis_tokens"]])[0]
    assert np.argwhere(found).tolist() == [[1, 1, wordnet.KINDS.index("broader")]]

    expected = scores(model, *pair)
    model.save(tmp_path / "model.keras")
    assert_close(scores(nli_zoo.load(tmp_path / "model.keras"), *pair), expected)
    assert_close(scores(adapt(model, ["New words"], model.labels), *pair), expected)
    linker.entries.assign(linker.entries * 0)
    assert_differ(scores(model, *pair), expected)


def test_the_recipe_digests_wordnet_s_files(tmp_path):
    for part in ("noun", "verb", "adj", "adv"):
        for name in (f"index.{part}", f"data.{part}", f"{part}.exc"):
            (tmp_path / name).touch()
    # Model-written, in WordNet's format.
    (tmp_path / "index.noun").write_text(
        "  1 A licence.\nblick n 1 1 @ 1 0 01\nwug n 1 0 1 0 02\nbig_wug n 1 0 1 0 02\n"
    )
    (tmp_path / "data.noun").write_text(
        "01 05 n 01 blick 0 001 @ 02 n 0000 | a wug\n"
        "02 05 n 02 wug 0 big_wug 0 000 | it\n"
    )
    (tmp_path / "noun.exc").write_text("blicken blick\n")
    recipe = runpy.run_path(str(Path(__file__).parents[2] / "recipes/wordnet.py"))
    digest = recipe["digest"](tmp_path)
    assert digest["entries"] == b"blick noun\nwug noun"
    assert digest["irregular"] == b"blicken noun blick"
    assert digest["senses"].tolist() == [[0, 0], [1, 1]]
    assert digest["parents"].tolist() == [[0, 1]]
