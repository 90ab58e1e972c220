"""Imports put off until they are needed, so that start-up stays quick."""

import importlib
from collections.abc import Callable
from types import ModuleType


def lazy_exports(package: str, homes: dict[str, str]) -> Callable[[str], object]:
    """A module's `__getattr__` that finds each name of `homes` in the submodule given for it."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f".{homes[name]}", package)
        return module if name == homes[name] else getattr(module, name)

    return find


def optional(module: str, extra: str) -> ModuleType:
    """Import a library that comes with one of our extras."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(
            f"this needs {missing.name}: install cytobayes with its [{extra}] extra",
            name=missing.name,
        ) from missing
