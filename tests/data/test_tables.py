"""Tables as people save them, in every format."""

import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nli_zoo import Columns
from nli_zoo.data import read_pairs
from nli_zoo.data.label_names import NLI_LABELS
from tests.helpers import as_jsonl

HEADER = ["premise", "hypothesis", "label"]
ROWS = [
    ['She said, "go"; he went.', "n/a", "neutral"],
    ["A café’s door.\nIt is shut.", "null", "entailment"],
    ['"Run," he says.', "None", "contradiction"],
    ["A\ttab", "nan", "-"],
    ["=1+1", "42", "neutral"],
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def delimited(rows=(HEADER, *ROWS), **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([42 if cell == "42" else cell for cell in row])
        for cell in sheet["A"]:
            cell.data_type = "s" if cell.value else cell.data_type
    book.save(content := io.BytesIO())
    return content.getvalue()


def rows_of(pairs):
    return list(
        map(list, zip(pairs.premises, pairs.hypotheses, pairs.labels, strict=True))
    )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="pairs.csv", **columns):
        (folder / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_pairs(folder / name, Columns(**columns))

    return read


TITLED = [["Pairs for review, 2026"], [], HEADER, ROWS[0], ["", "", ""], *ROWS[1:]]
FILES = {
    "clean.csv": delimited(),
    "bom.csv": delimited().encode("utf-8-sig"),
    "windows.csv": delimited().encode("cp1252"),
    "unix.csv": delimited(lineterminator="\n"),
    "semicolons.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "titled.csv": delimited(TITLED),
    "joined.csv": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "names.csv": delimited(
        [[" Sentence_A", "SENTENCE B", "Entailment_Judgment"], *ROWS]
    ),
    "trailing.csv": delimited([*row, "", ""] for row in (HEADER, *ROWS)),
    "index.csv": FRAME.to_csv(),
    "spreadsheet.tsv": delimited(delimiter="\t"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "zipped.CSV.GZ": gzip.compress(delimited().encode()),
    "no_suffix": as_jsonl(FRAME.to_dict("records")),
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "records.json": FRAME.to_json(orient="records", indent=2),
    "columns.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json": json.dumps(
        {"name": "a", "by": "b", "data": FRAME.to_dict("records")}
    ),
    "pairs.parquet": FRAME.to_parquet(),
    "pairs.xlsx": workbook(notes=[["Read me"]], pairs=TITLED),
}


@pytest.mark.parametrize("name", FILES)
def test_f4_f5_every_row_arrives_exactly(read, name):
    assert rows_of(read(FILES[name], name)) == ROWS


@pytest.mark.parametrize(
    "source",
    [FRAME, FRAME.to_dict("list"), FRAME.to_dict("records"), list(map(tuple, ROWS))],
    ids=["frame", "columns", "dicts", "tuples"],
)
def test_python_sources(source):
    assert rows_of(read_pairs(source)) == ROWS


TEXT = st.text("ab é\"',;\t\n", min_size=1, max_size=6).filter(str.strip)


@settings(max_examples=150)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_f4_whatever_a_spreadsheet_writes_comes_back(read, texts, delimiter):
    rows = [[*pair, "yes"] for pair in texts]
    assert rows_of(read(delimited([HEADER, *rows], delimiter=delimiter))) == rows


@pytest.mark.parametrize("lead", [0, 2_500])
def test_f4_a_corpus_s_tsv_has_quotes_that_never_close(read, lead):
    rows = [["A", "B", "no"]] * lead + [
        ['"It opens here.', "One.", "yes"],
        ["A row between.", "Two.", "no"],
        ['It closes here."', "Three.", "yes"],
        ['"Well," I said.', '"Never closed.', "no"],
        ['"Wholly quoted."', "Five.", "no"],
    ]
    text = "".join("\t".join(row) + "\n" for row in [HEADER, *rows])
    assert rows_of(read(text, "pairs.tsv")) == rows


def test_a_windows_accent_far_down_a_file_is_read(read):
    text = "premise,hypothesis\n" + f"{'a' * 500},b\n" * 3_000 + "café,€\n"
    assert read(text.encode("cp1252")).texts[3_000::3_001] == ["café", "€"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "premise,hypothesis,label\na,b,c\na,b,c,d\n",
            "line 3: it has 4 fields, and the header has 3",
        ),
        ("premise\thypothesis\tlabel\n\na\tb\n", "line 3: it has 2 fields"),
        (
            'premise,hypothesis\n"a\nb",c\n"open,d\ne,f\n',
            "line 4: its quotes do not pair up",
        ),
        (
            "Title\nleft,right\na,b\n",
            "line 2: .*no premise column among 'left', 'right'.*--premise-column",
        ),
        ("premise,Premise,hypothesis\na,b,c\n", "line 1: the premise is there twice"),
        ("\n\n", "line 1: the file is empty"),
        ("premise,hypothesis\n", "holds no pairs"),
        ('[{"premise": "a",\n"hypothesis"}]', "line 2: not JSON"),
        (
            '[{"premise": "a", "hypothesis": "b"}, {"premise": "a"}]',
            "row 2: there is no hypothesis",
        ),
        ("premise,hypothesis,probabilities\na,b,0.5\n", "line 2: `probabilities` must"),
        (b"PAR1 cut off", "not a whole Parquet file"),
        (b"PK\3\4 cut off", "no whole xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
        (bytes(range(33, 256)) * 9, "there is no premise column"),
        (workbook(a=[HEADER, *ROWS], b=[HEADER]), r"sheets \['a', 'b'\].*--sheet"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_f6_bad_input_is_named_with_its_file_and_line(read, content, message):
    with pytest.raises(ValueError, match=rf"bad\.txt,? .*{message}"):
        read(content, "bad.txt")


def test_options_name_columns_sheets_and_numbered_labels(read):
    rows = [
        ["Claim", "Source", "Verdict", "label"],
        ["a", "b", 2, "x"],
        ["c", "d", -1, "y"],
    ]
    pairs = read(
        workbook(old=rows[:1], new=rows),
        premise="source",
        hypothesis="CLAIM",
        label="verdict",
        label_names=NLI_LABELS,
        sheet="new",
    )
    assert rows_of(pairs) == [["b", "a", "contradiction"], ["d", "c", "-"]]
    assert pairs.columns == {"label": ["x", "y"]}
    assert pairs.locate(1).endswith("row 3")


def test_a_gap_in_a_frame_is_neither_a_word_nor_a_class():
    frame = pd.DataFrame(
        {"premise": ["a", None], "hypothesis": "b", "label": [1, None]}
    )
    assert rows_of(read_pairs(frame)) == [["a", "b", "1"], ["", "b", None]]
