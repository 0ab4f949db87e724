"""Makes `fit` and `evaluate` exact across replicas and filler rows, on any strategy."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops

from nli_zoo.backend import ON_TENSORFLOW, has_gpu, tf
from nli_zoo.data.batching import Batching
from nli_zoo.layers import Recurrent
from nli_zoo.layers.base import Tensor
from nli_zoo.models.parts import leaf_layers


class PairModel(keras.Model):
    """A model of pairs, whose results do not depend on how a batch is split or filled.

    A filler row is one with no words and a weight of zero. It rounds a batch up to a
    fixed shape, and counts for nothing.
    """

    @property
    def wants_fixed_shapes(self) -> bool:
        """Whether steps are compiled, and so have to come in few shapes."""
        return not ON_TENSORFLOW or bool(self.jit_compile) or self._is_on_tpu

    @property
    def _is_on_tpu(self) -> bool:
        return isinstance(self.distribute_strategy, tf.distribute.TPUStrategy)

    def batching(
        self, batch_size: int, *, shuffle: bool, seed: int | None = None
    ) -> Batching:
        """Returns the way of batching that suits this model's devices."""
        strategy = self.distribute_strategy if ON_TENSORFLOW else None
        if seed is None and isinstance(
            strategy, tf.distribute.MultiWorkerMirroredStrategy
        ):
            seed = 0  # Workers share out each batch, so they have to shuffle alike.
        replicas = strategy.num_replicas_in_sync if strategy else 1
        return Batching(batch_size, shuffle, seed, self.wants_fixed_shapes, replicas)

    def _resolve_auto_jit_compile(self) -> bool:
        # Left to choose, an LSTM takes cuDNN, which XLA cannot call.
        layers = (each for each in leaf_layers(self) if isinstance(each, Recurrent))
        if has_gpu() and any(layer.cell == "lstm" for layer in layers):
            return False
        return super()._resolve_auto_jit_compile()

    def get_compile_config(self) -> dict[str, Any]:
        config = super().get_compile_config()
        # The device that it is loaded on may not be this one.
        return config and config | {"jit_compile": "auto"}

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """`keras.Model.fit`, less its warning that a dataset shuffles itself."""
        if _is_dataset(x):
            kwargs.setdefault("shuffle", False)
        return super().fit(x, *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> np.ndarray:
        """`keras.Model.predict`, less the answers for filler rows."""
        scores = super().predict(x, *args, **kwargs)
        spec = x.element_spec if _is_dataset(x) else None
        if not isinstance(spec, tuple) or len(spec) < 3:
            return scores
        flags, count = [], 0
        for inputs, _, weights in x:
            flags.append(_is_real(inputs, weights))
            if (count := count + len(weights)) >= len(scores):
                break
        return scores[np.concatenate(flags)]

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        """Returns this replica's part of the mean over the whole batch's real rows.

        Keras would give the mean of each replica's own mean, fillers included.
        """
        context = tf.distribute.get_replica_context() if ON_TENSORFLOW else None
        replicas = context.num_replicas_in_sync if context else 1
        if sample_weight is None and replicas == 1:
            return super().compute_loss(x, y, y_pred, None, training)

        ones = ops.ones(ops.shape(keras.tree.flatten(x)[0])[:1], "float32")
        weights = ones if sample_weight is None else ops.cast(sample_weight, "float32")
        rows, real = ops.sum(ones), ops.sum(ops.cast(_is_real(x, weights), "float32"))
        if context and replicas > 1:
            real = context.all_reduce("sum", real) / replicas
        weights *= ops.divide_no_nan(rows, real)
        loss = super().compute_loss(x, y, y_pred, weights, training)
        # Keras goes on to log this loss with a weight of `rows`, and `real` is right.
        self.metrics[0].update_state(loss * replicas, sample_weight=real - rows)
        return loss

    def make_train_function(self, force: bool = False) -> None:
        is_new = force or self.train_function is None  # type: ignore[has-type]
        super().make_train_function(force)
        if is_new and self._runs_own_steps:
            self.train_function = self._one_step(self.train_step)

    def make_test_function(self, force: bool = False) -> None:
        is_new = force or self.test_function is None  # type: ignore[has-type]
        super().make_test_function(force)
        if is_new and self._runs_own_steps:
            self.test_function = self._one_step(self.test_step)

    @property
    def _runs_own_steps(self) -> bool:
        return ON_TENSORFLOW and not self.run_eagerly and self.steps_per_execution == 1

    def _one_step(self, step: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Returns a function that takes one step on an iterator's next batch.

        Keras's own retraces as widths vary, blurs fixed shapes into unknown ones, and
        fails to average its logs over several workers.
        """
        strategy = self.distribute_strategy

        def run(batch: Any) -> Any:
            return strategy.experimental_local_results(strategy.run(step, (batch,)))[0]

        is_fixed = self.wants_fixed_shapes
        on_batch = tf.function(
            run,
            autograph=False,
            jit_compile=self.jit_compile and not self._is_on_tpu,
            reduce_retracing=not is_fixed,
        )
        on_iterator = tf.function(lambda batches: run(next(batches)), autograph=False)

        def function(batches: Any) -> Any:
            if is_fixed or not hasattr(batches, "element_spec"):
                return on_batch(next(batches))
            return on_iterator(batches)

        return function

    def _maybe_symbolic_build(
        self, iterator: Any = None, data_batch: Any = None
    ) -> None:
        # Keras would average the replicas' first batches, whose shapes may differ.
        if ON_TENSORFLOW and iterator is not None and self._distribute_strategy:
            batches = iterator.data_adapter.get_tf_dataset()
            if _is_dataset(batches):
                iterator, data_batch = None, batches.element_spec
        super()._maybe_symbolic_build(iterator=iterator, data_batch=data_batch)


def _is_dataset(source: Any) -> bool:
    return hasattr(source, "element_spec") and isinstance(source, tf.data.Dataset)


def _is_real(inputs: Any, weights: Tensor) -> Tensor:
    """Tells which rows are not fillers."""
    columns = [ops.reshape(weights, (-1, 1)), *keras.tree.flatten(inputs)]
    return ops.any(ops.concatenate([ops.not_equal(each, 0) for each in columns], 1), 1)
