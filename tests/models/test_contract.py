"""What every model in the zoo has to do."""

import json
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

import nli_zoo
from nli_zoo import Pairs
from tests.helpers import SMALL, assert_close, assert_differ, scores, small_model

SHORT = "Dogs bark", "Cats"
LONG = ("A tall man in a red hat reads near the gate and " * 5 + "rests.",) * 2
ASYMMETRIC = "A young woman is rowing a boat across a lake.", "A person is outdoors."
ODD = ["ÉCOLE МОСКВА", "They don't", "They don’t", "A 🙂 face", "A [UNK] word"]


@pytest.fixture(
    scope="module",
    params=[
        (name, kind) for name in nli_zoo.list_models() for kind in ("default", "tuned")
    ],
    ids="-".join,
)
def build(request):
    name, kind = request.param
    options = (
        nli_zoo.training.Settings.for_model(name).options if kind == "tuned" else {}
    )
    return name, options


@pytest.fixture(scope="module")
def model(build, sample):
    name, options = build
    return small_model(name, **options | SMALL, vocabulary=[*sample.train.texts, *ODD])


def inputs_of(model, premises, hypotheses):
    return next(iter(model.dataset(Pairs(premises, hypotheses), shuffle=False)))


def test_learns_the_sample(build, sample):
    name, options = build
    small = SMALL | {"embedding_dim": 32, "units": 64, "hidden_units": 64}
    model = nli_zoo.build(name, **options | small, vocabulary=sample.train)
    model.fit(
        model.dataset(sample.train, shuffle=True, batch_size=16), epochs=6, verbose=0
    )
    predicted = [
        each.label
        for each in model.classify(sample.test.premises, sample.test.hypotheses)
    ]
    assert np.mean(np.array(predicted) == sample.test.labels) > 0.9


def test_m1_scores_ignore_batch_mates_and_padding(model):
    alone = scores(model, *SHORT)
    assert alone.min() > 0.01  # A saturated softmax would hide any difference.
    together = inputs_of(model, *zip(LONG, SHORT, strict=True))
    assert_close(model(together)[1:], alone)
    padded = {
        name: keras.utils.pad_sequences(ids.numpy(), 80, padding="post")
        for name, ids in inputs_of(model, *SHORT).items()
    }
    assert_close(model.predict(padded, verbose=0), alone)


def test_m2_one_word_trees_have_finite_gradients(build):
    name, options = build
    model = small_model(name, **options | SMALL, vocabulary=["dogs"])
    pairs = Pairs("Dogs", ["Dogs", "!"], ["entailment", "neutral"])
    model.fit(model.dataset(pairs, shuffle=True), verbose=0)
    assert all(np.isfinite(weights).all() for weights in model.get_weights())


def test_m3_every_interface_gives_one_answer_for_an_asymmetric_pair(model):
    expected = scores(model, *ASYMMETRIC)
    assert_differ(expected, scores(model, *ASYMMETRIC[::-1]))
    inputs = inputs_of(model, *ASYMMETRIC)
    assert inputs["premise_tokens"].shape[1] > inputs["hypothesis_tokens"].shape[1]
    for names in (sorted(inputs), sorted(inputs, reverse=True)):
        assert_close(model({name: inputs[name] for name in names}), expected)
    dataset = model.dataset(Pairs(*ASYMMETRIC), shuffle=False)
    assert_close(model.predict(dataset, verbose=0), expected)


def test_m3_t3_the_export_agrees(model, tmp_path):
    premises, hypotheses = [*ODD, ASYMMETRIC[0]], [*ODD[::-1], ASYMMETRIC[1]]
    served = tf.saved_model.load(str(nli_zoo.export(model, tmp_path)))
    request = nli_zoo.serving.parsed_request(model, premises, hypotheses)
    reply = served.signatures["parsed"](**request)
    assert_close(reply["probabilities"], scores(model, premises, hypotheses))


def test_m6_t3_keras_reloads_it_in_a_new_process_in_the_c_locale(
    model, tmp_path, python
):
    model.save(path := tmp_path / "model.keras")
    printed = python(
        "-Werror::UserWarning",
        "-c",
        "import json, sys, nli_zoo, keras\n"
        "model = keras.saving.load_model(sys.argv[1], safe_mode=True)\n"
        f"predictions = model.classify({ODD!a}, 'Someone speaks.')\n"
        "print(json.dumps([list(p.probabilities.values()) for p in predictions]))",
        path,
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    assert_close(json.loads(printed), scores(model, ODD, "Someone speaks."))


def test_m6_vectors_stay_out_of_the_config(build, tmp_path):
    name, options = build
    vectors = tmp_path / "vectors.txt"
    np.savetxt(
        vectors,
        np.random.default_rng(0).uniform(size=(500, 101)),
        fmt="w%.6f" + " %f" * 100,
    )
    small = SMALL | {"vectors": vectors, "embedding_dim": 100}
    nli_zoo.build(name, **options | small).save(tmp_path / "model.keras")
    with zipfile.ZipFile(tmp_path / "model.keras") as saved:
        assert saved.getinfo("config.json").file_size < 500 * 100


def test_t1_the_second_sentence_of_a_text_counts(model):
    texts = [
        "A man sleeps. A dog barks.",
        "A man sleeps. A girl barks.",
        "A man sleeps.",
    ]
    both, edited, first = scores(model, texts, "It is quiet.")
    assert_differ(both, edited)
    assert_differ(both, first)


def test_t2_white_space_changes_nothing(model):
    texts = ["A man is rowing.", " A  man\tis\xa0rowing.\n"]
    inputs = inputs_of(model, texts, texts)
    for ids in inputs.values():
        np.testing.assert_array_equal(ids[0], ids[1])
    assert_close(*scores(model, texts, "It is wet."))


def test_t3_odd_words_have_their_own_ids(model):
    words = (None, *model.preprocessor.vocabulary.words)
    rows = inputs_of(model, ODD, ODD)["premise_tokens"].numpy()
    found = [[words[index] for index in row if index] for row in rows]
    assert found[0] == ["école", "москва"]
    assert found[1] == found[2] == ["they", "do", "n't"]
    assert "unk" in found[4]


def test_t4_unknown_words_are_the_same_only_if_they_are(model):
    hypotheses = ["A quokka is rowing.", "A QUOKKA is rowing.", "A wombat is rowing."]
    inputs = inputs_of(model, hypotheses[0], hypotheses)
    ids = inputs["hypothesis_tokens"].numpy()[:, 1]
    assert ids.min() > len(model.preprocessor.vocabulary)
    assert inputs["premise_tokens"][0, 1] == ids[0] == ids[1] != ids[2]
    same, _, other = scores(model, hypotheses[0], hypotheses)
    assert_differ(same, other)


@pytest.mark.parametrize("blank", ["", "  ", "\n\t", "\xa0\u200b"])
def test_t7_an_empty_text_is_an_error_with_its_position(model, blank):
    with pytest.raises(ValueError, match="hypothesis at position 2 is empty"):
        model.classify("A dog runs.", ["One.", "One.", blank])
    with pytest.raises(ValueError, match="premise at position 0 is empty"):
        model.classify(blank, "A dog runs.")
