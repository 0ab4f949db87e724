import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nli_zoo
from nli_zoo import compact
from tests.helpers import assert_close, scores, small_model

# Model-written.
PREMISE = "A tall woman is playing a violin on a stage."
HYPOTHESES = {
    "entailment": "A person is making music.",
    "neutral": "A woman is playing a violin for her family.",
    "contradiction": "A woman is asleep in bed.",
}


@pytest.mark.parametrize("name", ["tbcnn_align_allnli", "tbcnn_pair_snli"])
def test_a_preset_is_trained_and_is_what_its_card_says(name, sample):
    model, card = nli_zoo.load(name), nli_zoo.presets.card(name)
    found = model.classify(PREMISE, HYPOTHESES.values())
    assert [each.label for each in found] == list(HYPOTHESES)
    assert nli_zoo.evaluate(model, sample.test).accuracy > 0.8
    words = model.preprocessor.vocabulary.words
    assert {"parliament", "mortgage", "invoice"} <= set(words)
    assert (card["architecture"], card["words"]) == (model.name, len(words))
    for split, accuracy in card["accuracy"].items():
        assert (
            "SNLI" not in split
            or accuracy >= card["accuracy before compaction"][split] - 0.1
        )
    assert len(card["HANS accuracy"]) == 2
    assert not [word for word in card["command"].split() if word.startswith("/")]


def test_s3_the_default_preset_serves_raw_text_with_tensorflow_alone(
    sample, tmp_path, python
):
    model = nli_zoo.load()
    assert model.name == "tbcnn_align"
    moved = shutil.move(nli_zoo.export(model, tmp_path / "old"), tmp_path / "new")
    parts = [sample.test.take(range(start, 90, 8)) for start in range(8)]
    requests = [
        {
            "signature_name": "serving_default",
            "inputs": {"premise": each.premises, "hypothesis": each.hypotheses},
        }
        for each in parts
    ]
    (tmp_path / "requests.json").write_text(json.dumps(requests))
    client = Path(__file__).with_name("serving") / "session_client.py"
    replies = json.loads(
        python(client, moved, tmp_path / "requests.json", cwd=tmp_path)
    )
    for reply, pairs in zip(replies, parts, strict=True):
        assert_close(
            reply["probabilities"],
            scores(model, pairs.premises, pairs.hypotheses),
            1e-4,
        )


def test_build_starts_from_a_preset_s_vectors():
    model = nli_zoo.build("bow", vocabulary=["Zzyzxqq dog"], vocabulary_size=20_000)
    words = model.preprocessor.vocabulary.words
    assert words[:2] == ("dog", "zzyzxqq")
    table = model.get_encoder().get_layer("embedding").embeddings.numpy()[1:]
    dog, puppy, senate = (
        table[words.index(each)] for each in ("dog", "puppy", "senate")
    )
    assert dog @ puppy > 0.4 * dog @ dog > dog @ senate


def test_a_saved_model_comes_before_a_preset_but_an_export_does_not(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("tbcnn_pair_snli/1").mkdir(parents=True)
    assert nli_zoo.load("tbcnn_pair_snli").name == "tbcnn_pair"
    small_model("bow").save("tbcnn_pair_snli", zipped=False)
    assert nli_zoo.load("tbcnn_pair_snli").name == "bow"
    with pytest.raises(FileNotFoundError, match="presets are tbcnn_align_allnli and"):
        nli_zoo.load("tbcnn_align")


@given(st.floats(1e-3, 1e3), st.floats(0, 500))
def test_compaction_keeps_every_value_close_even_beside_an_outlier(scale, outlier):
    table = np.random.default_rng(0).normal(0, scale, (5_000, 4)).astype("f4")
    table[0, 0] = outlier * scale
    packed = compact.pack({"a": ["é"]}, [table, table[1], np.float32(0.5)])
    found, row, number = compact.unpack(packed)
    assert (compact.describe(packed), number) == ({"a": ["é"]}, 0.5)
    assert_close(found[1:], table[1:], 0.051 * table.std())
    assert_close(found[0], table[0], 0.051 * table.std() + outlier * scale / 250)
    assert_close(row, table[1], 0.01 * scale)


def test_compaction_keeps_whole_numbers_exactly():
    numbers = np.float32([0, 2_049, 2**24 - 1])
    assert np.array_equal(*compact.unpack(compact.pack({}, [numbers])), numbers)
