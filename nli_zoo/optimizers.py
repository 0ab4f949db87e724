"""The optimizer that models are compiled with, and the paper's schedule."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

_TABLE_NAME = "embeddings"


@keras.saving.register_keras_serializable(package="nli_zoo")
class AdamWithSparseEmbeddings(keras.optimizers.Optimizer):
    """Adam for dense weights, and row-wise Adagrad for embedding tables.

    Keras's Adam rewrites a whole table at every step and keeps two more of its size.
    This touches only the rows that a batch used, and keeps one number for each row.
    Dense weights take TensorFlow's fused Adam op. Weight decay spares the tables.

    Args:
        learning_rate: Adam's rate: a number or a schedule.
        embedding_factor: The tables' rate, as a multiple of `learning_rate`.
        beta_1: As in `keras.optimizers.Adam`.
        beta_2: Likewise.
        epsilon: Likewise.
        **kwargs: Those of any Keras optimizer, such as `weight_decay`.
    """

    def __init__(
        self,
        learning_rate: Any = 1e-3,
        embedding_factor: float = 10.0,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.embedding_factor = embedding_factor
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.exclude_from_weight_decay(var_names=[_TABLE_NAME])

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self._slots = [
            [
                self.add_variable(
                    variable.shape[:1], dtype=variable.dtype, name="squares"
                )
            ]
            if variable.name == _TABLE_NAME
            else [
                self.add_variable_from_reference(variable, name)
                for name in ("momentum", "velocity")
            ]
            for variable in variables
        ]

    def update_step(
        self, gradient: Any, variable: tf.Variable, learning_rate: Any
    ) -> None:
        rate = tf.cast(learning_rate, variable.dtype)
        slots = [slot.value for slot in self._slots[self._get_variable_index(variable)]]
        update = self._update_rows if len(slots) == 1 else self._update_dense
        update(gradient, variable, rate, slots)

    def _update_dense(
        self,
        gradient: Any,
        variable: tf.Variable,
        rate: tf.Tensor,
        slots: list[tf.Variable],
    ) -> None:
        step = tf.cast(self.iterations + 1, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=slots[0].handle,
            v=slots[1].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )

    def _update_rows(
        self,
        gradient: Any,
        table: tf.Variable,
        rate: tf.Tensor,
        slots: list[tf.Variable],
    ) -> None:
        if isinstance(gradient, tf.IndexedSlices):
            rows, index = tf.unique(gradient.indices)
            gradient = tf.math.unsorted_segment_sum(
                gradient.values, index, tf.size(rows)
            )
        else:
            rows = tf.range(table.shape[0])
        squares = tf.gather(slots[0], rows) + tf.reduce_mean(
            tf.square(gradient), axis=1
        )
        slots[0].scatter_update(tf.IndexedSlices(squares, rows))
        rates = rate * self.embedding_factor / (tf.sqrt(squares) + self.epsilon)
        table.scatter_sub(tf.IndexedSlices(gradient * rates[:, None], rows))

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "embedding_factor": self.embedding_factor,
            "beta_1": self.beta_1,
            "beta_2": self.beta_2,
            "epsilon": self.epsilon,
        }


@keras.saving.register_keras_serializable(package="nli_zoo")
class PowerDecay(keras.optimizers.schedules.LearningRateSchedule):
    """A learning rate of `initial_rate * (1 + step / steps) ** -power`."""

    def __init__(self, initial_rate: float, steps: int, power: float) -> None:
        self.initial_rate = initial_rate
        self.steps = steps
        self.power = power

    def __call__(self, step: Any) -> Any:
        progress = keras.ops.cast(step, "float32") / self.steps
        return self.initial_rate * (1 + progress) ** -self.power

    def get_config(self) -> dict[str, Any]:
        return {
            "initial_rate": self.initial_rate,
            "steps": self.steps,
            "power": self.power,
        }
