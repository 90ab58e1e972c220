"""The finished work of a run, from which the same call resumes."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from cytobayes._runtime import storage
from cytobayes._runtime.arguments import FilePath, resolve_seed
from cytobayes._runtime.storage.values import Arrays, Records, encode


class OtherRunError(ValueError):
    """The checkpoint is from a run with other data or settings, or from another sampler."""


@dataclass(frozen=True)
class Owner:
    """The sampler that a checkpoint belongs to, and the dataclasses that its steps hold.

    The name ends with a number, which must rise whenever its draws or those dataclasses change.
    """

    name: str
    records: Records = field(default_factory=dict)


class Checkpoint:
    """The finished steps of a run, kept in memory and, given a path, on disk.

    `inputs` names everything but the seed that the result depends on. A user's code cannot be named
    so, and `replays` holds short samples of the work instead, which that code must give again.
    """

    def __init__(
        self, path: FilePath | None, owner: Owner, inputs: Mapping[str, Any], seed: int | None
    ) -> None:
        self.path, self.seed = path, resolve_seed(seed)
        self.steps: dict[str, Any] = {}
        self.replays: dict[str, Any] = {}
        self.result: Any = None
        self._owner, self._inputs = owner, inputs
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

    def save(self, path: FilePath) -> None:
        content = {"sampler": self._owner.name, "seed": self.seed, "inputs": self._digests}
        work = {"steps": self.steps} if self.result is None else {"result": self.result}
        storage.save(path, {**content, "replays": self.replays, **work}, "", self._owner.records)

    def refuse(self, changed: Sequence[str], remedy: str = "repeat that run's call") -> NoReturn:
        raise OtherRunError(
            f"checkpoint {self.path} is from a run with different {', '.join(changed)}: "
            f"{remedy}, or give another path"
        )

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {name: digest(value) for name, value in self._inputs.items()}

    def _resume(self, path: FilePath, seed: int | None) -> None:
        saved = storage.read(path)
        if not isinstance(saved, dict):
            raise ValueError(f"checkpoint {path} holds a saved fit: give another path")
        changed = [name for name, own in self._digests.items() if saved["inputs"].get(name) != own]
        if seed not in (None, saved["seed"]):
            changed.append("seed")
        finished = "result" in saved
        if saved["sampler"] != self._owner.name and (changed or saved["replays"] or not finished):
            remedy = "finish it with the call and the version of cytobayes that began it"
            raise OtherRunError(
                f"checkpoint {path} belongs to another sampler ({saved['sampler']}, where this is "
                f"{self._owner.name}): {'cytobayes.load opens its result' if finished else remedy}"
                "; for this run, give another path"
            )
        if changed:
            self.refuse(changed)
        saved = storage.restore(path, saved, self._owner.records)
        self.seed, self.replays = saved["seed"], saved["replays"]
        self.steps, self.result = saved.get("steps", {}), saved.get("result")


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


def digest(value: object) -> str:
    """The SHA-256 of anything storable."""
    arrays: Arrays = []
    found = hashlib.sha256(json.dumps(encode(value, arrays)).encode())
    for array in arrays:
        found.update(f"{array.dtype.str}{array.shape}".encode())
        found.update(np.ascontiguousarray(array).view(np.uint8).data)
    return found.hexdigest()
