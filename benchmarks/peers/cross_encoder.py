"""The transformer that a user would pick instead: as it comes, and as int8 ONNX."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import more_itertools
import numpy as np
import onnxruntime
import sentence_transformers
import torch
from onnxruntime.quantization import quantize_dynamic

NAME = "cross-encoder/nli-MiniLM2-L6-H768"
_INPUTS = ["input_ids", "attention_mask"]


class Default:
    """sentence-transformers, with every setting left alone."""

    def __init__(self) -> None:
        self.model = sentence_transformers.CrossEncoder(NAME)

    def scores(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        return self.model.predict(pairs, show_progress_bar=False)

    def classify(self, premises: Sequence[str], hypotheses: Sequence[str]) -> list[str]:
        scores = self.scores(list(zip(premises, hypotheses, strict=True)))
        return [self.model.config.id2label[best] for best in scores.argmax(axis=1)]


class Int8(Default):
    """ONNX Runtime with dynamic quantization, on batches of like length."""

    def __init__(self) -> None:
        super().__init__()
        example = self.model.tokenizer(
            ["A b.", "A b c."], ["D.", "D."], padding=True, return_tensors="pt"
        )
        with tempfile.TemporaryDirectory() as folder:
            exact, small = Path(folder, "exact.onnx"), Path(folder, "small.onnx")
            torch.onnx.export(
                self.model.model,
                tuple(example[name] for name in _INPUTS),
                exact,
                input_names=_INPUTS,
                dynamic_axes={name: {0: "batch", 1: "tokens"} for name in _INPUTS},
                dynamo=False,
            )
            quantize_dynamic(exact, small, per_channel=True, reduce_range=True)
            options = onnxruntime.SessionOptions()
            # Threads that wait by spinning would slow whoever is timed next.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            options.intra_op_num_threads = torch.get_num_threads()
            self.session = onnxruntime.InferenceSession(small, options)

    def scores(self, pairs: list[tuple[str, str]]) -> np.ndarray:
        scores = np.empty((len(pairs), 3))
        order = np.argsort([len(first) + len(second) for first, second in pairs])
        for batch in more_itertools.chunked(order, 32):
            tokens = self.model.tokenizer(
                [pairs[row] for row in batch], padding=True, return_tensors="np"
            )
            scores[batch] = self.session.run(
                None, {key: tokens[key] for key in _INPUTS}
            )[0]
        return scores
