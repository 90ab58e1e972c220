"""The one file format, for saved fits and checkpoints. docs/saving.md describes it."""

import dataclasses
import importlib
import json
import math
import os
import secrets
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.memory import check_memory

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_PACKAGES = ("abc", "calcium", "migration")

T = TypeVar("T")
_classes: dict[str, type] = {}
_kinds: dict[type, str] = {}


def storable(kind: str) -> Callable[[type[T]], type[T]]:
    """Let a dataclass be saved. Its kind, "package.Name", and its fields join the format."""

    def register(cls: type[T]) -> type[T]:
        _classes[kind], _kinds[cls] = cls, kind
        return cls

    return register


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is a folder or a device: name a file")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as failure:
        failure.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def save(path: FilePath, content: object, simulated: str = "") -> None:
    """Write `content`. `simulated` says how its data were made, if they are not real."""
    arrays: list[NDArray[Any]] = []
    manifest = {
        "format": FORMAT_VERSION,
        "cytobayes": _core.version,
        "content": encode(content, arrays),
        "simulated": simulated,
    }
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for index, array in enumerate(arrays):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: FilePath) -> Any:
    """Whatever `save` wrote."""
    with Path(path).open("rb") as file:
        check_memory(str(path), os.fstat(file.fileno()).st_size, "open it on a larger machine")
        try:
            archive = zipfile.ZipFile(file)
            # With no compression, the file's size bounds the memory that it can ask for.
            if any(item.compress_type != zipfile.ZIP_STORED for item in archive.infolist()):
                raise ValueError("its members are compressed")
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] == FORMAT_VERSION:
                return _decode(manifest["content"], archive, {})
            newer = f"format {manifest['format']}, from cytobayes {manifest['cytobayes']}"
        except Exception as damage:  # zipfile, json and NumPy each have their own kinds
            raise ValueError(f"{path} is damaged, or is not a cytobayes file: {damage}") from damage
    raise ValueError(f"{path} is in {newer}: upgrade cytobayes to open it")


def load(path: FilePath) -> Any:
    """Open a saved fit, or the fit in a finished checkpoint. No code in the file is run."""
    content = read(path)
    if isinstance(content, dict):
        if "result" not in content:
            raise ValueError(f"{path} is an unfinished checkpoint: repeat its call to resume it")
        return content["result"]
    return content


def simulated_note(path: FilePath) -> str:
    """What `save` was given as `simulated`, from a file that `load` has opened."""
    with zipfile.ZipFile(path) as archive:
        return str(json.loads(archive.read(_MANIFEST)).get("simulated", ""))


def encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """`value` as JSON, with its arrays moved to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list | tuple):
        items = [encode(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, Mapping):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    if type(value) in _kinds:
        fields = {f.name: encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)}
        return {"kind": _kinds[type(value)], "fields": fields}
    raise TypeError(f"a {type(value).__name__} cannot be saved")


def _decode(node: Any, archive: zipfile.ZipFile, arrays: dict[int, NDArray[Any]]) -> Any:
    match node:
        case list():
            return [_decode(item, archive, arrays) for item in node]
        case {"tuple": list(items)}:
            return tuple(_decode(items, archive, arrays))
        case {"dict": dict(items)}:
            return {key: _decode(item, archive, arrays) for key, item in items.items()}
        case {"float": str(text)}:
            return float(text)
        case {"array": int(index)}:
            if index not in arrays:
                with archive.open(f"{index}.npy") as member:
                    arrays[index] = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read(1):  # reaching the end is also what tests the checksum
                        raise ValueError(f"array {index} is longer than its header says")
            return arrays[index]
        case {"kind": str(kind), "fields": fields} if kind.split(".")[0] in _PACKAGES:
            importlib.import_module(f"cytobayes.{kind.split('.')[0]}")
            return _classes[kind](**_decode({"dict": fields}, archive, arrays))
        case dict():
            raise ValueError(f"it holds an unknown entry with keys {list(node)}")
    return node
