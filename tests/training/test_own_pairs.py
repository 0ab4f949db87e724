import json

import numpy as np
import pytest

import nli_zoo
from nli_zoo import Pairs
from nli_zoo.data import EncodedPairs
from nli_zoo.models.adapting import adapt, calibrate
from tests.helpers import assert_close, scores, small_model, small_options

TEXTS = "A quokka is rowing.", ["A quokka is outdoors.", "A dog is asleep."]


@pytest.mark.parametrize("name", ["tbcnn_align", "lstm"])
def test_growing_the_vocabulary_changes_no_score(name):
    model = small_model(name, vocabulary=["a dog is"])
    labels = ["Neutral", "CONTRADICTION", "entailment"]
    grown = adapt(model, [TEXTS[0], *TEXTS[1]], labels)
    assert grown.labels == model.labels
    assert grown.preprocessor.vocabulary.words[:3] == ("a", "dog", "is")
    assert "quokka" in grown.preprocessor.vocabulary.words
    assert_close(scores(grown, *TEXTS), scores(model, *TEXTS))


@pytest.mark.parametrize("name", ["bow", "lexicalized_features"])
def test_other_labels_get_a_new_output_layer(name, tmp_path):
    model = small_model(name, vocabulary=TEXTS[1])
    adapt(model, [], ["same", "different"]).save(tmp_path / "model.keras")
    adapted = nli_zoo.load(tmp_path / "model.keras")
    assert list(adapted.classify(*TEXTS)[0].probabilities) == ["same", "different"]
    if name == "bow":
        np.testing.assert_equal(adapted.get_weights()[:-2], model.get_weights()[:-2])


@pytest.mark.parametrize("name", ["bow", "lexicalized_features"])
def test_calibration_finds_the_temperature_that_made_the_labels(name, sample):
    model = small_model(name, vocabulary=sample.train)
    texts = sample.train.premises, sample.train.hypotheses
    wanted = scores(model, *texts) ** (1 / 3)
    wanted /= wanted.sum(axis=1, keepdims=True)
    shares = [dict(zip(model.labels, row, strict=True)) for row in wanted]
    pairs = Pairs(*texts, probabilities=shares)
    assert np.abs(scores(model, *texts) - wanted).max() > 0.1
    calibrate(
        model, EncodedPairs.encode(pairs, model.preprocessor, model.labels, soft=True)
    )
    assert_close(scores(model, *texts), wanted, 0.015)


def coin_flips(labels):
    """Pairs that say nothing of their labels, so that a model can learn only odds."""
    return Pairs("Heads", ["tails"] * len(labels), labels)


def test_the_saved_model_is_calibrated_on_the_validation_pairs(tmp_path):
    model = nli_zoo.train(
        "bow",
        coin_flips(["yes"] * 95 + ["no"] * 5),
        coin_flips(["yes"] * 70 + ["no"] * 30),
        out=tmp_path,
        options=small_options("bow"),
        learning_rate=0.02,
        epochs=2,
    )
    (answer,) = model.classify("Heads", "tails")
    assert answer.probabilities["yes"] == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(
    ("weights", "label"), [("balanced", None), ({"RARE": 20}, "rare"), (None, "common")]
)
def test_class_weights_move_the_answer(tmp_path, weights, label):
    pairs = coin_flips(["common"] * 80 + ["rare"] * 20)
    model = nli_zoo.train(
        "unlexicalized_features",
        pairs,
        pairs,
        out=tmp_path,
        class_weights=weights,
        epochs=2,
    )
    history = json.loads((tmp_path / "metrics.json").read_bytes())["history"]
    if label:
        assert model.classify("Heads", "tails")[0].label == label
    else:  # The best epoch is chosen by the same weights.
        assert history[-1]["val_accuracy"] == pytest.approx(0.5)


def test_a_student_learns_a_teacher_s_probabilities(tmp_path):
    rows = [
        {
            "premise": f"Text {n}",
            "hypothesis": word,
            "probabilities": {"a": p, "b": 1 - p},
        }
        for n in range(100)
        for word, p in (("likely", 0.8), ("doubtful", 0.4))
    ]
    rows = [row | {"gold_label": "of another scheme"} for row in rows]
    options = small_options("bow") | {"dropout": 0, "word_dropout": 0}
    model = nli_zoo.train(
        "bow", rows, out=tmp_path, options=options, epochs=1, batch_size=2
    )
    assert_close(
        scores(model, "Text 1", ["likely", "doubtful"])[:, 0], [0.8, 0.4], 0.05
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"class_weights": {"maybe": 2}}, "any of 'entailment'"),
        ({"epoch": 2}, "Did you mean 'epochs'"),
        ({"labels": ["entailment", "neutral"]}, "line .* is 'contradiction'"),
        ({"validation": [("A", " ", "neutral")]}, "position 0 is empty"),
        ({"start_from": "x"}, "takes no options"),
    ],
)
def test_mistakes_are_found_before_training(sample, tmp_path, arguments, message):
    with pytest.raises(ValueError, match=message):
        nli_zoo.train(
            "bow", sample.test, out=tmp_path, options={"vectors": None}, **arguments
        )
    assert not list(tmp_path.iterdir())
