"""Dependency parsing and tagging with spaCy."""

import contextlib
import dataclasses
import functools
import hashlib
import itertools
import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from nli_zoo.arguments import check_choice
from nli_zoo.cache import Cache
from nli_zoo.text import spacy_worker
from nli_zoo.text.parse_workers import parse_chunks
from nli_zoo.text.pipelines import DEFAULT_PIPELINE, find_pipeline, how_to_install

_WORDS_PER_CHUNK = 4_000
# Below this, a worker takes longer to start than it saves.
_CHUNKS_PER_WORKER = 4


@dataclasses.dataclass(frozen=True)
class SpacyParser:
    """Parses or tags tokenized sentences with one exact spaCy pipeline.

    Make one with `SpacyParser.open`. A model saves these fields, and so refuses any
    pipeline other than the one it was trained with.

    Attributes:
        pipeline: A package name or a folder.
        identity: The pipeline's name, its version and a digest of its weights.
        component: `"parser"` or `"tagger"`. The other one is never loaded.
    """

    pipeline: str
    identity: str
    component: str = "parser"

    @classmethod
    def open(
        cls,
        pipeline: str | os.PathLike[str] = DEFAULT_PIPELINE,
        component: str = "parser",
    ) -> SpacyParser:
        """Returns a parser for whichever version of `pipeline` is installed."""
        name = _name_of(pipeline)
        check_choice("component", component, ("parser", "tagger"))
        return cls(name, _inspect(name, component, wanted=None)[1], component)

    @functools.cached_property
    def _folder(self) -> Path:
        return _inspect(self.pipeline, self.component, wanted=self.identity)[0]

    def parse(
        self,
        sentences: Sequence[str],
        *,
        cache: bool = False,
        workers: int | None = None,
    ) -> list[str]:
        """Parses each distinct sentence once.

        Args:
            sentences: From `spaced_words`: words with one space between them.
            cache: Whether to read and fill the disk cache.
            workers: How many processes to use. By default, a large job takes
                `NLI_ZOO_WORKERS` or else every core.

        Returns:
            For each sentence, its words' heads and relations, as in
            `"1 nsubj -1 ROOT"`. `Trees.from_parses` makes tensors of these. A
            tagger gives their tags, as in `"NNS VBP"`.
        """
        pipeline = (str(self._folder), self.identity, self.component)
        distinct = dict.fromkeys(sentences)
        with contextlib.ExitStack() as stack:
            store = Cache(f"parses-{self.identity}" if cache else None)
            stack.callback(store.close)
            parses = store.find(distinct)
            chunks = _chunk([each for each in distinct if each not in parses])
            if workers is None:
                import joblib  # Slow to import, and needed nowhere else.

                cores = int(os.getenv("NLI_ZOO_WORKERS") or joblib.cpu_count())
                workers = min(cores, len(chunks) // _CHUNKS_PER_WORKER)
            results = parse_chunks(pipeline, chunks, workers)
            stack.callback(results.close)
            progress = tqdm(
                desc="Parsing",
                total=len(distinct),
                initial=len(parses),
                unit=" sentences",
                mininterval=1,
                # With no cache this is one step of many, shown only at a terminal.
                disable=len(chunks) <= 1 or (False if cache else None),
                leave=cache,
            )
            stack.callback(progress.close)
            for chunk, result in zip(chunks, results, strict=True):
                fresh = dict(zip(chunk, result, strict=True))
                store.add(fresh)
                parses.update(fresh)
                progress.update(len(chunk))
        return [parses[sentence] for sentence in sentences]


def _name_of(pipeline: str | os.PathLike[str]) -> str:
    """Makes a folder absolute, so that a saved model finds it from anywhere."""
    return os.path.abspath(pipeline) if os.path.isdir(pipeline) else os.fspath(pipeline)


def _chunk(sentences: list[str]) -> list[list[str]]:
    """Groups sentences by word count, which bounds spaCy's memory on long texts."""
    totals = np.cumsum([sentence.count(" ") + 1 for sentence in sentences])
    numbered = zip(totals // _WORDS_PER_CHUNK, sentences, strict=True)
    groups = itertools.groupby(numbered, key=lambda item: item[0])
    return [[sentence for _, sentence in group] for _, group in groups]


def _inspect(pipeline: str, component: str, wanted: str | None) -> tuple[Path, str]:
    """Returns a pipeline's folder and identity, having checked that it will do."""
    trained = f"This model was trained with the spaCy pipeline {wanted}. " * bool(
        wanted
    )
    folder = find_pipeline(pipeline)
    if folder is None:
        raise FileNotFoundError(
            f"{trained}There is no spaCy pipeline {pipeline!r}. "
            + how_to_install(pipeline if pipeline.isidentifier() else DEFAULT_PIPELINE)
        )
    meta = json.loads((folder / "meta.json").read_bytes())
    name = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    if component not in meta["pipeline"]:
        raise ValueError(
            f"{trained}The spaCy pipeline {pipeline!r} ({name}) has no {component}. "
            f"Use one that has, such as {DEFAULT_PIPELINE}."
        )
    # Home-trained pipelines all carry the same name and version by default.
    digest = hashlib.sha256()
    for weights in sorted(folder.glob("*/model")):
        if weights.parent.name not in spacy_worker.unused(component):
            digest.update(weights.read_bytes())
    identity = f"{name}-{digest.hexdigest()[:8]}"
    if wanted not in (None, identity):
        raise ValueError(
            f"{trained}But {pipeline!r} is {identity}, which parses differently. "
            "Install the former, or give its folder: `nli_zoo.load(path, parser=...)`."
        )
    return folder, identity
