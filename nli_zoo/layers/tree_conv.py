"""Words and their dependency tree in, one feature vector for each subtree out."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.arguments import check_choice, check_positive
from nli_zoo.backend import tf
from nli_zoo.layers.base import (
    Batch,
    SentenceLayer,
    Shape,
    Tensor,
    first_mask,
    is_ragged,
)
from nli_zoo.layers.child_sums import Forest, fixed_sums, ragged_sums
from nli_zoo.layers.functions import affine
from nli_zoo.layers.layout import Layout, layout_of
from nli_zoo.layers.modes import (
    checked,
    is_serving,
    needs_fixed_shapes,
)
from nli_zoo.layers.routing import gather_rows, take

CHILD_WEIGHTS = ("matrix", "gate", "none")


@keras.saving.register_keras_serializable(package="nli_zoo")
class TreeConv(SentenceLayer):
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
        tf.errors.InvalidArgumentError: A head or a relation is out of range. Under XLA
            and on JAX, where nothing can be raised, the outputs are NaN.

    Example:
        >>> import tensorflow as tf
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

    def _initialize(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # One Keras initializer gives the same numbers each time; a copy draws anew.
        initializer = self.kernel_initializer
        if isinstance(initializer, keras.Initializer):
            initializer = initializer.clone()
        return initializer(shape, dtype=dtype)

    def _initialize_each(self, shape: Shape, dtype: str | None = None) -> Tensor:
        # Initialized whole, the stack would count its relations into the fan-in.
        return ops.stack(
            [self._initialize(shape[1:], dtype) for _ in range(self.num_relations)]
        )

    def call(self, inputs: Sequence[Batch], mask: Any = None) -> Batch:
        layout = layout_of(inputs[0], first_mask(mask))
        words, relations = layout.flatten(inputs[0]), layout.flatten(inputs[2])
        heads = ops.cast(layout.flatten(inputs[1], blank=-1), "int32")
        heads, relations, bias = self._check(
            layout, heads, ops.cast(relations, "int32")
        )
        parents = heads + layout.starts
        is_own = parents == ops.arange(ops.shape(parents)[0], dtype="int32")
        table, rows = (inputs[3], words) if inputs[3:] else (words, None)
        forest = Forest(
            table, rows, ops.where((heads < 0) | is_own, -1, parents), relations
        )

        if self.use_head:
            own = ops.matmul(table, self.parent_kernel)
        else:
            own = affine(table, self.parent_kernel, bias)
        outputs = self._with_children(forest, own, is_ragged(inputs[0]))
        if self.use_head:
            outputs += gather_rows(self.relation_biases + bias, relations)
            outputs += self._from_heads(forest)
        return layout.restore(self.activation(outputs))

    def _from_heads(self, forest: Forest) -> Tensor:
        # Row 0 is a shut gate, for roots.
        gates = ops.pad(self.head_gates * self.child_scale, [[1, 0], [0, 0]])
        gates = gather_rows(
            gates, ops.where(forest.parents < 0, 0, forest.relations + 1)
        )
        sources = forest.rows_of(ops.maximum(forest.parents, 0))
        return gather_rows(ops.matmul(forest.table, self.head_kernel), sources) * gates

    def _with_children(self, forest: Forest, own: Tensor, ragged: bool) -> Tensor:
        if self.child_weights == "none":
            return forest.for_words(own)
        sums = ragged_sums if ragged else fixed_sums
        if self.child_weights == "gate":
            kernels, gates = (
                self.child_kernel,
                ops.convert_to_tensor(self.relation_gates),
            )
        else:
            kernels, gates = self.relation_kernels, None
        return sums(
            forest, own, ops.convert_to_tensor(kernels), gates, self.child_scale
        )

    def _check(
        self, layout: Layout, heads: Tensor, relations: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the heads, relations and bias, or else fails in what way it can."""
        bias = ops.convert_to_tensor(self.bias)
        if is_serving():
            return heads, relations, bias
        lengths = take(layout.lengths, layout.sentence)
        heads_fit = ops.all((heads >= -1) & (heads < lengths))
        relations_fit = ops.all((relations >= 0) & (relations < self.num_relations))
        if needs_fixed_shapes():
            poison = ops.where(heads_fit & relations_fit, 0.0, float("nan"))
            return heads, relations, bias + ops.cast(poison, bias.dtype)
        with (
            checked(
                heads_fit,
                "TreeConv: each head must be -1 or a position in its own sentence.",
            ),
            checked(
                relations_fit,
                f"TreeConv: each relation must be from 0 to {self.num_relations - 1}.",
            ),
        ):
            return tf.identity(heads), tf.identity(relations), bias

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
