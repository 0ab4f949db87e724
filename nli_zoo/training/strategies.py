"""Chooses a `tf.distribute` strategy, and lets its workers hear from the chief."""

import functools
import json
import os
from collections.abc import Callable

import numpy as np

from nli_zoo.arguments import check_choice
from nli_zoo.backend import outside_scopes, require_tensorflow_backend, tf

STRATEGIES = ("auto", "single", "mirrored", "multi-worker", "tpu")


@functools.cache
def get_strategy(name: str = "auto") -> tf.distribute.Strategy:
    """Returns a strategy by name. Call this before anything else uses TensorFlow.

    Args:
        name: One of `STRATEGIES`. `"auto"` goes by `TF_CONFIG` and this machine's own
            devices, and asks nothing of the network.
    """
    require_tensorflow_backend("A training run")
    if check_choice("strategy", name, STRATEGIES) == "auto":
        return get_strategy(_detect())
    if name == "single":
        return outside_scopes(tf.distribute.get_strategy)
    if name == "mirrored":
        kind = "GPU" if tf.config.get_visible_devices("GPU") else "CPU"
        return tf.distribute.MirroredStrategy(tf.config.list_logical_devices(kind))
    if name == "multi-worker":
        if not _workers():
            raise ValueError(
                "The multi-worker strategy needs TF_CONFIG to list workers."
            )
        return tf.distribute.MultiWorkerMirroredStrategy()
    # With no name, the resolver would ask a cloud's metadata server for one.
    address = os.getenv("TPU_NAME") or "local"
    if address == "local" and not tf.config.list_physical_devices("TPU"):
        raise ValueError("This machine has no TPU. For a remote one, set TPU_NAME.")
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver(address)
    tf.config.experimental_connect_to_cluster(resolver)
    tf.tpu.experimental.initialize_tpu_system(resolver)
    return tf.distribute.TPUStrategy(resolver)


def _detect() -> str:
    if _workers() > 1:
        return "multi-worker"
    if tf.config.list_physical_devices("TPU"):
        return "tpu"
    return "mirrored" if len(tf.config.get_visible_devices("GPU")) > 1 else "single"


def _workers() -> int:
    try:
        cluster = json.loads(os.getenv("TF_CONFIG") or "{}").get("cluster", {})
        return sum(len(cluster.get(job, ())) for job in ("chief", "worker"))
    except (ValueError, AttributeError, TypeError) as error:
        raise ValueError(
            f"TF_CONFIG is not a JSON cluster description: {error}"
        ) from None


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Tells whether this process is the one that writes."""
    return not _has_workers(strategy) or strategy.extended.should_checkpoint


def from_chief(strategy: tf.distribute.Strategy, make: Callable[[], bytes]) -> bytes:
    """Runs `make` on the chief alone, and gives every worker its result or error."""
    if not _has_workers(strategy):
        return make()
    if not is_chief(strategy):
        message = _broadcast(strategy, b"")
        if message.startswith(b"!"):
            raise ValueError(f"The chief stopped: {message[1:].decode()}")
        return message[1:]
    try:
        result = make()
    except Exception as error:
        _broadcast(strategy, f"!{error}".encode(errors="replace"))
        raise
    _broadcast(strategy, b"=" + result)
    return result


def _has_workers(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)


def _broadcast(strategy: tf.distribute.Strategy, message: bytes) -> bytes:
    """Adds the chief's message to the others' zeros, so needs no shared disk."""

    def total(values: np.ndarray) -> np.ndarray:
        each = strategy.experimental_distribute_values_from_function(
            lambda context: tf.constant(
                values * (context.replica_id_in_sync_group == 0)
            )
        )
        return strategy.reduce("sum", each, axis=None).numpy()

    (size,) = total(np.array([len(message)], np.int64))
    words = np.frombuffer(message.ljust(-(-size // 8) * 8, b"\0"), np.int64)
    return total(words).tobytes()[:size]
