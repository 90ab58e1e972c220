"""Libraries that come with our extras, and may be missing."""

import importlib
from types import ModuleType


def optional(module: str, extra: str) -> ModuleType:
    """Import a library that comes with one of our extras."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(
            f"this needs {missing.name}: install cytobayes with its [{extra}] extra",
            name=missing.name,
        ) from missing
