"""Teachers: a slow cross-encoder, or fast zoo models. Their answers are cached."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence

import more_itertools
import numpy as np
from tqdm.auto import tqdm

from nli_zoo.cache import Cache
from nli_zoo.data import EncodedPairs, Pairs
from nli_zoo.data.label_names import NLI_LABELS, label_key
from nli_zoo.models.saving import ModelOrPath, as_model, fingerprint

_SLOW_CHUNK, _FAST_CHUNK = 2_048, 100_000


class CrossEncoder:
    """A sentence-transformers cross-encoder with the three NLI labels.

    Args:
        name: Its name on the Hugging Face Hub, or its folder.
        dtype: `"bfloat16"` is several times as fast on a processor that supports it.
    """

    def __init__(self, name: str, dtype: str = "float32") -> None:
        try:
            import sentence_transformers
        except ModuleNotFoundError:
            raise OSError(
                "A cross-encoder needs sentence-transformers: in the project's folder, "
                'run `pip install ".[distill]"`.'
            ) from None
        self.name = name
        self._model = sentence_transformers.CrossEncoder(
            name, model_kwargs={"dtype": dtype}
        )
        names = self._model.config.id2label
        self._columns = _nli_columns(name, [names[i] for i in range(len(names))])
        digest = hashlib.sha256()
        for weight in self._model.parameters():
            digest.update(weight.detach().float().cpu().numpy().tobytes())
        self._identity = digest.hexdigest()[:16]

    def probabilities(self, pairs: Pairs) -> np.ndarray:
        """Returns `float[pairs, 3]`, in the order of `NLI_LABELS`."""
        return _cached(self._identity, self.name, pairs, self._score, _SLOW_CHUNK)

    def _score(self, pairs: Pairs) -> np.ndarray:
        rows = list(zip(pairs.premises, pairs.hypotheses, strict=True))
        tokens = self._model.tokenizer(pairs.premises, pairs.hypotheses)["input_ids"]
        batches = more_itertools.chunked(np.argsort(list(map(len, tokens))), 48)
        scores = np.empty((len(rows), len(self._columns)))
        for batch in batches:  # By tokens, there is next to no padding.
            scores[batch] = self._model.predict(
                [rows[row] for row in batch],
                batch_size=len(batch),
                apply_softmax=True,
                show_progress_bar=False,
            )
        return scores[:, self._columns]


class Ensemble:
    """The mean of zoo models that have the three NLI labels."""

    def __init__(self, models: Iterable[ModelOrPath]) -> None:
        self._models = list(map(as_model, models))
        self._columns = [_nli_columns(each.name, each.labels) for each in self._models]
        self._identity = hashlib.sha256(
            " ".join(["mean", *map(fingerprint, self._models)]).encode()
        ).hexdigest()[:16]
        self.name = " and ".join(model.name for model in self._models)

    def probabilities(self, pairs: Pairs) -> np.ndarray:
        """Returns `float[pairs, 3]`, in the order of `NLI_LABELS`."""
        return _cached(self._identity, self.name, pairs, self._score, _FAST_CHUNK)

    def _score(self, pairs: Pairs) -> np.ndarray:
        votes = []
        for model, columns in zip(self._models, self._columns, strict=True):
            encoded = EncodedPairs.encode(pairs, model.preprocessor, model.labels)
            votes.append(model.probabilities(encoded)[:, columns])
        return np.mean(votes, axis=0)


def _nli_columns(name: str, labels: Sequence[str]) -> list[int]:
    keys = list(map(label_key, labels))
    if sorted(keys) != sorted(NLI_LABELS):
        raise ValueError(f"{name} must have the labels {NLI_LABELS}, not {labels}.")
    return list(map(keys.index, NLI_LABELS))


def _cached(
    identity: str,
    name: str,
    pairs: Pairs,
    score: Callable[[Pairs], np.ndarray],
    chunk_size: int,
) -> np.ndarray:
    """Scores the pairs that the cache lacks, and keeps each chunk as it is done."""
    keys = list(map(json.dumps, zip(pairs.premises, pairs.hypotheses, strict=True)))
    distinct = list(dict.fromkeys(keys))
    answers: dict[str, str] = {}
    with (
        contextlib.closing(Cache(f"teacher-{identity}")) as cache,
        tqdm(desc=name, total=len(distinct), unit=" pairs", delay=2) as progress,
    ):
        for chunk in more_itertools.chunked(distinct, chunk_size):
            answers |= cache.find(chunk)
            if missing := [key for key in chunk if key not in answers]:
                scores = score(Pairs(*zip(*map(json.loads, missing), strict=True)))
                rows = map(json.dumps, scores.round(4).tolist())
                fresh = dict(zip(missing, rows, strict=True))
                cache.add(fresh)
                answers |= fresh
            progress.update(len(chunk))
    return np.array([json.loads(answers[key]) for key in keys])
