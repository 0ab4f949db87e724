"""The optimizer that models are compiled with, and the paper's schedule."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from nli_zoo.backend import ON_TENSORFLOW, tf
from nli_zoo.layers.modes import needs_fixed_shapes
from nli_zoo.layers.routing import sum_rows

_TABLE_NAME = "embeddings"


@keras.saving.register_keras_serializable(package="nli_zoo")
class AdamWithSparseEmbeddings(keras.optimizers.Optimizer):
    """Adam for dense weights, and row-wise Adagrad for embedding tables.

    Keras's Adam rewrites a whole table at every step and keeps two more of its size.
    This touches only the rows that a batch used, and keeps one number for each row.
    Dense weights take TensorFlow's fused Adam op. Weight decay spares the tables.
    Where shapes have to be fixed, the same updates are made densely.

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

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        rate = ops.cast(learning_rate, variable.dtype)
        slots = self._slots[self._get_variable_index(variable)]
        if len(slots) == 2:
            self._update_dense(_dense(gradient), variable, rate, slots)
        elif needs_fixed_shapes() or not isinstance(gradient, tf.IndexedSlices):
            gradient = _dense(gradient)
            squares, change = self._adagrad(gradient, slots[0], rate)
            self.assign(slots[0], squares)
            self.assign_sub(variable, change)
        else:
            rows, index = tf.unique(gradient.indices)
            summed = sum_rows(gradient.values, None, index, tf.size(rows))
            squares, change = self._adagrad(
                summed, tf.gather(slots[0].value, rows), rate
            )
            self.assign(slots[0], tf.IndexedSlices(squares, rows))
            self.assign_sub(variable, tf.IndexedSlices(change, rows))

    def _adagrad(self, gradient: Any, squares: Any, rate: Any) -> tuple[Any, Any]:
        """Returns rows' new sums of squares, and what to take from the rows."""
        squares = squares + ops.mean(gradient * gradient, axis=1)
        rates = rate * self.embedding_factor / (ops.sqrt(squares) + self.epsilon)
        return squares, gradient * rates[:, None]

    def _update_dense(
        self, gradient: Any, variable: Any, rate: Any, slots: list[keras.Variable]
    ) -> None:
        step = ops.cast(self.iterations + 1, variable.dtype)
        powers = self.beta_1**step, self.beta_2**step
        momentum, velocity = slots
        if needs_fixed_shapes():  # XLA does its own fusing.
            self.assign_add(momentum, (gradient - momentum) * (1 - self.beta_1))
            self.assign_add(velocity, (gradient**2 - velocity) * (1 - self.beta_2))
            rate *= ops.sqrt(1 - powers[1]) / (1 - powers[0])
            self.assign_sub(
                variable, rate * momentum / (ops.sqrt(velocity) + self.epsilon)
            )
            return
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=momentum.value.handle,
            v=velocity.value.handle,
            beta1_power=powers[0],
            beta2_power=powers[1],
            lr=rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "embedding_factor": self.embedding_factor,
            "beta_1": self.beta_1,
            "beta_2": self.beta_2,
            "epsilon": self.epsilon,
        }


def _dense(gradient: Any) -> Any:
    return tf.convert_to_tensor(gradient) if ON_TENSORFLOW else gradient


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
