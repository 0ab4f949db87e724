import shutil

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import nli_zoo
from nli_zoo.text import BuiltinParser, SpacyParser, builtin_parser
from nli_zoo.text.builtin_parser import LONGEST_PIECE, _choose_parents, _cut
from nli_zoo.text.trees import reaches_root
from nli_zoo.training.parser import annotate, train_parser
from tests.helpers import assert_close, assert_differ, scores, small_model

COMPONENTS = ("parser", "tagger")


def parse(*texts):
    trees = BuiltinParser.open().parse(tf.constant(texts, tf.string))
    return list(zip(trees.heads.to_list(), trees.relations.to_list(), strict=True))


def test_agrees_with_spacy_on_sentences_that_it_never_saw(sample):
    ours, theirs = (
        annotate([kind.open(component=each) for each in COMPONENTS], sample.test.texts)
        for kind in (BuiltinParser, SpacyParser)
    )
    for field in ("heads", "relations", "tags"):
        assert np.mean(ours[field].values == theirs[field].values) > 0.95
    assert BuiltinParser.open().imitates == SpacyParser.open().identity


def test_t1_two_sentences_make_a_forest():
    ((heads, _),) = parse("A man sleeps. A dog is barking.")
    assert heads == [1, 2, -1, 2, 5, 7, 7, -1, 7]


def test_spelling_tells_of_words_that_it_does_not_know():
    tagger = BuiltinParser.open(component="tagger")
    (tags,) = tagger.parse(tf.constant(["Zorvath frabjously blicked 4817 wugs."])).tags
    assert tags.numpy().tolist() == [b"NNP", b"RB", b"VBD", b"CD", b"NNS", b"."]


def test_m1_a_parse_ignores_its_batch_mates(sample):
    texts = ["Dogs bark", "", " ".join(sample.test.premises), "A boy is rowing a boat."]
    parser = BuiltinParser.open()
    together = parser.parse(tf.constant(texts * 3))
    for row, text in enumerate(texts):
        for ours, alone in zip(
            together, parser.parse(tf.constant([text])), strict=True
        ):
            assert ours[row + 4].numpy().tolist() == alone[0].numpy().tolist()
    assert reaches_root(together.heads).values.numpy().all()


@given(
    st.lists(st.lists(st.sampled_from(["a"] * 60 + ["."]), max_size=300), max_size=3)
)
def test_long_texts_are_cut_into_short_pieces_and_others_left_whole(rows):
    words = tf.ragged.constant(rows, tf.string, ragged_rank=1)
    cuts, ends = (set(each.row_splits.numpy()) for each in (_cut(words), words))
    assert cuts >= ends
    assert np.all(np.diff(sorted(cuts)) <= LONGEST_PIECE)
    for start, row in zip(words.row_starts().numpy(), rows, strict=True):
        if len(row) <= LONGEST_PIECE:
            assert not cuts & set(range(start + 1, start + len(row)))


@given(st.integers(1, LONGEST_PIECE), st.integers(0, 999))
def test_any_scores_give_a_forest_with_one_root_for_each_cycle(count, seed):
    arcs = np.random.default_rng(seed).normal(size=(count, count)).astype("f4")
    parents, is_root = _choose_parents(tf.constant(arcs), tf.zeros(count, tf.int32))
    heads = tf.RaggedTensor.from_tensor(tf.where(is_root, -1, parents)[None])
    assert reaches_root(heads).values.numpy().all()
    best, cycles = arcs.argmax(axis=1), set()
    for word in range(count):
        path = [word]
        while best[path[-1]] not in path:
            path.append(best[path[-1]])
        cycles.add(frozenset(path[path.index(best[path[-1]]) :]))
    assert np.sum(is_root) == len(cycles)


@pytest.fixture(scope="module")
def own(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("parser") / "own.npz"
    train_parser(sample.train.texts, "en_core_web_sm", path, epochs=12, units=[16])
    return path


def test_a_parser_of_your_own_learns_and_travels_with_its_model(own, sample, tmp_path):
    parsers = BuiltinParser.open(own), SpacyParser.open()
    ours, theirs = (annotate([each], sample.test.texts)["heads"] for each in parsers)
    assert 0.7 < np.mean(ours.values == theirs.values) < 1

    model = small_model(parser=shutil.copy(own, tmp_path))
    texts = "Whom did the quokka, oddly enough, see?", "Nobody knows what it saw."
    model.save(tmp_path / "model.keras")
    (tmp_path / own.name).unlink()
    assert_close(
        scores(nli_zoo.load(tmp_path / "model.keras"), *texts), scores(model, *texts)
    )
    assert_differ(scores(small_model(), *texts), scores(model, *texts))


def test_a_saved_model_outlives_a_new_parser_in_the_package(
    model, own, tmp_path, monkeypatch
):
    model.save(tmp_path / "model.keras")
    monkeypatch.setattr(builtin_parser, "_PACKAGED", own)
    assert (
        nli_zoo.load(tmp_path / "model.keras").preprocessor.parser.file()
        == model.preprocessor.parser.file()
    )
    with pytest.raises(ValueError, match=r"trained with the parser builtin-\w+, but"):
        type(model).from_config(model.get_config()).classify("A", "B")


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short", b"some text"])
def test_a_file_that_is_no_parser_is_named(tmp_path, content):
    (tmp_path / "parser.npz").write_bytes(content)
    with pytest.raises(ValueError, match=r"parser\.npz is not a whole parser"):
        small_model(parser=tmp_path / "parser.npz")
