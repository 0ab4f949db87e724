import gzip
import zipfile

import pytest

from nli_zoo import Pairs
from nli_zoo.data import load_mnli, load_snli, read_pairs
from nli_zoo.data.label_names import NLI_LABELS
from tests.helpers import as_jsonl

ROWS = [
    {"premise": "A café\u2028opens.", "hypothesis": "n/a", "label": "neutral"},
    {"premise": '"Go, he says.', "hypothesis": "42", "label": "-"},
    {"premise": "A dog barks.", "hypothesis": "null", "label": "entailment"},
]
CLEAN = as_jsonl(ROWS)
OFFICIAL = as_jsonl(
    {
        "gold_label": label,
        "sentence1": premise,
        "sentence1_parse": "(S)",
        "sentence2": hypothesis,
    }
    for premise, hypothesis, label in map(dict.values, ROWS)
)


def assert_holds_the_rows(pairs):
    assert pairs.premises == [row["premise"] for row in ROWS]
    assert pairs.hypotheses == ["n/a", "42", "null"]
    assert pairs.label_ids(NLI_LABELS).tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        OFFICIAL.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.rstrip().replace('"42"', "42").encode(),
        CLEAN.replace("premise", "Premise ").replace("neutral", " NEUTRAL").encode(),
        gzip.compress(CLEAN.encode()),
    ],
    ids=["clean", "official", "bom", "utf16", "crlf", "number", "case", "gzip"],
)
def test_files_as_people_save_them(tmp_path, content):
    path = tmp_path / ("pairs.jsonl" + ".gz" * content.startswith(b"\x1f"))
    path.write_bytes(content)
    assert_holds_the_rows(read_pairs(path))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"premise,hypothesis", "line 5: not JSON"),
        (b"[1]", "line 5: each pair must be one JSON object"),
        (b'{"premise": "A"}', "line 5: there is no hypothesis column"),
        (b'{"premise": ["A"], "hypothesis": "B"}', "line 5 must be a string"),
        (b'{"premise": "A", "hypothesis": "B"}', "line 5 is missing"),
        (
            b'{"premise": "A", "hypothesis": "B", "label": "nuetral"}',
            "line 5 is 'nuetral'",
        ),
        (b'{"premise": "A", "hypothesis": "B", "label": 0}', "line 5.*no meaning"),
        (b'{"premise": "A", "hypothesis": " ", "label": "neutral"}', "line 5 is empty"),
    ],
)
def test_t7_a_bad_line_is_named(tmp_path, model, line, message):
    (path := tmp_path / "pairs.jsonl").write_bytes(CLEAN.encode() + b"\n" + line)
    with pytest.raises(ValueError, match=rf"pairs\.jsonl, {message}"):
        model.dataset(read_pairs(path), shuffle=False)


def test_a_cut_off_gzip_file_is_an_error(tmp_path):
    (path := tmp_path / "pairs.jsonl.gz").write_bytes(
        gzip.compress(CLEAN.encode())[:-9]
    )
    with pytest.raises(ValueError, match="damaged"):
        read_pairs(path)


def test_the_official_release_loads_zipped_or_unpacked(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "snli_1.0.zip", "w") as release:
        for copies, split in enumerate(["train", "dev", "test"], start=1):
            release.writestr(f"snli_1.0/snli_1.0_{split}.jsonl", OFFICIAL * copies)
            release.writestr(f"snli_1.0/snli_1.0_{split}.txt", "unused")
            release.writestr(f"__MACOSX/snli_1.0/._snli_1.0_{split}.jsonl", b"\0\5")
        release.writestr("snli_1.0/Icon\r", "")
        release.extractall(tmp_path / "unpacked")
    for path in (archive, tmp_path / "unpacked", tmp_path / "unpacked" / "snli_1.0"):
        splits = load_snli(path)
        assert list(map(len, splits)) == [3, 6, 9]
        assert_holds_the_rows(splits.train)


def test_multinli_s_release_keeps_genres_and_sheds_a_runaway_row(tmp_path, capsys):
    rows = [row | {"genre": genre} for row, genre in zip(ROWS, "aba", strict=True)]
    runaway = {"premise": "word " * 5_000, "hypothesis": "A", "label": "neutral"}
    files = {"train": [runaway, *rows], "dev_matched": rows[:2], "dev_mismatched": ROWS}
    with zipfile.ZipFile(archive := tmp_path / "multinli_1.0.zip", "w") as release:
        for split, some in files.items():
            release.writestr(f"multinli_1.0/multinli_1.0_{split}.jsonl", as_jsonl(some))
    train, matched, mismatched = load_mnli(archive)
    assert_holds_the_rows(train)
    assert "line 1 has 5,000 tokens" in capsys.readouterr().err
    assert train.locate(0).endswith("train.jsonl, line 2")
    assert (matched.columns, mismatched.columns) == ({"genre": ["a", "b"]}, {})


def test_joined_pairs_remember_where_each_is_from():
    first = Pairs("a", ["b", "c"], columns={"id": [1, 2]}, source="one", lines=[4, 9])
    joined = (first + Pairs("d", "e", ["yes"], source="two")).take([2, 1])
    assert joined.as_columns() == {
        "id": [None, 2],
        "premise": ["d", "a"],
        "hypothesis": ["e", "c"],
        "label": ["yes", None],
    }
    assert list(map(joined.locate, [0, 1])) == ["two, position 0", "one, line 9"]


def test_a_missing_or_doubled_split_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none of train\.jsonl"):
        load_snli(tmp_path)
    (tmp_path / "train.jsonl").touch()
    (tmp_path / "train.jsonl.gz").touch()
    with pytest.raises(ValueError, match="Keep only one"):
        load_snli(tmp_path)


def test_lists_must_line_up():
    with pytest.raises(ValueError, match="2 premises, 1 hypotheses"):
        Pairs(["a", "b"], ["c"])
    with pytest.raises(TypeError, match="must be a list"):
        Pairs({"a", "b"}, ["c", "d"])


def test_a_users_own_numbers_can_be_labels():
    pairs = Pairs("a", ["b"] * 3, [1, -1, 0])
    assert pairs.label_ids(["-1", "0", "1"]).tolist() == [2, 0, 1]


def test_the_sample_keeps_each_premise_in_one_split(sample):
    premises = [set(pairs.premises) for pairs in sample]
    assert len(set.union(*premises)) == sum(map(len, premises)) == 260
