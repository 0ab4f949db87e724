"""A run's output folder: who owns it, and how its files survive a kill."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import keras

from nli_zoo.files import STAGING_PREFIX, staging, write_text


class RunFolder:
    """The files of one training run. Each is replaced whole, or not at all."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.description = root / "run.json"
        self.checkpoint = root / "checkpoint.npz"
        self.model = root / "model"
        self.logs = root / "logs"
        self.serving = root / "serving"
        self.metrics = root / "metrics.json"

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out of the folder."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.root / ".lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise FileExistsError(f"Another run is writing to {self.root}.") from None
        try:
            for folder in (self.root, self.serving):
                for abandoned in folder.glob(f"{STAGING_PREFIX}*"):
                    shutil.rmtree(abandoned)
            yield
        finally:
            lock.release()

    def continues(self, description: dict[str, Any], *, overwrite: bool) -> bool:
        """Tells whether the folder holds this very run, to go on with.

        Raises:
            FileExistsError: It holds other results, and `overwrite` is false.
        """
        stored = (
            json.loads(self.description.read_bytes())
            if self.description.exists()
            else {}
        )
        if stored == description:
            return not (overwrite and self.metrics.exists())
        if overwrite or not (results := self._results()):
            return False
        changed = [
            name for name in description if stored.get(name) != description[name]
        ]
        reason = f" that differs in {', '.join(changed)}" * bool(stored)
        raise FileExistsError(
            f"{self.root} holds {', '.join(path.name for path in results)} from "
            f"another run{reason}. Choose another folder, or replace them with "
            "--overwrite (in Python, `overwrite=True`)."
        )

    def start(self, description: dict[str, Any]) -> None:
        """Removes any earlier run's results, and claims the folder."""
        self.description.unlink(missing_ok=True)
        for path in self._results():
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        self.write_json(self.description, description)

    def _results(self) -> list[Path]:
        paths = (self.metrics, self.checkpoint, self.model, self.serving, self.logs)
        return [path for path in paths if path.exists()]

    def write_json(self, path: Path, content: dict[str, Any]) -> None:
        """Writes one of the folder's JSON files."""
        write_text(path, json.dumps(content, indent=2) + "\n")

    def save_model(self, model: keras.Model) -> None:
        """Writes the run's best model so far."""
        with staging(self.root) as staged:
            model.save(str(staged), zipped=False)
            if self.model.exists():
                # A folder cannot be swapped at one stroke, but only this file differs.
                (staged / "model.weights.h5").replace(self.model / "model.weights.h5")
            else:
                staged.rename(self.model)

    def write_checkpoint(self, checkpoint: bytes) -> None:
        """Replaces the checkpoint."""
        with staging(self.root) as staged:
            staged.write_bytes(checkpoint)
            staged.replace(self.checkpoint)

    def read_checkpoint(self) -> bytes:
        """Returns the last checkpoint, or nothing."""
        return self.checkpoint.read_bytes() if self.checkpoint.exists() else b""
