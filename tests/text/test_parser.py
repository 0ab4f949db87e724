import json
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
import spacy
import tensorflow as tf

import nli_zoo
from nli_zoo.text import SpacyParser, spacy_worker
from nli_zoo.text import spacy_parser as module
from nli_zoo.text.pipelines import find_pipeline
from tests.helpers import assert_close, scores, small_model, wait_until

SENTENCES = [f"The {'big ' * (n % 7)}dog saw {n} cats ." for n in range(60)]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NLI_ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(module, "_WORDS_PER_CHUNK", 50)
    monkeypatch.setenv("NLI_ZOO_WORKERS", "1")
    return tmp_path / "cache"


@pytest.fixture
def parsed(monkeypatch):
    """The sentences that have reached spaCy."""
    seen = []
    parse = spacy_worker.parse

    def record(*arguments):
        seen.extend(arguments[-1])
        return parse(*arguments)

    monkeypatch.setattr(spacy_worker, "parse", record)
    return seen


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(find_pipeline("en_core_web_sm"), tmp_path / "pipeline")


def set_version(folder, version):
    meta = json.loads((folder / "meta.json").read_bytes())
    (folder / "meta.json").write_text(json.dumps(meta | {"version": version}))


def test_t1_two_sentences_make_a_forest():
    assert (
        SpacyParser.open().parse(["A man sleeps . A dog barks ."])[0].count("-1 ROOT")
        == 2
    )


def test_tags_and_parses_are_cached_apart():
    tagger = SpacyParser.open(component="tagger")
    assert SpacyParser.open().parse(["Dogs are barking"], cache=True) == [
        "2 nsubj 2 aux -1 ROOT"
    ]
    assert tagger.parse(["Dogs are barking"], cache=True) == ["NNS VBP VBG"]


def test_each_distinct_sentence_is_parsed_once_and_no_text_is_stored(parsed, cache):
    first = SpacyParser.open().parse(SENTENCES * 2, cache=True)
    assert SpacyParser.open().parse(SENTENCES * 2, cache=True) == first
    assert parsed == SENTENCES
    assert b"cats" not in next(cache.iterdir()).read_bytes()


def test_the_cache_survives_an_interrupt(parsed, monkeypatch):
    record = spacy_worker.parse

    def interrupt(*arguments):
        if len(parsed) > 20:
            raise KeyboardInterrupt
        return record(*arguments)

    monkeypatch.setattr(spacy_worker, "parse", interrupt)
    with pytest.raises(KeyboardInterrupt):
        SpacyParser.open().parse(SENTENCES, cache=True)
    monkeypatch.setattr(spacy_worker, "parse", record)
    SpacyParser.open().parse(SENTENCES, cache=True)
    assert parsed == SENTENCES


def test_classify_writes_no_cache(cache):
    small_model(parser="en_core_web_sm").classify("A dog runs.", "It moves.")
    assert not cache.exists()


def test_a_damaged_cache_is_named(cache):
    SpacyParser.open().parse(SENTENCES[:1], cache=True)
    next(cache.iterdir()).write_bytes(b"rubbish" * 999)
    with pytest.raises(OSError, match=r"cache .*\.sqlite.*Delete it"):
        SpacyParser.open().parse(SENTENCES[:1], cache=True)


def test_t5_the_cache_is_keyed_by_pipeline_and_version(parsed, copy):
    SpacyParser.open(copy).parse(SENTENCES[:1], cache=True)
    set_version(copy, "9.9.9")
    SpacyParser.open(copy).parse(SENTENCES[:1], cache=True)
    assert parsed == SENTENCES[:1] * 2


def test_t5_other_weights_under_the_same_name_are_another_pipeline(copy):
    assert SpacyParser.open(copy).identity == SpacyParser.open().identity
    with (copy / "parser" / "model").open("ab") as weights:
        weights.write(b"retrained")
    assert SpacyParser.open(copy).identity != SpacyParser.open().identity


def test_t5_another_pipeline_is_an_error_that_names_both(copy, tmp_path):
    model = small_model(parser=copy)
    model.save(path := tmp_path / "model.keras")
    expected = scores(model, "A dog runs.", "It moves.")

    set_version(copy, "9.9.9")
    with pytest.raises(
        ValueError, match=r"en_core_web_sm-3\.8.*en_core_web_sm-9\.9\.9"
    ):
        nli_zoo.load(path).classify("A dog runs.", "It moves.")
    spacy.blank("en").to_disk(tmp_path / "blank")
    with pytest.raises(ValueError, match=r"en_core_web_sm-3\.8.*blank.*has no parser"):
        nli_zoo.load(path, parser=tmp_path / "blank")
    moved = nli_zoo.load(path, parser="en_core_web_sm")
    assert_close(scores(moved, "A dog runs.", "It moves."), expected)


def test_a_missing_pipeline_says_how_to_get_it():
    with pytest.raises(FileNotFoundError, match=r"nli_zoo\.download en_core_web_xl"):
        SpacyParser.open("en_core_web_xl")


def test_t6_two_workers_after_a_tensorflow_op_keep_the_order():
    tf.matmul(tf.ones((200, 200)), tf.ones((200, 200)))
    before = psutil.Process().children()
    spacy_parser = SpacyParser.open()
    assert spacy_parser.parse(SENTENCES, workers=2) == spacy_parser.parse(
        SENTENCES, workers=1
    )
    assert psutil.Process().children() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_t6_no_worker_outlives_the_job(stop, cache, tmp_path):
    # No `__main__` guard, as in most users' scripts.
    (script := tmp_path / "job.py").write_text(
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from nli_zoo.text import SpacyParser\n"
        "texts = [f'The dog saw {n} cats .' for n in range(300_000)]\n"
        "SpacyParser.open().parse(texts, cache=True, workers=2)\n"
    )
    with subprocess.Popen([sys.executable, script], start_new_session=True) as job:
        try:
            wait_until(
                lambda: any(f.stat().st_size > 50_000 for f in cache.glob("*.sqlite"))
            )
            children = psutil.Process(job.pid).children()
            commands = [" ".join(child.cmdline()) for child in children]
            os.killpg(job.pid, stop)
            assert job.wait(30) != 0
        finally:
            job.kill()
    # Python's resource tracker is a child too.
    assert sum("spacy_worker" in command for command in commands) == 2, commands
    wait_until(lambda: not any(map(is_alive, children)), seconds=30)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
