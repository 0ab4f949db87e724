"""The requests that TensorFlow Serving replays before it takes traffic."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nli_zoo.backend import tf

_FILE = "tf_serving_warmup_requests"
_BATCH_SIZES = (1, 32)
_ROWS = {
    "text": "Dogs don't bark.",
    "tokens": ["Dogs", "bark"],
    "heads": [1, -1],
    "relations": ["nsubj", "ROOT"],
    "tags": ["NNS", "VBP"],
    "lengths": 2,
}


def write_warm_up(signatures: Mapping[str, Any], folder: Path) -> None:
    """Writes a small and a larger request for each signature into `folder`."""
    from tensorflow_serving.apis import prediction_log_pb2

    with tf.io.TFRecordWriter(str(folder / _FILE)) as writer:
        for name, signature in signatures.items():
            for size in _BATCH_SIZES:
                log = prediction_log_pb2.PredictionLog()
                request = log.predict_log.request
                request.model_spec.signature_name = name
                for key, spec in signature.structured_input_signature[1].items():
                    rows = tf.make_tensor_proto([_row(key, spec)] * size, spec.dtype)
                    request.inputs[key].CopyFrom(rows)
                writer.write(log.SerializeToString())


def _row(name: str, spec: tf.TensorSpec) -> Any:
    if spec.dtype.is_floating:
        return np.ones(spec.shape[1:]).tolist()
    return _ROWS.get(name.rpartition("_")[2], _ROWS["text"])
