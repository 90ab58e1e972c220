"""Objects to JSON and arrays, and back."""

import math
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.storage.schema import KINDS, Record

Arrays: TypeAlias = list[NDArray[Any]]
Records: TypeAlias = Mapping[str, type]  # by kind: the dataclasses that are one sampler's own

_KIND_AT = {kind.home: name for name, kind in KINDS.items()}


def encode(value: Any, arrays: Arrays, private: Records | None = None) -> Any:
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
        items = [encode(item, arrays, private) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, Mapping):
        return {"dict": {key: encode(item, arrays, private) for key, item in value.items()}}
    record = _as_record(value, private or {})
    return {"kind": record.kind, "fields": encode(record.fields, arrays, private)["dict"]}


def _as_record(value: Any, private: Records) -> Record:
    if kind := _KIND_AT.get(f"{type(value).__module__}:{type(value).__qualname__}"):
        return Record(
            kind, {name: getattr(value, name) for name in KINDS[kind].fields or vars(value)}
        )
    for kind, dataclass in private.items():
        if type(value) is dataclass:
            return Record(kind, vars(value))
    raise TypeError(f"a {type(value).__name__} cannot be saved")


def parse(node: Any, array: Callable[[int], NDArray[Any]]) -> Any:
    """What `encode` was given, but with a `Record` for each object."""
    match node:
        case list():
            return [parse(item, array) for item in node]
        case {"tuple": list(items)}:
            return tuple(parse(items, array))
        case {"dict": dict(items)}:
            return {key: parse(item, array) for key, item in items.items()}
        case {"float": str(text)}:
            return float(text)
        case {"array": int(index)}:
            return array(index)
        case {"kind": str(kind), "fields": fields}:
            return Record(kind, parse({"dict": fields}, array))
        case dict():
            raise ValueError(f"it holds an unknown entry with keys {list(node)}")
    return node


def build(value: Any, private: Records) -> Any:
    """With an object in place of each `Record`."""
    match value:
        case Record(kind, fields) if kind in private:
            return private[kind](**build(fields, private))
        case Record(kind, fields) if kind in KINDS:
            KINDS[kind].check(value)
            # A constructor would copy mapped arrays, and hold old results to today's limits.
            found = object.__new__(pkgutil.resolve_name(KINDS[kind].home))
            vars(found).update(build(fields, private))
            return found
        case Record(kind):
            raise ValueError(f"it holds an unknown kind, {kind}")
        case list() | tuple():
            return type(value)(build(item, private) for item in value)
        case dict():
            return {key: build(item, private) for key, item in value.items()}
    return value
