"""What decides a training run, apart from its data."""

import dataclasses
import json
import os
from typing import Any

import keras

from nli_zoo.arguments import check_choice, check_positive
from nli_zoo.models.zoo import ARCHITECTURES
from nli_zoo.optimizers import AdamWithSparseEmbeddings, PowerDecay

PRECISIONS = ("float32", "mixed_float16", "mixed_bfloat16")
_WARM_UP_SHARE = 0.05


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The model to build, and how to train it.

    Attributes:
        model: One of `nli_zoo.list_models()`.
        options: Keywords for `nli_zoo.build`, as plain JSON values or paths.
        start_from: A preset or saved model to fine-tune. Its one option is `labels`.
        epochs: The most passes over the training pairs.
        patience: Stop after this many epochs with no better validation accuracy.
        batch_size: Pairs in a batch, over all replicas.
        optimizer: `"adam"`, with warm-up and cosine decay, or `"sgd"`, with power
            decay and clipped gradients.
        learning_rate: The highest rate of the schedule.
        embedding_factor: With `"adam"`, the word vectors' rate as a multiple of that.
        weight_decay: With `"adam"`, as in AdamW. It spares the word vectors.
        hindsight: How much of each target is, by the last epoch, what the model said
            in earlier ones. The share grows from 0, and softens doubtful labels.
        class_weights: How much each label counts, by name (1 if it is left out); or
            `"balanced"`, for every class to count the same in all.
        precision: `"float32"`, `"mixed_float16"` or `"mixed_bfloat16"`. What is saved
            is always float32.
        seed: Fixes the initial weights, the shuffles and dropout.
    """

    model: str = "tbcnn_pair"
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    start_from: str | None = None
    epochs: int = 5
    patience: int = 3
    batch_size: int = 256
    optimizer: str = "adam"
    learning_rate: float = 1.5e-3
    embedding_factor: float = 10.0
    weight_decay: float = 0.0
    hindsight: float = 0.0
    class_weights: str | dict[str, float] | None = None
    precision: str = "float32"
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("model", self.model, ARCHITECTURES)
        check_choice("optimizer", self.optimizer, ("adam", "sgd"))
        check_choice("precision", self.precision, PRECISIONS)
        for name in ("epochs", "patience", "batch_size"):
            check_positive(name, getattr(self, name))
        if not self.learning_rate > 0:
            raise ValueError(
                f"`learning_rate` must be above 0. Received: {self.learning_rate}."
            )
        if self.start_from and (others := sorted(self.options.keys() - {"labels"})):
            raise ValueError(
                "A model that is fine-tuned keeps its architecture, and takes no "
                f"options. Received: {others}."
            )
        if not 0 <= self.hindsight < 1:
            raise ValueError(
                f"`hindsight` must be from 0 to below 1. Received: {self.hindsight}."
            )
        if not 0 <= self.seed < 2**31:
            raise ValueError(
                f"`seed` must be from 0 to 2**31 - 1. Received: {self.seed}."
            )

    @classmethod
    def for_model(cls, model: str, *, paper: bool = False, **changes: Any) -> Settings:
        """Returns a model's best known settings, or its paper's.

        Args:
            model: One of `nli_zoo.list_models()`.
            paper: Whether to take the paper's architecture and, for `tbcnn_pair`, its
                hyper-parameters.
            **changes: Attributes to set otherwise, unless `None`. `options` are
                added to the model's own.
        """
        architecture = ARCHITECTURES[check_choice("model", model, ARCHITECTURES)]
        base = architecture.tuned
        if paper:
            base = architecture.paper or base | {"options": {}}
        changes = {name: value for name, value in changes.items() if value is not None}
        changes["options"] = base.get("options", {}) | changes.get("options", {})
        return cls(model=model, **base | changes)

    def as_json(self) -> dict[str, Any]:
        """Returns the settings as they read once written to JSON."""
        return dict(json.loads(json.dumps(dataclasses.asdict(self), default=os.fspath)))

    def make_optimizer(self, steps_per_epoch: int) -> keras.optimizers.Optimizer:
        """Returns the optimizer, on a schedule that spans the run."""
        if self.optimizer == "sgd":
            # At the paper's rate of 1, unclipped steps diverge. Each weight is clipped
            # alone, since `global_clipnorm` would make the embeddings' gradient dense.
            decay = PowerDecay(self.learning_rate, steps=100, power=0.5)
            return keras.optimizers.SGD(decay, clipnorm=0.5)
        steps = self.epochs * steps_per_epoch
        warm_up = int(_WARM_UP_SHARE * steps)
        schedule = keras.optimizers.schedules.CosineDecay(
            initial_learning_rate=self.learning_rate / (warm_up + 1),
            decay_steps=steps - warm_up,
            warmup_target=self.learning_rate,
            warmup_steps=warm_up,
        )
        return AdamWithSparseEmbeddings(
            schedule, self.embedding_factor, weight_decay=self.weight_decay or None
        )
