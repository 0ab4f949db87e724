"""The real TensorFlow Serving, wherever it is installed.

gRPC goes through a local socket. The server has no flag for the address of its REST
port, which is open for the length of the test.
"""

import contextlib
import shutil
import socket
import subprocess

import grpc
import pytest
import requests
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

import nli_zoo
from tests.helpers import assert_close, scores, wait_until

SERVER = shutil.which("tensorflow_model_server")
TEXTS = {"premise": ["A dog runs.", ""], "hypothesis": ["It moves.", "It sleeps."]}


@pytest.mark.skipif(not SERVER, reason="tensorflow_model_server is not on PATH")
def test_rest_and_grpc_agree_with_classify(model, tmp_path):
    nli_zoo.export(model, tmp_path / "nli")
    expected = [scores(model, "A dog runs.", "It moves.")[0], [0, 0, 0]]
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = [
        "--port=0",
        f"--grpc_socket_path={tmp_path}/grpc",
        f"--rest_api_port={port}",
    ]
    flags += [
        "--model_name=nli",
        f"--model_base_path={tmp_path}/nli",
        "--enable_batching",
    ]
    route = f"http://127.0.0.1:{port}/v1/models/nli"

    with subprocess.Popen([SERVER, *flags]) as server, requests.Session() as web:
        web.trust_env = False

        def is_ready():
            assert server.poll() is None
            with contextlib.suppress(requests.ConnectionError):
                return "AVAILABLE" in web.get(route, timeout=5).text

        try:
            wait_until(is_ready)
            reply = web.post(f"{route}:predict", json={"inputs": TEXTS}, timeout=30)
            assert_close(reply.json()["outputs"]["probabilities"], expected, 1e-4)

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
