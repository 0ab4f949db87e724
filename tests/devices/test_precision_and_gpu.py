import json

import keras
import numpy as np
import pytest
import tensorflow as tf

import nli_zoo
from nli_zoo.layers import Recurrent, recurrent
from nli_zoo.models import fitting
from nli_zoo.models.adapting import copy_of
from nli_zoo.models.parts import leaf_layers
from nli_zoo.text import Vocabulary
from nli_zoo.training import Settings, train
from tests.helpers import SMALL, assert_close, assert_differ, scores, small_model
from tests.serving.test_export import assert_core_cpu_ops_only, graph_of

FIELDS = {
    "tokens": [[4_097, 4_096, 9], [0, 0, 0]],
    "heads": [[1, -1, 1], [0, 0, 0]],
    "relations": [[1, 0, 2], [0, 0, 0]],
}


@pytest.mark.parametrize(
    ("name", "policy", "jit_compile"),
    [
        ("tbcnn_pair", "mixed_float16", True),
        ("tbcnn_pair", "mixed_bfloat16", False),
        ("tbcnn_align", "mixed_float16", False),
        ("tbcnn_align", "mixed_bfloat16", True),
        ("inner_attention", "mixed_float16", False),
        ("word_by_word_attention", "mixed_bfloat16", False),
    ],
)
def test_m5_half_precision_with_a_fully_masked_row(name, policy, jit_compile):
    words = Vocabulary([f"w{number}" for number in range(4_100)])
    exact = small_model(name, vocabulary=words)
    model = copy_of(exact, policy)
    model.compile(
        nli_zoo.optimizers.AdamWithSparseEmbeddings(),
        "sparse_categorical_crossentropy",
        jit_compile=jit_compile,
    )
    inputs = {key: np.int32(FIELDS[key.partition("_")[2]]) for key in model.input}
    found = model.predict_on_batch(inputs)
    assert found.dtype == np.float32
    assert_close(found, exact(inputs), 0.05)
    assert np.any(found != exact(inputs))

    (embedding,) = (each for each in leaf_layers(model) if each.name == "embedding")
    before = embedding.embeddings.numpy()
    assert embedding(np.int32([4_097])).dtype.name == policy.removeprefix("mixed_")
    # Loss scaling skips its first steps if they overflow.
    losses = [model.train_on_batch(inputs, np.int32([0, 1])) for _ in range(8)]
    assert np.isfinite(losses).all()
    assert all(np.isfinite(weights).all() for weights in model.get_weights())
    changed = np.any(embedding.embeddings.numpy() != before, axis=1)
    assert np.flatnonzero(changed).tolist() == [9, 4_096, 4_097]


def test_a_mixed_precision_run_is_saved_and_exported_in_float32(sample, tmp_path):
    settings = Settings(
        model="bow",
        options={"vectors": None, "embedding_dim": SMALL["embedding_dim"]},
        epochs=1,
        precision="mixed_bfloat16",
    )
    train(sample, settings, tmp_path, export=False)
    assert "bfloat16" not in json.dumps(nli_zoo.load(tmp_path / "model").get_config())
    halved = copy_of(nli_zoo.load(tmp_path / "model"), "mixed_bfloat16")
    graph = graph_of(nli_zoo.export(halved, tmp_path / "out")).graph_def
    assert str(graph).count("DT_BFLOAT16") == 0


@pytest.fixture
def pretend_gpu(monkeypatch):
    """With no real GPU, Keras's LSTM runs its own loop in cuDNN's place."""
    calls, call = [], keras.layers.LSTM.call

    def record(self, sequences, initial_state=None, mask=None, training=False):
        calls.append(self)
        return call(self, sequences, initial_state, mask, training)

    def pretend():
        for module in (recurrent, fitting):
            monkeypatch.setattr(module, "has_gpu", lambda: True)
        monkeypatch.setattr(keras.layers.LSTM, "call", record)
        monkeypatch.setattr(keras.Model, "_resolve_auto_jit_compile", lambda _: True)
        return calls

    return pretend


@pytest.mark.parametrize("name", ["conditional_lstm", "inner_attention"])
def test_s5_on_a_gpu_an_lstm_is_keras_s_own_and_its_export_is_not(
    name, pretend_gpu, sample, tmp_path
):
    pairs, on_cpu = sample.test.take(range(6)), small_model(name)
    expected = scores(on_cpu, pairs.premises, pairs.hypotheses)
    on_cpu.save(tmp_path / "model.keras")
    calls = pretend_gpu()
    model = nli_zoo.load(tmp_path / "model.keras")
    assert not model.wants_fixed_shapes
    batches = model.dataset(pairs, shuffle=False)
    assert_close(model.predict(batches, verbose=0), expected)
    assert calls

    calls.clear()
    assert_core_cpu_ops_only(graph_of(nli_zoo.export(model, tmp_path)))
    assert not calls
    model.fit(batches, verbose=0)
    for layers in zip(leaf_layers(model), leaf_layers(on_cpu), strict=True):
        if isinstance(layers[0], Recurrent):
            assert_differ(*(layer.get_weights()[1] for layer in layers))


def test_on_one_gpu_other_models_take_xla_and_fixed_shapes(pretend_gpu, sample):
    pretend_gpu()
    model = small_model()
    _, _, weights = next(iter(model.dataset(sample.test, shuffle=False)))
    assert model.jit_compile
    assert weights.numpy().tolist() == [1] * 90 + [0] * 38


def test_an_xla_epoch_of_many_shapes_trains_as_a_ragged_one_does(sample):
    texts = [" ".join(sample.test.premises[: n + 1]) for n in range(4)]
    pairs = nli_zoo.Pairs(texts, "A boy is outdoors.", sample.test.labels[:4])
    found = []
    for jit_compile in (False, True):
        model = small_model(vocabulary=pairs, dropout=0.0)
        model.compile(model.optimizer, model.loss, jit_compile=jit_compile)
        batches = model.dataset(pairs, shuffle=False, batch_size=1)
        model.fit(batches, verbose=0)
        found.append([*model.get_weights(), model.predict(batches, verbose=0)])
    assert len({x["premise_tokens"].shape[1] for x, *_ in batches}) == 3
    for ragged, fixed in zip(*found, strict=True):
        assert_close(fixed, ragged, 1e-4)


def test_a_ragged_model_of_a_user_s_opts_out_of_xla():
    for is_ragged in (False, True):
        pooling = nli_zoo.layers.Pooling()
        pooling(keras.Input((None, 3), ragged=is_ragged))
        assert pooling.supports_jit != is_ragged
    with pytest.raises(ValueError, match="jit_compile=False"):
        tf.function(pooling, jit_compile=True)(
            tf.ragged.constant([[[1.0] * 3]], ragged_rank=1)
        )


def test_s5_a_keras_lstm_in_your_own_encoder_is_exported_without_cudnn(
    monkeypatch, tmp_path
):
    model = small_model(keras.layers.LSTM(4))
    monkeypatch.setattr(nli_zoo.serving.saved_model, "has_gpu", lambda: True)
    monkeypatch.setattr(
        "keras.src.backend.tensorflow.rnn._is_gpu_available", lambda: True
    )
    assert_core_cpu_ops_only(graph_of(nli_zoo.export(model, tmp_path)))
