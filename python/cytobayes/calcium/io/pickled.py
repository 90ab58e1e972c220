"""Read the dictionaries that suite2p pickles into .npy files, without running code from them.

A pickle names functions to call. None is looked up, not even NumPy's, which trust their input:
each name stands for a class here that only keeps its arguments.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np


class _Call:
    """A call that the pickle asked for, with the state that it then set."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def __setstate__(self, state: object) -> None:
        self.state = state

    def __setitem__(self, key: object, value: object) -> None:
        """Subclasses of dict and list are filled item by item. Their contents are not needed."""

    def extend(self, items: object) -> None:
        """See `__setitem__`."""

    append = extend


class _Unpickler(pickle._Unpickler):
    # The C unpickler is not used, since one damaged index can make it fill gigabytes.
    def find_class(self, module: str, name: str) -> type[_Call]:
        # A class of its own each time, as a pickle can also set attributes on what it is given.
        return type(name, (_Call,), {})


def load(path: Path) -> Any:
    """The contents of a pickled .npy file. Pass what is taken from them through `value`."""
    with path.open("rb") as file:
        if np.lib.format.read_magic(file) == (1, 0):
            np.lib.format.read_array_header_1_0(file)
        else:
            np.lib.format.read_array_header_2_0(file)
        return value(_Unpickler(file, encoding="latin1").load())


def value(item: Any) -> Any:
    """`item` with NumPy's arrays and scalars as flat lists and numbers. Dicts are left alone."""
    if isinstance(item, list | tuple):
        return [value(part) for part in item]
    if not isinstance(item, _Call):
        return item
    match type(item).__name__:
        case "scalar":
            return _numbers(*item.arguments)[0]
        case "_reconstruct":
            *_, dtype, _, data = item.state
            return value(data) if isinstance(data, list) else _numbers(dtype, data)
        case "encode":  # how protocol 2 writes bytes
            return item.arguments[0]
    return None


def _numbers(dtype: _Call, data: Any) -> Any:
    data = value(data)
    raw = data.encode("latin1") if isinstance(data, str) else data
    byte_order, code = dtype.state[1], dtype.arguments[0]
    return np.frombuffer(raw, np.dtype(byte_order + code)).tolist()
