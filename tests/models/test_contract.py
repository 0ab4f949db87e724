"""What every model in the zoo has to do."""

import json
import zipfile

import keras
import numpy as np
import pytest
import tensorflow as tf

import nli_zoo
from nli_zoo import Pairs
from nli_zoo.training import Settings
from tests.devices.tpu_ops import unknown_to_tpus
from tests.helpers import assert_close, assert_differ, randomize, scores, small_options

SHORT = "Dogs bark", "Cats"
LONG = ("A tall man in a red hat reads near the gate and " * 5 + "rests.",) * 2
ASYMMETRIC = "A young woman is rowing a boat across a lake.", "A person is outdoors."
ODD = ["ÉCOLE МОСКВА", "They don't", "They don’t", "A 🙂 face", "A [UNK] word"]


# Every architecture as `build` gives it, and the variants that are wired otherwise.
CASES = {name: (name, {}) for name in nli_zoo.list_models()} | {
    "tbcnn_pair_tuned": ("tbcnn_pair", Settings.for_model("tbcnn_pair").options),
    "two_way": ("word_by_word_attention", {"two_way": True, "compare_words": True}),
    "own_encoder": (None, {"classifier_units": 16}),
}
SENTENCE_ENCODERS = (
    "bow rnn lstm inner_attention tbcnn_pair tbcnn_pair_tuned own_encoder"
)
# For a pair of 10 and 5 words, the shapes of the weights over each side.
ATTENTION = {
    "attention_lstm": ((1, 10), None),
    "word_by_word_attention": ((5, 10), None),
    "two_way": ((5, 10), (10, 5)),
    "inner_attention": ((1, 10), (1, 5)),
    "decomposable_attention": ((5, 10), (10, 5)),
    "esim": ((5, 10), (10, 5)),
    "tbcnn_align": ((5, 10), (10, 5)),
}
NEED_A_PARSER = ("tbcnn", "unlexicalized", "lexicalized")


def build(case, sizes=None, **options):
    name, own = CASES[case]
    options = own | small_options(name, **sizes or {}) | options
    if not case.startswith(NEED_A_PARSER):
        options["parser"] = "never_opened"
    keras.utils.set_random_seed(0)
    return nli_zoo.build(name or keras.layers.GRU(16), **options)


@pytest.fixture(
    scope="module",
    params=[pytest.param(case, marks=pytest.mark.xdist_group(case)) for case in CASES],
)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def model(case, sample):
    model = build(case, vocabulary=[*sample.train.texts, *ODD])
    randomize(model)
    # Some models sum over words, and a saturated softmax would hide any difference.
    last = [each for each in model.layers if isinstance(each, keras.layers.Dense)][-1]
    last.kernel.assign(last.kernel * 0.3)
    return model


def inputs_of(model, premises, hypotheses):
    return next(iter(model.dataset(Pairs(premises, hypotheses), shuffle=False)))


def test_m2_learns_the_sample_with_one_word_pairs_among_it(case, sample):
    train = sample.train + Pairs("Dogs", ["Dogs", "!"], ["entailment", "neutral"])
    sizes = {"embedding_dim": 32, "units": 32, "hidden_units": 32}
    model = build(case, sizes, vocabulary=train)
    linear = case.endswith("features")
    model.optimizer.learning_rate = 0.05 if linear else 0.005
    model.fit(model.dataset(train, shuffle=True, batch_size=16), epochs=5, verbose=0)
    assert all(np.isfinite(weights).all() for weights in model.get_weights())
    # Overlap alone cannot learn all of it. Chance is a third.
    floor = 0.6 if case == "unlexicalized_features" else 0.9
    assert nli_zoo.evaluate(model, sample.test).accuracy > floor


def test_m1_scores_ignore_batch_mates_and_padding(model):
    alone = scores(model, *SHORT)
    assert alone.min() > 0.001
    together = inputs_of(model, *zip(LONG, SHORT, strict=True))
    assert_close(model(together)[1:], alone)
    padded = {
        name: keras.utils.pad_sequences(ids.numpy(), 80, padding="post")
        for name, ids in inputs_of(model, *SHORT).items()
    }
    assert_close(model(padded), alone)


def test_m3_every_interface_gives_one_answer_for_an_asymmetric_pair(model):
    expected = scores(model, *ASYMMETRIC)
    assert_differ(expected, scores(model, *ASYMMETRIC[::-1]))
    inputs = inputs_of(model, *ASYMMETRIC)
    assert inputs["premise_tokens"].shape[1] > inputs["hypothesis_tokens"].shape[1]
    for names in (sorted(inputs), sorted(inputs, reverse=True)):
        assert_close(model({name: inputs[name] for name in names}), expected)
    dataset = model.dataset(Pairs(*ASYMMETRIC), shuffle=False)
    assert_close(model.predict(dataset, verbose=0), expected)


