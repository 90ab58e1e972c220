"""Tells a user's function from another, so that a checkpoint resumes only with its own."""

import functools
import inspect
from types import CodeType, FunctionType
from typing import Any

import numpy as np


def identify(thing: Any, depth: int = 4) -> object:
    """Something storable, the same in every process: code, and the plain values that it reads."""
    if thing is None or isinstance(thing, int | float | str | np.integer | np.floating):
        return thing
    if isinstance(thing, np.ndarray) and thing.dtype.kind != "O":
        return thing
    if depth == 0:
        return None
    inner = functools.partial(identify, depth=depth - 1)
    match inspect.unwrap(thing) if callable(thing) else thing:
        case list() | tuple() as items:
            return [identify(item, depth if np.isscalar(item) else depth - 1) for item in items]
        case dict() as items:
            return {str(key): inner(value) for key, value in items.items()}
        case functools.partial() as partial:
            return inner(partial.func), inner(partial.args), inner(partial.keywords)
        case CodeType() as code:
            return code.co_code.hex(), code.co_names, list(map(inner, code.co_consts))
        case FunctionType() as function:
            read = inspect.getclosurevars(function)
            values = {**read.globals, **read.nonlocals, **(function.__kwdefaults__ or {})}
            named = {name: inner(values[name]) for name in sorted(values)}
            return inner(function.__code__), inner(function.__defaults__), named
    return getattr(thing, "__qualname__", type(thing).__qualname__)
