import json
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

import nli_zoo
from nli_zoo.serving import parsed_request, rest_body
from nli_zoo.serving.commands import how_to_serve
from nli_zoo.serving.signatures import make_signatures
from tests.helpers import assert_close, scores, small_model

PREMISES = [
    "A boy is rowing a boat across a lake and a canal.",
    "Dogs bark",
    "ÉCOLE 🙂",
]
HYPOTHESES = ["A boy is outdoors.", "A quokka is asleep in bed. It snores.", "Hi"]


@pytest.fixture(scope="module")
def version(model, tmp_path_factory):
    return nli_zoo.export(model, tmp_path_factory.mktemp("serving"))


@pytest.fixture(scope="module")
def serve(version):
    loaded = tf.saved_model.load(str(version))

    def call(request, signature="parsed"):
        reply = loaded.signatures[signature](
            **{k: tf.constant(v) for k, v in request.items()}
        )
        return {name: tensor.numpy() for name, tensor in reply.items()}

    return call


@pytest.fixture(scope="module")
def graph(version):
    return graph_of(version)


def graph_of(version):
    content = (version / "saved_model.pb").read_bytes()
    return saved_model_pb2.SavedModel.FromString(content).meta_graphs[0]


@pytest.fixture
def inputs(version):
    return parsed_request(version.parent, PREMISES, HYPOTHESES)


@pytest.fixture(scope="module")
def expected(model):
    return scores(model, PREMISES, HYPOTHESES)


def test_s1_padding_with_the_first_element_changes_nothing(serve, inputs, expected):
    for extra, (name, array) in enumerate(inputs.items(), start=1):
        if array.ndim == 2:
            inputs[name] = np.hstack(
                [array, np.full((3, extra), array[0, 0], array.dtype)]
            )
    assert_close(serve(inputs)["probabilities"], expected)


def test_s2_everything_is_named_dense_and_batch_first(graph, serve, inputs, model):
    signature = graph.signature_def["parsed"]
    assert set(signature.inputs) == set(inputs)
    assert set(signature.outputs) == {"label", "probabilities", "classes", "error"}
    for name in ("serving_default", "parsed", "encode", "match"):
        signature = graph.signature_def[name]
        for tensor in (*signature.inputs.values(), *signature.outputs.values()):
            assert tensor.WhichOneof("encoding") == "name"
            assert tensor.tensor_shape.dim[0].size == -1
    assert serve(inputs)["classes"].astype(str).tolist() == [list(model.labels)] * 3


def test_s3_a_moved_export_serves_with_tensorflow_alone(
    model, inputs, expected, tmp_path, python
):
    moved = shutil.move(nli_zoo.export(model, tmp_path / "old"), tmp_path / "new")
    (tmp_path / "requests.json").write_text(f"[{', '.join([rest_body(inputs)] * 8)}]")
    client = Path(__file__).with_name("session_client.py")
    replies = json.loads(
        python(client, moved, tmp_path / "requests.json", cwd=tmp_path)
    )
    assert_close([reply["probabilities"] for reply in replies], [expected] * 8)
    assert replies[0]["label"] == [
        model.labels[best] for best in expected.argmax(axis=1)
    ]


def test_s4_each_weight_is_stored_once_with_no_optimizer_state(sample, tmp_path):
    model = small_model(embedding_dim=64, units=64)
    model.fit(model.dataset(sample.test, shuffle=True), verbose=0)
    files = (nli_zoo.export(model, tmp_path) / "variables").iterdir()
    count = model.count_params() + model.preprocessor.parser.network.count_params()
    assert 1 <= sum(file.stat().st_size for file in files) / (4 * count) <= 1.05


def test_s5_the_graph_has_core_cpu_ops_only(graph):
    assert "UnsortedSegmentSum" in assert_core_cpu_ops_only(graph)


def assert_core_cpu_ops_only(graph):
    functions = graph.graph_def.library.function
    nodes = [
        *graph.graph_def.node,
        *(node for each in functions for node in each.node_def),
    ]
    ops = {node.op for node in nodes}
    assert not [
        op
        for op in ops
        if any(word in op for word in ("Cudnn", "Xla", "PyFunc", "Mkl"))
    ]
    for each in (*nodes, *functions):
        assert "_XlaMustCompile" not in each.attr or not each.attr["_XlaMustCompile"].b
    assert not [node.device for node in nodes if "GPU" in node.device]
    return ops


def test_s6_a_version_appears_whole_and_takes_the_next_number(
    model, tmp_path, monkeypatch
):
    (tmp_path / "9").mkdir()
    (tmp_path / "notes").mkdir()
    save = tf.saved_model.save

    def watched(*arguments):
        save(*arguments)
        assert [path.name for path in tmp_path.glob("[0-9]*")] == ["9"]

    def failing(*arguments):
        watched(*arguments)
        raise OSError("The disk is full.")

    monkeypatch.setattr(tf.saved_model, "save", failing)
    with pytest.raises(OSError, match="full"):
        nli_zoo.export(model, tmp_path)
    monkeypatch.setattr(tf.saved_model, "save", watched)
    version = nli_zoo.export(model, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "9", "notes"]
    # A server often runs as another user.
    assert stat.S_IMODE(version.stat().st_mode) == stat.S_IMODE(
        (tmp_path / "9").stat().st_mode
    )