def test_m3_t3_s7_the_export_agrees_and_an_empty_text_fails_alone(
    case, model, tmp_path
):
    premises, hypotheses = [*ODD, ASYMMETRIC[0]], [*ODD[::-1], ASYMMETRIC[1]]
    served = tf.saved_model.load(str(nli_zoo.export(model, tmp_path)))
    expected = {"serving_default"}
    expected |= {"parsed"} if case.startswith(NEED_A_PARSER) else set()
    expected |= {"encode", "match"} if case in SENTENCE_ENCODERS.split() else set()
    assert set(served.signatures) == expected
    serve = served.signatures["serving_default"]
    request = {"premise": np.array(premises), "hypothesis": ["", *hypotheses[1:]]}
    reply = serve(**{name: tf.constant(rows) for name, rows in request.items()})
    assert reply["error"].numpy().tolist() == [b"The hypothesis is empty."] + [b""] * 5
    assert_close(reply["probabilities"][1:], scores(model, premises, hypotheses)[1:])
    for count in (1, 0):  # No word at all, and then no row.
        reply = serve(**{k: tf.constant(rows)[:count] for k, rows in request.items()})
        assert reply["label"].numpy().tolist() == [b""] * count


def test_compiles_for_xla_and_a_tpu_and_matches_its_ragged_scores(case, model, sample):
    compiled = build(case, vocabulary=model.preprocessor.vocabulary)
    if case == "lexicalized_features":  # Its indicators are as many as the data makes.
        with pytest.warns(UserWarning, match="doesn't support `jit_compile=True`"):
            compiled.compile(jit_compile=True)
        return
    compiled.set_weights(model.get_weights())
    optimizer = nli_zoo.optimizers.AdamWithSparseEmbeddings(weight_decay=0.1)
    compiled.compile(optimizer, "sparse_categorical_crossentropy", jit_compile=True)
    pairs = sample.test.take(range(5)) + Pairs(*SHORT, ["neutral"])
    batches = compiled.dataset(pairs, shuffle=False, batch_size=8)
    expected = scores(model, pairs.premises, pairs.hypotheses)
    optimizer.build(compiled.trainable_variables)

    @tf.function(jit_compile=True, autograph=False)
    def step(batch):
        return compiled(batch[0]), compiled.train_step(batch)["loss"]

    found, loss = step(batch := next(iter(batches)))
    assert_close(found[: len(pairs)], expected, 1e-4)
    assert np.isfinite(loss)
    assert_differ(compiled.trainable_weights[-1], model.trainable_weights[-1])
    assert not unknown_to_tpus(step.get_concrete_function(batch).graph)


@pytest.fixture(scope="module")
def reloaded(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("saved") / "model.keras")
    return keras.saving.load_model(path, safe_mode=True)


def test_m6_t3_scores_survive_saving(model, reloaded):
    assert_close(scores(reloaded, ODD, LONG[0]), scores(model, ODD, LONG[0]))


def test_a_premise_is_encoded_once_for_many_hypotheses(case, model, reloaded):
    if case not in SENTENCE_ENCODERS.split():
        with pytest.raises(ValueError, match="no sentence encoder"):
            model.encode("A dog runs.")
        return
    hypotheses = [LONG[1], *ODD]
    vectors = reloaded.encode(ASYMMETRIC[0]), reloaded.encode(hypotheses)
    matched = [list(each.probabilities.values()) for each in reloaded.match(*vectors)]
    assert_close(matched, scores(model, ASYMMETRIC[0], hypotheses))


def test_attention_weights_come_on_request(case, model, reloaded):
    if case not in ATTENTION:
        with pytest.raises(ValueError, match="no attention"):
            model.attention(*ASYMMETRIC)
        return
    premise = "A young woman is rowing a boat across it."
    found = reloaded.attention(premise, ASYMMETRIC[1])
    assert found.premise == [*premise[:-1].split(), "."]
    assert found.hypothesis == ["A", "person", "is", "outdoors", "."]
    for weights, shape in zip(found[2:], ATTENTION[case], strict=True):
        assert getattr(weights, "shape", None) == shape
        if shape:
            assert_close(weights.sum(axis=1), 1)
            assert_differ(weights, 1 / shape[1])


def test_m6_t3_keras_reloads_models_in_a_new_process_in_the_c_locale(tmp_path, python):
    models = {case: build(case, vocabulary=ODD) for case in ("esim", "tbcnn_align")}
    for case, model in models.items():
        model.save(tmp_path / f"{case}.keras")
    printed = python(
        "-Werror::UserWarning",
        "-c",
        "import json, sys, nli_zoo, keras\n"
        "for path in sys.argv[1:]:\n"
        "    model = keras.saving.load_model(path, safe_mode=True)\n"
        f"    found = model.classify({ODD!a}, 'Someone speaks.')\n"
        "    print(json.dumps([list(p.probabilities.values()) for p in found]))\n"
        "    assert 'spacy' not in sys.modules",
        *(tmp_path / f"{case}.keras" for case in models),
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    for line, model in zip(printed.splitlines(), models.values(), strict=True):
        assert_close(json.loads(line), scores(model, ODD, "Someone speaks."))


def test_m6_vectors_stay_out_of_the_config(case, tmp_path):
    vectors = tmp_path / "vectors.txt"
    np.savetxt(
        vectors,
        np.random.default_rng(0).uniform(size=(1000, 101)),
        fmt="w%.6f" + " %f" * 100,
    )
    build(case, vectors=vectors, embedding_dim=100).save(tmp_path / "model.keras")
    with zipfile.ZipFile(tmp_path / "model.keras") as saved:
        assert saved.getinfo("config.json").file_size < 1000 * 100


def test_t1_the_second_sentence_of_a_text_counts(model):
    texts = [
        "A man sleeps. A dog barks.",
        "A man sleeps. A girl barks.",
        "A man sleeps.",
    ]
    both, edited, first = scores(model, texts, "No dog barks.")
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
