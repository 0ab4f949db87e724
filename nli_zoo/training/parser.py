"""Teaches a `BuiltinParser` to parse and tag as a spaCy pipeline does."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from nli_zoo import compact
from nli_zoo.backend import tf
from nli_zoo.data.batches import take_rows
from nli_zoo.data.batching import Batching
from nli_zoo.files import staging
from nli_zoo.text import SpacyParser, Vocabulary
from nli_zoo.text.builtin_parser import LONGEST_PIECE, BuiltinParser
from nli_zoo.text.parser_network import ParserNetwork
from nli_zoo.text.preprocessor import parse_texts
from nli_zoo.text.sentences import concatenate
from nli_zoo.training.settings import Settings

_WORDS = 24_000
_SETTINGS = Settings(
    batch_size=96, learning_rate=6e-3, embedding_factor=25.0, weight_decay=0.03
)
_LOSS_WEIGHTS = {"heads": 1.0, "relations": 0.7, "tags": 0.3}


def annotate(
    parsers: Iterable[SpacyParser | BuiltinParser], texts: Sequence[str]
) -> dict[str, tf.RaggedTensor]:
    """Returns the fields that a parser and a tagger make of texts, by name."""
    fields: dict[str, tf.RaggedTensor] = {}
    for parser in parsers:
        parsed = parse_texts(parser, texts, "Text {}".format, cache=True)
        fields |= concatenate(parsed)._asdict()
    return fields


def train_parser(
    texts: Iterable[str],
    pipeline: str | os.PathLike[str],
    out: Path,
    *,
    epochs: int,
    seed: int = 0,
    **architecture: Any,
) -> None:
    """Writes a parser to the file `out`. After an interruption, it resumes.

    Args:
        texts: Raw texts, which `pipeline` labels.
        pipeline: A spaCy pipeline with a parser and a tagger, as a name or a folder.
        out: The file, for `nli_zoo.build(..., parser=out)`.
        epochs: How many passes to make.
        seed: Fixes the initial weights and the shuffles.
        **architecture: Options of `ParserNetwork`.
    """
    keras.utils.set_random_seed(seed)
    texts = list(dict.fromkeys(texts))
    teachers = [SpacyParser.open(pipeline, each) for each in ("parser", "tagger")]
    fields = annotate(teachers, texts)
    config = {"words": Vocabulary.from_texts(texts).words[:_WORDS], **architecture}
    for name in ("relations", "tags"):
        names, ids = tf.unique(fields[name].values)
        config[name] = [each.decode() for each in names.numpy()]
        fields[name] = fields[name].with_values(ids)

    lengths = fields["tokens"].row_lengths().numpy()
    short = np.flatnonzero(lengths <= LONGEST_PIECE)
    settings = dataclasses.replace(_SETTINGS, epochs=epochs)

    def batch(chosen: tf.Tensor, _: None) -> dict[str, tf.Tensor]:
        rows = take_rows(fields, tf.gather(short, chosen))
        return {name: field.to_tensor() for name, field in rows.items()}

    batching = Batching(settings.batch_size, shuffle=True, seed=seed)
    batches = batching.dataset([lengths[short, None]], lambda _: batch)
    lesson = _Lesson(ParserNetwork(**config))
    lesson.compile(settings.make_optimizer(len(batches)), jit_compile=False)
    lesson.fit(
        batches,
        epochs=epochs,
        shuffle=False,
        callbacks=[keras.callbacks.BackupAndRestore(f"{out}.backup")],
        verbose=2,
    )

    description = {
        "network": config,
        "imitates": {each.component: each.identity for each in teachers},
        "sentences": len(short),
    }
    with staging(out.parent) as staged:
        staged.write_bytes(compact.pack(description, lesson.network.get_weights()))
        staged.replace(out)


class _Lesson(keras.Model):
    """Gives the network's loss on a padded batch of labelled sentences."""

    def __init__(self, network: ParserNetwork) -> None:
        super().__init__(name="lesson")
        self.network = network
        self.built = True

    def call(self, batch: dict[str, tf.Tensor]) -> tf.Tensor:
        real = batch["tokens"] != ""
        own_place = tf.range(tf.shape(real)[1])
        batch["heads"] = tf.where(batch["heads"] < 0, own_place, batch["heads"])
        words = self.network.embed(tf.ragged.boolean_mask(batch["tokens"], real))
        scores = self.network(*words, heads=batch["heads"][real])
        loss = tf.nn.sparse_softmax_cross_entropy_with_logits
        return sum(
            weight * tf.reduce_mean(loss(batch[name][real], scores[name]))
            for name, weight in _LOSS_WEIGHTS.items()
        )

    def compute_loss(self, x: Any, y: Any, y_pred: Any, *_: Any, **__: Any) -> Any:
        return y_pred
