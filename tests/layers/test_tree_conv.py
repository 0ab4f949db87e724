import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nli_zoo.backend import tf
from nli_zoo.layers import Pooling, TreeConv
from nli_zoo.layers.child_sums import Forest, _pack
from tests.helpers import assert_close, assert_differ, randomize
from tests.layers.batches import LAYOUTS, any_backend, assert_rows, padded, ragged

WIDTH, UNITS, RELATIONS = 3, 4, 5
KINDS = ["matrix", "gate", "none"]


@st.composite
def forest(draw):
    """Words join in a drawn order, each as a root or under an earlier one."""
    order = draw(st.permutations(range(draw(st.integers(0, 7)))))
    heads = [-1] * len(order)
    for count, word in enumerate(order):
        heads[word] = draw(st.sampled_from([-1, *order[:count]]))
    return heads


def batch_of(heads):
    generator = np.random.default_rng(1)
    features = [generator.normal(size=(len(row), WIDTH)).astype("f4") for row in heads]
    relations = [generator.integers(RELATIONS, size=len(row)) for row in heads]
    return features, [np.array(row, "i4") for row in heads], relations


def make_layer(**options):
    layer = TreeConv(UNITS, RELATIONS, **options)
    layer.build([(None, None, WIDTH), (None, None), (None, None)])
    randomize(layer)
    return layer


def reference(layer, features, heads, relations):
    weights = {weight.name: weight.numpy() for weight in layer.weights}
    outputs = np.zeros((len(heads), UNITS))
    for word in range(len(heads)):
        total = features[word] @ weights["parent_kernel"] + weights["bias"]
        for child in np.flatnonzero(heads == word):
            if layer.child_weights == "matrix":
                message = (
                    features[child] @ weights["relation_kernels"][relations[child]]
                )
            elif layer.child_weights == "gate":
                message = features[child] @ weights["child_kernel"]
                message *= weights["relation_gates"][relations[child]]
            else:
                message = 0
            total += layer.child_scale * message
        if layer.use_head:
            total += weights["relation_biases"][relations[word]]
            if heads[word] >= 0:
                message = features[heads[word]] @ weights["head_kernel"]
                gate = weights["head_gates"][relations[word]]
                total += layer.child_scale * message * gate
        outputs[word] = np.maximum(total, 0)
    return outputs


@pytest.mark.parametrize(
    "options",
    [
        {},
        *({"child_weights": kind, "child_scale": 0.3} for kind in KINDS),
        {"child_weights": "gate", "child_scale": 0.3, "use_head": True},
    ],
)
@given(st.lists(forest(), min_size=1, max_size=4), LAYOUTS)
@any_backend
def test_matches_a_plain_loop_with_or_without_a_table(options, forests, layout):
    layer = make_layer(**options)
    batch = batch_of(forests)
    expected = [reference(layer, *row) for row in zip(*batch, strict=True)]
    features, heads, relations = map(layout, batch)
    outputs = layer([features, heads, relations])
    assert_rows(outputs, expected, forests)
    assert not any(
        np.any(row[len(own) :]) for row, own in zip(outputs, forests, strict=True)
    )

    table = np.concatenate([np.ones((1, WIDTH), "f4"), *batch[0]])[::-1]
    ends = np.cumsum(list(map(len, forests)))
    rows = layout(np.split(np.arange(ends[-1])[::-1], ends[:-1]))
    assert_rows(
        layer([rows, heads, relations, keras.ops.array(table)]), expected, forests
    )


@any_backend
def test_the_fixed_kernel_fills_many_blocks_of_one_relation():
    generator = np.random.default_rng(0)
    layer = make_layer()
    features, heads, _ = batch_of([[-1, *generator.integers(0, range(1, 150))]] * 2)
    relations = [generator.choice([0, 3, 4], 150, p=[0.1, 0.7, 0.2]) for _ in heads]
    expected = [
        reference(layer, *row) for row in zip(features, heads, relations, strict=True)
    ]
    outputs = layer(list(map(padded, (features, heads, relations))))
    assert_rows(outputs, expected, heads)


def test_the_fixed_kernel_s_work_is_not_in_proportion_to_the_relations():
    def multiplied_rows(count):
        forest = Forest(None, None, None, tf.zeros(16_000, tf.int32))
        return int(tf.size(_pack(forest, count)[0]))

    assert multiplied_rows(45) < 1.2 * multiplied_rows(1)