@pytest.mark.parametrize("side", ["premise", "hypothesis"])
@pytest.mark.parametrize(
    ("field", "value", "reason"),
    [
        ("lengths", 0, "is empty"),
        ("lengths", -3, "is empty"),
        ("lengths", 99, "fewer tokens"),
        ("lengths", 5000, "more than 4,096"),
        ("tokens", b" ", "an empty token"),
        ("tokens", b"\xff", "not valid UTF-8"),
        ("heads", 30, "head outside"),
        ("heads", -2, "head outside"),
        ("heads", 1, "cycle"),
    ],
)
def test_s7_a_bad_row_fails_alone(serve, inputs, expected, side, field, value, reason):
    inputs[f"{side}_{field}"][1] = value
    if reason == "cycle":
        inputs[f"{side}_heads"][1, 1] = 0
    reply = serve(inputs)
    assert side in reply["error"][1].decode()
    assert reason in reply["error"][1].decode()
    assert [bool(error) for error in reply["error"]] == [False, True, False]
    assert [bool(label) for label in reply["label"]] == [True, False, True]
    assert_close(reply["probabilities"], expected * [[1], [0], [1]])


def test_s7_a_request_of_nothing_but_empty_rows(serve, inputs):
    empty = {
        name: array[:, :0] if array.ndim == 2 else array * 0
        for name, array in inputs.items()
    }
    assert serve(empty)["error"].tolist() == [b"The premise is empty."] * 3
    assert serve({name: array[:0] for name, array in inputs.items()})["label"].size == 0


def test_spacy_s_roots_which_head_themselves_are_understood(serve, inputs, expected):
    for name in ("premise_heads", "hypothesis_heads"):
        inputs[name] = np.where(
            inputs[name] < 0, np.arange(inputs[name].shape[1], dtype="i4"), inputs[name]
        )
    assert_close(serve(inputs)["probabilities"], expected)


def test_inputs_of_unequal_length_say_so(serve, inputs):
    inputs["hypothesis_lengths"] = inputs["hypothesis_lengths"][:1]
    with pytest.raises(tf.errors.InvalidArgumentError, match="same number of rows"):
        serve(inputs)


def test_t7_the_request_helper_names_an_empty_text(version):
    with pytest.raises(ValueError, match="hypothesis at position 1 is empty"):
        parsed_request(version, "A dog runs.", ["It moves.", " "])


def test_a_model_of_spacy_s_parses_takes_raw_text_only_when_told_to(sample, tmp_path):
    model = small_model(parser="en_core_web_sm", vocabulary=sample.test)
    served = tf.saved_model.load(str(nli_zoo.export(model, tmp_path)))
    assert list(served.signatures) == ["parsed"]
    reply = served.signatures["parsed"](
        **parsed_request(tmp_path, PREMISES, HYPOTHESES)
    )
    assert_close(reply["probabilities"], scores(model, PREMISES, HYPOTHESES))
    assert "--parser builtin" in how_to_serve(model, tmp_path)
    model.save(tmp_path / "model.keras")
    swapped = nli_zoo.load(tmp_path / "model.keras", parser="builtin")
    assert "serving_default" in make_signatures(swapped)


def test_a_model_with_no_parser_needs_no_parsed_request():
    with pytest.raises(ValueError, match="needs no parse"):
        parsed_request(small_model("bow"), PREMISES, HYPOTHESES)


@pytest.mark.parametrize("side", ["premise", "hypothesis"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (b"", "is empty"),
        (" \xa0\n".encode(), "is empty"),
        (b"caf\xe9", "is not valid UTF-8"),
        (b"a " * 4_097, "has more than 4,096 tokens"),
    ],
    ids=["empty", "blank", "latin-1", "long"],
)
def test_s7_a_bad_raw_text_fails_alone(serve, expected, side, text, reason):
    request = {"premise": [*PREMISES], "hypothesis": [*HYPOTHESES]}
    request[side][1] = text
    reply = serve(request, "serving_default")
    assert reply["error"].astype(str).tolist() == ["", f"The {side} {reason}.", ""]
    assert [bool(label) for label in reply["label"]] == [True, False, True]
    assert_close(reply["probabilities"], expected * [[1], [0], [1]])


def test_lists_of_unequal_length_say_how_long_they_are(serve):
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"same number.*\[[13] [13]\]"
    ):
        serve({"premise": PREMISES, "hypothesis": ["A"]}, "serving_default")


def test_s7_encode_and_match_agree_with_classify_and_pass_a_fault_on(serve, expected):
    encoded = [
        serve({"text": [*each, ""]}, "encode") for each in (PREMISES, HYPOTHESES)
    ]
    assert encoded[0]["error"].tolist() == [b""] * 3 + [b"The text is empty."]
    premises, hypotheses = (each["vector"].copy() for each in encoded)
    hypotheses[0, 0] = np.nan
    reply = serve({"premise": premises, "hypothesis": hypotheses}, "match")
    assert [bool(error) for error in reply["error"]] == [True, False, False, True]
    assert_close(reply["probabilities"], [[0] * 3, *expected[1:], [0] * 3])


def test_every_signature_answers_its_warm_up_requests(version, graph, serve):
    records = tf.data.TFRecordDataset(
        str(version / "assets.extra/tf_serving_warmup_requests")
    )
    warmed = set()
    for record in records.as_numpy_iterator():
        request = prediction_log_pb2.PredictionLog.FromString(
            record
        ).predict_log.request
        inputs = {name: tf.make_ndarray(rows) for name, rows in request.inputs.items()}
        assert not serve(inputs, request.model_spec.signature_name)["error"].any()
        warmed.add(request.model_spec.signature_name)
    assert warmed == set(graph.signature_def) - {"__saved_model_init_op"}
