"""Tells a user's function from another, so that a checkpoint resumes only with its own."""

import functools
import inspect
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np


def identify(thing: Any, depth: int = 5) -> object:
    """Something storable, the same in every process: code, and the plain values that it reads."""
    if thing is None or isinstance(thing, int | float | str):
        return thing
    if depth == 0:
        return None
    inner = functools.partial(identify, depth=depth - 1)
    match inspect.unwrap(thing) if callable(thing) else thing:
        case list() | tuple() as items:
            return list(map(inner, items))
        case dict() as items:
            return {str(key): inner(value) for key, value in items.items()}
        case functools.partial() as partial:
            return inner(partial.func), inner(partial.args), inner(partial.keywords)
        case CodeType() as code:
            return code.co_code.hex(), code.co_names, list(map(inner, code.co_consts))
        case MethodType() as method:
            return inner(method.__func__), inner(method.__self__)
        case FunctionType() as function:
            read = inspect.getclosurevars(function).nonlocals
            values = {**function.__globals__, **read, **(function.__kwdefaults__ or {})}
            used = {*_names(function.__code__), *read, *(function.__kwdefaults__ or ())}
            named = {name: inner(values[name]) for name in sorted(used & values.keys())}
            return inner(function.__code__), inner(function.__defaults__), named
        case ModuleType() | type():
            return getattr(thing, "__name__", None)
        case _ if hasattr(thing, "__array__"):
            array = np.asarray(thing)
            return repr(array.tolist()) if array.dtype.kind == "O" else array
    call = type(thing).__call__ if callable(thing) else None
    return type(thing).__qualname__, inner(call), inner(getattr(thing, "__dict__", None))


def _names(code: CodeType) -> set[str]:
    """The globals that code may read, also from within its lambdas and comprehensions."""
    nested = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*nested)
