"""The real TensorFlow Serving, wherever it is installed."""

import json
import shutil
import subprocess

import grpc
import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import nli_zoo
from tests.helpers import assert_close, scores, wait_until
from tests.private_network import private_network

SERVER = shutil.which("tensorflow_model_server")
TEXTS = {"premise": ["A dog runs.", ""], "hypothesis": ["It moves.", "It sleeps."]}


@pytest.mark.skipif(not SERVER, reason="tensorflow_model_server is not on PATH")
def test_rest_and_grpc_agree_with_classify(model, tmp_path):
    nli_zoo.export(model, tmp_path / "nli")
    expected = [scores(model, "A dog runs.", "It moves.")[0], [0, 0, 0]]
    command = [SERVER, "--port=0", f"--grpc_socket_path={tmp_path}/grpc"]
    command += ["--rest_api_port=8501", "--enable_batching", "--model_name=nli"]
    command += [f"--model_base_path={tmp_path}/nli"]

    # The server's REST port is on every interface that it can see.
    with private_network() as inside, subprocess.Popen([*inside, *command]) as server:

        def curl(verb, *flags):
            assert server.poll() is None
            route = f"http://127.0.0.1:8501/v1/models/nli{verb}"
            words = [*inside, "curl", "--noproxy", "*", route, *flags]
            return subprocess.run(words, capture_output=True, timeout=30).stdout

        try:
            wait_until(lambda: b"AVAILABLE" in curl(""))
            reply = json.loads(curl(":predict", "-d", json.dumps({"inputs": TEXTS})))
            assert_close(reply["outputs"]["probabilities"], expected, 1e-4)

            request = predict_pb2.PredictRequest()
            request.model_spec.name = "nli"
            for name, texts in TEXTS.items():
                request.inputs[name].CopyFrom(tf.make_tensor_proto(texts))
            with grpc.insecure_channel(f"unix:{tmp_path}/grpc") as channel:
                stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)
                outputs = stub.Predict(request, timeout=30).outputs
            assert_close(tf.make_ndarray(outputs["probabilities"]), expected, 1e-4)
            assert tf.make_ndarray(outputs["error"])[1] == b"The premise is empty."
        finally:
            server.kill()
