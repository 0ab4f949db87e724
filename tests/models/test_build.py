import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import nli_zoo
from nli_zoo import Pairs
from nli_zoo.layers import Pooling, TreeConv
from tests.helpers import assert_close, assert_differ, scores, small_model

FORMATS = Path(__file__).with_name("formats")


def test_with_no_options_it_is_the_papers_architecture():
    model = nli_zoo.build("tbcnn_pair")
    assert isinstance(model, keras.Model)
    assert model.compiled
    assert len(model.inputs) == 6
    relations = model.preprocessor.num_relations
    assert [tuple(weight.shape) for weight in model.trainable_weights] == [
        (60_001, 300),
        *[(300, 300), (relations, 300, 300), (300,)],
        *[(300, 300), (300,)],
        *[(1200, 3), (3,)],
    ]
    assert {"dog", "parliament", "n't"} <= set(model.preprocessor.vocabulary.words)


def test_computes_the_papers_equations(model):
    """Each sentence through the public layer alone, and the rest in NumPy."""
    weights = {
        "/".join(weight.path.split("/")[-2:]): weight.numpy()
        for weight in model.weights
    }
    trained = model.get_layer("siamese").encoder.get_layer("tree_conv")
    convolution = TreeConv(trained.units, trained.num_relations)
    convolution.build([(1, None, 12), (1, None), (1, None)])
    convolution.set_weights(trained.get_weights())
    convolution.relation_kernels.assign(trained.relation_kernels * trained.child_scale)
    pair = "A boy is rowing a boat across a lake.", "A boy is outdoors."
    inputs = next(iter(model.dataset(Pairs(*pair), shuffle=False)))

    def encode(side):
        words = weights["embedding/embeddings"][inputs[f"{side}_tokens"]]
        tree = [words, inputs[f"{side}_heads"], inputs[f"{side}_relations"]]
        pooled = convolution(tree).numpy().max(axis=1)
        return np.tanh(pooled @ weights["hidden_0/kernel"] + weights["hidden_0/bias"])

    first, second = encode("premise"), encode("hypothesis")
    match = np.hstack([first, second, first - second, first * second])
    odds = np.exp(
        match @ weights["probabilities/kernel"] + weights["probabilities/bias"]
    )
    assert_close(scores(model, *pair), odds / odds.sum())


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("word_by_word_attention", 250_000),
        ("inner_attention", 2_800_000),
        ("decomposable_attention", 380_000),
        ("esim", 4_300_000),
    ],
)
def test_default_sizes_are_near_the_papers(name, published):
    model = nli_zoo.build(name, vectors=None)
    words = 31 * 300  # The padding's row, and the basis of unknown words.
    assert model.count_params() - words == pytest.approx(published, rel=0.05)


def test_your_own_encoder_may_read_trees():
    count = len(nli_zoo.text.RELATIONS["collapsed"]) + 1
    tree = [
        keras.Input((None, 12)),
        *(keras.Input((None,), dtype="int32") for _ in "ab"),
    ]
    encoder = keras.Model(tree, Pooling()(TreeConv(5, count)(tree)))
    model = small_model(encoder, trees="collapsed", heuristics=["product"])
    assert model.encode("A dog runs.").shape == (1, 5)
    assert_differ(*scores(model, ["Dogs chase cats.", "Cats chase dogs."], "A"))


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (keras.layers.GlobalMaxPooling1D, "changes when a sentence is padded"),
        (keras.layers.Identity, "Pool its words"),
    ],
)
def test_an_encoder_that_would_give_wrong_scores_is_refused(encoder, message):
    with pytest.raises(ValueError, match=message):
        small_model(encoder())


def test_match_takes_only_what_encode_gives(model):
    vectors = model.encode(["One.", "Two.", "Three."])
    assert model.match(vectors[0], model.encode([])) == []
    for wrong in (vectors[:2], vectors[:, 1:], "A dog runs."):
        with pytest.raises(ValueError, match="two arrays from `encode`"):
            model.match(vectors, wrong)
    with pytest.raises(ValueError, match="text at position 1 is empty"):
        model.encode(["One.", " "])