def test_under_xla_a_head_out_of_range_gives_nan():
    layer = make_layer(activation=None)
    features, heads, relations = (np.array(each) for each in batch_of([[1, 2]]))
    compiled = tf.function(lambda *tree: layer(list(tree)), jit_compile=True)
    assert np.isnan(compiled(features, heads, relations)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_repeated_table_rows_count_each_time(kind):
    layer = make_layer(child_weights=kind)
    table = tf.random.normal((2, WIDTH))
    rows = tf.ragged.constant([[0, 0, 1, 0], [0, 1]])
    heads = tf.ragged.constant([[2, 2, -1, 2], [1, -1]])
    relations = tf.ragged.constant([[1, 1, 0, 3], [1, 0]])
    expected = layer([tf.gather(table, rows), heads, relations])
    assert_close(layer([rows, heads, relations, table]).values, expected.values)


@pytest.mark.parametrize("rows", [None, [[3, 0, 3, 3], [], [5, 0, 3]]])
@pytest.mark.parametrize("kind", KINDS)
def test_gradients_match_finite_differences(kind, rows):
    layer = make_layer(
        child_weights=kind, use_head=kind == "gate", activation="tanh", dtype="float64"
    )
    features, heads, relations = map(ragged, batch_of([[1, -1, 1, 2], [], [-1, 0, -1]]))
    values = tf.Variable(tf.cast(features.values, tf.float64))

    def loss():
        if rows:
            outputs = layer([tf.ragged.constant(rows), heads, relations, values])
        else:
            outputs = layer([heads.with_values(values), heads, relations])
        return tf.reduce_sum(tf.sin(outputs.values))

    variables = [values, *(weight.value for weight in layer.weights)]
    with tf.GradientTape() as tape:
        start = loss()
    for variable, gradient in zip(
        variables, tape.gradient(start, variables), strict=True
    ):
        for _ in range(3):
            step = tf.random.normal(variable.shape, stddev=1e-6, dtype=tf.float64)
            variable.assign_add(step)
            above = loss()
            variable.assign_sub(2 * step)
            below = loss()
            variable.assign_add(step)
            expected = tf.reduce_sum(tf.convert_to_tensor(gradient) * step)
            np.testing.assert_allclose((above - below) / 2, expected, rtol=1e-5)


def test_default_weights_are_the_papers():
    layer = TreeConv(UNITS, RELATIONS)
    layer(list(map(ragged, batch_of([[-1]]))))
    assert [(weight.name, weight.shape) for weight in layer.weights] == [
        ("parent_kernel", (WIDTH, UNITS)),
        ("relation_kernels", (RELATIONS, WIDTH, UNITS)),
        ("bias", (UNITS,)),
    ]
    assert_differ(layer.relation_kernels[0], layer.relation_kernels[1])
    assert_differ(layer.relation_kernels[0], layer.parent_kernel)


@pytest.mark.parametrize("mode", ["max", "mean", "sum"])
@pytest.mark.parametrize("heads", [[[1, -1], [], [-1], []], [[-1]], [[], []]])
def test_m2_empty_rows_and_lone_words_have_finite_gradients(mode, heads):
    layer = make_layer(activation=None)
    with tf.GradientTape() as tape:
        pooled = Pooling(mode)(layer(list(map(ragged, batch_of(heads)))))
    assert [bool(np.any(row)) for row in pooled] == [bool(row) for row in heads]
    for gradient in tape.gradient(pooled, layer.trainable_weights):
        assert np.isfinite(tf.convert_to_tensor(gradient)).all()


def test_m4_a_root_is_not_its_own_child():
    layer = make_layer(activation=None)
    as_ours, as_spacy = (
        list(map(ragged, batch_of([row]))) for row in ([-1, 0], [0, 0])
    )
    assert_close(layer(as_spacy).values, layer(as_ours).values)


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("is_padded", [False, True])
@pytest.mark.parametrize(
    ("field", "value", "message"),
    [(1, 2, "head"), (1, -2, "head"), (2, RELATIONS, "relation"), (2, -1, "relation")],
)
def test_out_of_range_is_an_error(traced, is_padded, field, value, message):
    batch = batch_of([[1, -1], [-1, 0, 0]])
    batch[field][0][0] = value
    inputs, mask = list(map(ragged, batch)), None
    if is_padded:
        inputs, mask = [each.to_tensor() for each in inputs], tf.sequence_mask([2, 3])
    layer = make_layer()
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"each {message}"):
        (tf.function(layer) if traced else layer)(inputs, mask=mask)


def test_inputs_must_agree():
    features, heads, relations = map(ragged, batch_of([[1, -1], [-1]]))
    shifted = tf.RaggedTensor.from_row_lengths([-1, -1, -1], [1, 2])
    with pytest.raises(tf.errors.InvalidArgumentError, match="same sentence lengths"):
        make_layer()([features, shifted, relations])
    with pytest.raises(ValueError, match="all ragged or all padded"):
        make_layer()([features, heads.to_tensor(), relations])
    with pytest.raises(ValueError, match=r"\[features, heads, relations\]"):
        TreeConv(UNITS, RELATIONS)([features, heads])
    with pytest.raises(ValueError, match="`units` must be a positive integer"):
        TreeConv(0, RELATIONS)


def users_model(is_ragged):
    inputs = [keras.Input((None,), dtype="int32", ragged=is_ragged) for _ in range(3)]
    features = keras.layers.Embedding(9, WIDTH, mask_zero=not is_ragged)(inputs[0])
    for _ in range(2):
        features = TreeConv(UNITS, RELATIONS, "tanh")([features, *inputs[1:]])
    model = keras.Model(inputs, Pooling()(features))
    randomize(model)
    return model


TREES = [[3, 4, 5], [6]], [[1, 2, -1], [-1]], [[1, 2, 0], [0]]


@pytest.mark.parametrize("side", ["pre", "post"])
def test_m4_stacks_under_a_keras_mask_where_padded_heads_are_zero(side):
    expected = users_model(is_ragged=True)([tf.ragged.constant(rows) for rows in TREES])
    arrays = [keras.utils.pad_sequences(rows, 5, padding=side) for rows in TREES]
    assert_close(users_model(is_ragged=False).predict(arrays, verbose=0), expected)


@pytest.mark.parametrize("is_ragged", [False, True])
def test_trains_and_reloads_in_a_users_model(is_ragged, tmp_path):
    model = users_model(is_ragged)
    inputs = tuple(tf.ragged.constant(rows) for rows in TREES)
    inputs = inputs if is_ragged else tuple(each.to_tensor() for each in inputs)
    model.compile("adam", "mse")
    data = tf.data.Dataset.from_tensors((inputs, tf.zeros((2, UNITS))))
    losses = model.fit(data, epochs=3, verbose=0, shuffle=False).history["loss"]
    assert losses[-1] < losses[0]
    model.save(tmp_path / "model.keras")
    assert_close(
        keras.saving.load_model(tmp_path / "model.keras")(inputs), model(inputs)
    )
