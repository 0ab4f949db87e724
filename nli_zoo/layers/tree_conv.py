"""Words and their dependency tree in, one feature vector for each subtree out."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from nli_zoo.arguments import check_choice, check_positive
from nli_zoo.layers.layout import Batch, Layout, Shape, checked, first_mask
from nli_zoo.layers.ragged_dense import affine
from nli_zoo.layers.routing import gather_rows, sum_rows

CHILD_WEIGHTS = ("matrix", "gate", "none")


@keras.saving.register_keras_serializable(package="nli_zoo")
class TreeConv(keras.layers.Layer):
    """Tree-based convolution over dependency trees (Mou et al., 2016).

    At each word `p`, whose children `c_i` hang from it by relations `r_i`:

        y = activation(p @ parent_kernel + sum_i(c_i @ relation_kernels[r_i]) + bias)

    Args:
        units: The output width.
        num_relations: How many relations there are.
        activation: Any Keras activation.
        child_weights: `"matrix"` is the formula above. `"gate"` gives a child
            `(c_i @ child_kernel) * relation_gates[r_i]`, which takes far fewer
            weights. `"none"` ignores children, as a control for experiments.
        child_scale: Multiplies the sum over children, and what a head adds.
        use_head: Whether a word also looks up the tree. With its own relation `r` and
            its head `h`, it then adds `relation_biases[r]` and, unless it is a root,
            `(h @ head_kernel) * head_gates[r]`.
        kernel_initializer: Initializes each `[in, units]` matrix.
        kernel_regularizer: Applies to the same matrices.

    Call arguments:
        inputs: `[features, heads, relations]`, all ragged or all padded.
            `features` is `float[batch, words, in]`. `heads` is `int[batch, words]`:
            the position of each word's parent among its sentence's real words, or
            -1 for a root (or, as in spaCy, the word's own position). `relations` is
            `int[batch, words]`: each word's relation to its parent.

            `[rows, heads, relations, table]` gives the same result as features of
            `table[rows]`, but projects a row once however often it occurs. See
            `DistinctWords`.
        mask: `bool[batch, words]`, for padded inputs. By default, the Keras mask
            of the inputs.

    Returns:
        `float[batch, words, units]`: ragged, or padded with zeros.

    Raises:
        tf.errors.InvalidArgumentError: A head or a relation is out of range.

    Example:
        >>> features = tf.RaggedTensor.from_row_lengths(tf.ones((5, 8)), [3, 2])
        >>> heads = tf.ragged.constant([[1, 2, -1], [-1, 0]])
        >>> relations = tf.ragged.constant([[1, 2, 0], [0, 2]])
        >>> TreeConv(16, num_relations=3)([features, heads, relations]).shape
        TensorShape([2, None, 16])
    """

    def __init__(
        self,
        units: int,
        num_relations: int,
        activation: Any = "relu",
        *,
        child_weights: str = "matrix",
        child_scale: float = 1.0,
        use_head: bool = False,
        kernel_initializer: Any = "glorot_uniform",
        kernel_regularizer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = check_positive("units", units)
        self.num_relations = check_positive("num_relations", num_relations)
        self.activation = keras.activations.get(activation)
        self.child_weights = check_choice("child_weights", child_weights, CHILD_WEIGHTS)
        self.child_scale = child_scale
        self.use_head = use_head
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.supports_masking = True
        self.supports_jit = False  # Shapes depend on the data.

    def build(self, input_shape: Sequence[Shape]) -> None:
        if not isinstance(input_shape[0], tuple | list) or len(input_shape) not in (
            3,
            4,
        ):
            raise ValueError(
                "TreeConv is called on `[features, heads, relations]`. "
                f"Received inputs of shape {input_shape}."
            )
        width = input_shape[3 if len(input_shape) == 4 else 0][-1]
        self.parent_kernel = self._add_kernel("parent_kernel", width)
        if self.child_weights == "matrix":
            self.relation_kernels = self.add_weight(
                name="relation_kernels",
                shape=(self.num_relations, width, self.units),
                initializer=self._initialize_each,
                regularizer=self.kernel_regularizer,
            )
        elif self.child_weights == "gate":
            self.child_kernel = self._add_kernel("child_kernel", width)
            self.relation_gates = self._add_for_relations("relation_gates", "ones")
        self.bias = self.add_weight(
            name="bias", shape=(self.units,), initializer="zeros"
        )
        if self.use_head:
            self.head_kernel = self._add_kernel("head_kernel", width)
            self.head_gates = self._add_for_relations("head_gates", "ones")
            self.relation_biases = self._add_for_relations("relation_biases", "zeros")

    def _add_for_relations(self, name: str, initializer: str) -> keras.Variable:
        return self.add_weight((self.num_relations, self.units), initializer, name=name)

    def _add_kernel(self, name: str, width: int | None) -> keras.Variable:
        return self.add_weight(
            name=name,
            shape=(width, self.units),
            initializer=self._initialize,
            regularizer=self.kernel_regularizer,
        )

    def _initialize(self, shape: Shape, dtype: str | None = None) -> tf.Tensor:
        # One Keras initializer gives the same numbers each time; a copy draws anew.
        initializer = self.kernel_initializer
        if isinstance(initializer, keras.Initializer):
            initializer = initializer.clone()
        return initializer(shape, dtype=dtype)

    def _initialize_each(self, shape: Shape, dtype: str | None = None) -> tf.Tensor:
        # Initialized whole, the stack would count its relations into the fan-in.
        return tf.stack(
            [self._initialize(shape[1:], dtype) for _ in range(self.num_relations)]
        )

    def call(self, inputs: Sequence[Batch], mask: Any = None) -> Batch:
        layout = Layout(inputs[0], first_mask(mask))
        words, heads, relations = (layout.flatten(each) for each in inputs[:3])
        parents, relations = self._check_tree(layout, heads, relations)
        table, rows = (
            (inputs[3], tf.cast(words, tf.int32)) if inputs[3:] else (words, None)
        )

        if self.use_head:
            outputs = _for_words(tf.matmul(table, self.parent_kernel), rows)
            outputs += gather_rows(self.relation_biases + self.bias, relations)
            outputs += self._from_heads(table, rows, parents, relations)
        else:
            outputs = _for_words(affine(table, self.parent_kernel, self.bias), rows)
        if self.child_weights != "none":
            outputs += self._from_children(table, rows, parents, relations)
        return layout.restore(self.activation(outputs))

    def _from_heads(
        self, table: tf.Tensor, rows: Any, parents: tf.Tensor, relations: tf.Tensor
    ) -> tf.Tensor:
        # Row 0 is a shut gate, for roots.
        gates = tf.pad(self.head_gates * self.child_scale, [[1, 0], [0, 0]])
        gates = gather_rows(gates, tf.where(parents < 0, 0, relations + 1))
        sources = tf.maximum(parents, 0)
        sources = sources if rows is None else tf.gather(rows, sources)
        return gather_rows(tf.matmul(table, self.head_kernel), sources) * gates

    def _from_children(
        self, table: tf.Tensor, rows: Any, parents: tf.Tensor, relations: tf.Tensor
    ) -> tf.Tensor:
        count = tf.size(parents)
        if rows is None and self.child_weights == "gate":  # Nothing repeats.
            gates = gather_rows(self.relation_gates * self.child_scale, relations)
            messages = tf.matmul(table, self.child_kernel) * gates
            return tf.math.unsorted_segment_sum(messages, parents, count)
        children = tf.where(parents >= 0)[:, 0]
        messages, sources = self._messages(
            table,
            children if rows is None else tf.gather(rows, children),
            tf.gather(relations, children),
        )
        return sum_rows(messages, sources, tf.gather(parents, children), count)

    def _check_tree(
        self, layout: Layout, heads: tf.Tensor, relations: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each word's parent as a flat index or -1, and its relation."""
        sentence = layout.rows.value_rowids()
        heads, relations = tf.cast(heads, tf.int64), tf.cast(relations, tf.int64)
        lengths = tf.cast(tf.gather(layout.rows.row_lengths(), sentence), tf.int64)
        with (
            checked(
                tf.reduce_all((heads >= -1) & (heads < lengths)),
                "TreeConv: each head must be -1 or a position in its own sentence.",
            ),
            checked(
                tf.reduce_all((relations >= 0) & (relations < self.num_relations)),
                f"TreeConv: each relation must be from 0 to {self.num_relations - 1}.",
            ),
        ):
            parents = tf.cast(heads, tf.int32) + tf.gather(
                layout.rows.row_starts(), sentence
            )
            is_root = (heads < 0) | (parents == layout.rows.values)
            return tf.where(is_root, -1, parents), tf.cast(relations, tf.int32)

    def _messages(
        self, table: tf.Tensor, rows: tf.Tensor, relations: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the distinct messages to parents, and which one each child sends."""
        # Work on each distinct (relation, row) once.
        size = tf.shape(table, tf.int64)[0]
        keys, index = tf.unique(
            tf.cast(relations, tf.int64) * size + tf.cast(rows, tf.int64)
        )
        relations, rows = tf.cast(keys // size, tf.int32), keys % size
        if self.child_weights == "gate":
            gates = tf.gather(self.relation_gates * self.child_scale, relations)
            return tf.gather(tf.matmul(table, self.child_kernel), rows) * gates, index

        order = tf.argsort(relations, stable=True)
        counts = tf.math.unsorted_segment_sum(
            tf.ones_like(relations), relations, self.num_relations
        )
        if self.child_scale != 1:
            table *= self.child_scale
        groups = tf.split(
            tf.gather(table, tf.gather(rows, order)), counts, num=self.num_relations
        )
        kernels = tf.unstack(self.relation_kernels)
        messages = tf.concat(list(map(tf.matmul, groups, kernels)), axis=0)
        return messages, tf.gather(tf.math.invert_permutation(order), index)

    def compute_mask(self, inputs: Sequence[Batch], mask: Any = None) -> Any:
        return first_mask(mask)

    def compute_output_spec(
        self, inputs: Sequence[Any], mask: Any = None
    ) -> keras.KerasTensor:
        shape = (*inputs[0].shape[:2], self.units)
        return keras.KerasTensor(shape, self.compute_dtype, ragged=inputs[0].ragged)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "num_relations": self.num_relations,
            "activation": keras.activations.serialize(self.activation),
            "child_weights": self.child_weights,
            "child_scale": self.child_scale,
            "use_head": self.use_head,
            "kernel_initializer": keras.initializers.serialize(self.kernel_initializer),
            "kernel_regularizer": keras.regularizers.serialize(self.kernel_regularizer),
        }


def _for_words(projected: tf.Tensor, rows: tf.Tensor | None) -> tf.Tensor:
    return projected if rows is None else gather_rows(projected, rows)