def test_only_the_tree_model_of_a_matched_pair_sees_who_does_what():
    premises = ["Dogs chase cats.", "Cats chase dogs."]
    assert_differ(*scores(small_model("tbcnn_align"), premises, premises[0]))
    control = small_model("tbcnn_align", use_trees=False)
    assert_close(*scores(control, premises, premises[0]))


def test_options_shape_the_model():
    model = small_model(
        labels=["same", "different"],
        heuristics=["product"],
        classifier_units=[7, 5],
        l2=0.5,
    )
    kernels = [weight for weight in model.trainable_weights if "kernel" in weight.name]
    assert [tuple(kernel.shape) for kernel in kernels[-3:]] == [(10, 7), (7, 5), (5, 2)]
    squares = sum(np.sum(kernel.numpy() ** 2) for kernel in kernels)
    assert float(sum(model.losses)) == pytest.approx(0.5 * squares, rel=1e-4)
    assert list(model.classify("A", "B")[0].probabilities) == ["same", "different"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "tbcnn"}, "one of .*'tbcnn_pair'"),
        ({"name": "lstm", "trees": "basic"}, "lstm reads no trees"),
        ({"drop_out": 0.1}, "'units'.*'vocabulary'.*Did you mean 'dropout'"),
        ({"trees": "deep"}, "'basic', 'collapsed'"),
        ({"heuristics": ["minus"]}, "'difference'"),
        ({"labels": ["yes", "YES"]}, "two or more names"),
        ({"labels": "yes"}, "two or more names"),
        ({"dropout": "high"}, "`dropout` must be a number"),
        ({"name": "tbcnn_align", "use_trees": "no"}, "must be true or false"),
        ({"units": 0}, "`units` must be a positive integer"),
    ],
)
def test_a_wrong_name_or_option_lists_the_right_ones(options, message):
    with pytest.raises(ValueError, match=message):
        small_model(**options)


def test_classify_keeps_the_order_across_blocks(sample, monkeypatch):
    monkeypatch.setattr(nli_zoo.models.inference, "_WORDS_PER_BLOCK", 100)
    model = small_model(vocabulary=sample.test)
    pairs = sample.test
    expected = model.predict(model.dataset(pairs, shuffle=False), verbose=0)
    predictions = model.classify(iter(pairs.premises), np.array(pairs.hypotheses))
    assert_close([list(each.probabilities.values()) for each in predictions], expected)
    assert [each.label for each in predictions] == [
        model.labels[i] for i in expected.argmax(1)
    ]
    assert model.classify([], []) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "must be a string"),
        (float("nan"), "must be a string"),
        ("\ud800", "is not valid Unicode"),
        ("word " * 4097, "has 4,097 tokens. The limit is 4,096"),
    ],
    ids=["none", "nan", "surrogate", "long"],
)
def test_classify_names_a_bad_text(model, text, message):
    with pytest.raises(ValueError, match=f"premise at position 1 {message}"):
        model.classify(["Fine.", text], "Fine.")


@pytest.mark.parametrize(
    "saved", sorted(FORMATS.glob("*.keras")), ids=lambda path: path.stem
)
def test_a_model_saved_in_each_released_format_opens_whole(saved):
    expected = json.loads(saved.with_suffix(".json").read_bytes())
    model = nli_zoo.load(saved)
    assert list(model.labels) == expected["labels"]
    actual = scores(model, expected["premises"], expected["hypotheses"])
    assert_close(actual, expected["probabilities"])
    assert_differ(*actual[:2])  # Or the scores would say nothing of the weights.


def test_the_current_format_has_its_fixture():
    assert (
        FORMATS / f"{nli_zoo.models.classifier.FORMAT_VERSION}-default.keras"
    ).exists()


def test_load_explains_what_it_cannot_open(model, tmp_path):
    model.save(str(tmp_path / "model"), zipped=False)
    with pytest.raises(ValueError, match=r"Did you mean .*model"):
        nli_zoo.load(tmp_path)
    config = tmp_path / "model" / "config.json"
    config.write_text(
        config.read_text().replace('"format_version": 1', '"format_version": 99')
    )
    with pytest.raises(ValueError, match=r"format version 99.*Upgrade"):
        nli_zoo.load(config.parent)
    shutil.rmtree(config.parent)
    with pytest.raises(FileNotFoundError, match="no saved model"):
        nli_zoo.load(config.parent)
