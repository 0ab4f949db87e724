"""TFDS's own `snli` builder, fed a tiny archive from a server on loopback."""

import functools
import http.server
import socket
import threading
import zipfile

import pytest
import tensorflow_datasets as tfds
from tensorflow_datasets.core.download import checksums
from tensorflow_datasets.datasets.snli import snli_dataset_builder

from nli_zoo.data import Columns, load_mnli, load_snli, load_tfds
from nli_zoo.data import tfds as route
from nli_zoo.data.label_names import NLI_LABELS

ROWS = [
    ("entailment", "A café is open.", "A place is open."),
    ("neutral", '"Run, she says.', "She is late."),
    ("contradiction", "A dog barks.", "Nothing makes a sound."),
    ("-", "A boy waves.", "A boy says hello."),
]


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "site").mkdir()
    with zipfile.ZipFile(path := tmp_path / "site" / "snli_1.0.zip", "w") as release:
        for split, count in {"train": 4, "dev": 3, "test": 2}.items():
            lines = map(
                "\t".join, [("gold_label", "sentence1", "sentence2"), *ROWS[:count]]
            )
            release.writestr(f"snli_1.0/snli_1.0_{split}.txt", "\n".join(lines))
    return path


@pytest.fixture
def download_from(archive, tmp_path, monkeypatch):
    def point_at(port):
        url = f"http://127.0.0.1:{port}/snli_1.0.zip"
        infos = {url: checksums.compute_url_info(archive)}
        monkeypatch.setattr(snli_dataset_builder, "_DATA_URL", url)
        monkeypatch.setattr(snli_dataset_builder.Builder, "url_infos", infos)

    # TFDS reads its environment on import, so TFDS_DATA_DIR would come too late.
    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)
    assert tfds.builder("snli").data_dir.startswith(str(tmp_path))
    return point_at


@pytest.fixture
def _served(archive, download_from):
    handler = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=archive.parent
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download_from(server.server_port)
        yield
        server.shutdown()


@pytest.mark.usefixtures("_served")
def test_snli_comes_from_tfds_by_default_and_then_needs_no_network(archive):
    splits = load_snli()
    assert list(map(len, splits)) == [4, 3, 2]
    train = splits.train
    assert set(zip(train.labels, train.premises, train.hypotheses, strict=True)) == set(
        ROWS
    )
    archive.unlink()
    assert load_snli().train.digest() == train.digest()
    swapped = Columns(premise="hypothesis", hypothesis="premise")
    assert load_tfds("snli", "train", swapped).premises == train.hypotheses


@pytest.mark.usefixtures("_served")
@pytest.mark.parametrize("fault", ["NonMatchingChecksumError", "HTTPError"])
def test_f9_a_bad_download_names_the_local_route(archive, fault):
    if fault == "HTTPError":
        archive.unlink()
    else:
        archive.write_bytes(b"not the release")
    with pytest.raises(OSError, match=f"{fault}.*--data PATH") as caught:
        load_snli()
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize("fault", ["ConnectionError", "ReadTimeout"])
def test_f9_no_answer_fails_without_tfds_s_minutes_of_retries(
    download_from, monkeypatch, fault
):
    monkeypatch.setattr(route, "_TIMEOUT_SECONDS", 0.2)
    monkeypatch.delattr(tfds.core.DatasetBuilder, "download_and_prepare")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if fault == "ReadTimeout":
            silent.listen()
        download_from(silent.getsockname()[1])
        with pytest.raises(OSError, match=f"{fault}.*--data PATH"):
            load_snli()


def test_multinli_comes_from_tfds_s_own_splits(tmp_path, monkeypatch):
    monkeypatch.setattr(tfds.core.utils.gcs_utils, "_is_gcs_disabled", True)
    monkeypatch.setattr(route, "_check_reachable", lambda builder: None)
    with tfds.testing.mock_data(num_examples=5, data_dir=str(tmp_path)):
        splits = load_mnli()
    assert [pairs.source.split()[-1] for pairs in splits] == [
        "train",
        "validation_matched",
        "validation_mismatched",
    ]
    assert len(splits.test.label_ids(NLI_LABELS)) == 5
