"""Runs that can be stopped and resumed."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime import storage
from cytobayes._runtime.arguments import FilePath, resolve_seed

T = TypeVar("T")


class OtherRunError(ValueError):
    """The checkpoint is from a run with other data or settings."""


class Checkpoint:
    """The finished steps of a run, kept in memory and, given a path, on disk.

    `inputs` names everything but the seed that the result depends on.
    """

    def __init__(self, path: FilePath | None, inputs: Mapping[str, Any], seed: int | None) -> None:
        self.path, self.seed = path, resolve_seed(seed)
        self.steps: dict[str, Any] = {}
        self.result: Any = None
        self._inputs = inputs
        self._prints: dict[str, str] | None = None
        if path is None:
            return
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"checkpoint must be a path, not {path!r}")
        if Path(path).exists():
            self._resume(path, seed)
        elif not Path(path).parent.is_dir():
            raise ValueError(f"checkpoint {path} is in a folder that does not exist")

    def put(self, name: str, value: object) -> None:
        """Keep `value`, which must be storable and must not be changed afterwards."""
        self.steps[name] = value
        if self.path is not None:
            self.save(self.path)

    def step(self, name: str, compute: Callable[[], T]) -> T:
        """The value kept under `name`, computed first if this run has not got that far."""
        if name not in self.steps:
            self.put(name, compute())
        return cast(T, self.steps[name])

    def save(self, path: FilePath) -> None:
        work = {"steps": self.steps} if self.result is None else {"result": self.result}
        storage.save(path, {"seed": self.seed, "inputs": self._fingerprints(), **work})

    def _fingerprints(self) -> dict[str, str]:
        if self._prints is None:
            self._prints = {name: _fingerprint(value) for name, value in self._inputs.items()}
        return self._prints

    def _resume(self, path: FilePath, seed: int | None) -> None:
        saved = storage.read(path)
        if not isinstance(saved, dict):
            raise ValueError(f"checkpoint {path} holds a saved fit: give another path")
        prints = self._fingerprints()
        changed = [name for name in prints if saved["inputs"].get(name) != prints[name]]
        if seed not in (None, saved["seed"]):
            changed.append("seed")
        if changed:
            raise OtherRunError(
                f"checkpoint {path} is from a run with different {', '.join(changed)}: "
                "repeat that run's call, or give another path"
            )
        self.seed, self.result = saved["seed"], saved.get("result")
        self.steps = saved.get("steps", {})


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a fit. The work that it had finished is here, even with no `checkpoint=`."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._checkpoint = checkpoint

    def __str__(self) -> str:
        if self._checkpoint.path is None:
            return "to resume, call this exception's save(path), then pass checkpoint=path"
        return f"the same call resumes from {self._checkpoint.path}"

    def save(self, path: FilePath) -> None:
        """Write the finished work as a checkpoint."""
        self._checkpoint.save(path)


def run_resumably(
    path: FilePath | None,
    inputs: Mapping[str, Any],
    seed: int | None,
    run: Callable[[Checkpoint], T],
) -> T:
    """The result of `run`, which takes its seed from the checkpoint and keeps its steps there."""
    checkpoint = Checkpoint(path, inputs, seed)
    if checkpoint.result is None:
        try:
            checkpoint.result = run(checkpoint)
        except KeyboardInterrupt:
            raise Interrupted(checkpoint) from None
        if path is not None:
            checkpoint.save(path)
    return cast(T, checkpoint.result)


def _fingerprint(value: object) -> str:
    arrays: list[NDArray[Any]] = []
    digest = hashlib.sha256(json.dumps(storage.encode(value, arrays)).encode())
    for array in arrays:
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
    return digest.hexdigest()
