"""Limits that are declared on a dataclass's fields, so that each is written beside its default."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

# From a field's name and value to the value in a standard form, or a ValueError that names it.
Check: TypeAlias = Callable[[str, Any], Any]


def checked_by(check: Callable[..., Any], **limits: Any) -> dict[str, Check]:
    """The metadata of a field whose value must pass `check(name, value, **limits)`."""
    return {"check": partial(check, **limits)}


def checked_fields(record: Any) -> dict[str, Any]:
    """Each field of a dataclass, as its check returns it."""
    return {
        field.name: field.metadata["check"](field.name, getattr(record, field.name))
        for field in dataclasses.fields(record)
    }


def optional(check: Callable[..., Any], **limits: Any) -> Check:
    return lambda name, value: None if value is None else check(name, value, **limits)


def one_of(known: tuple[str, ...]) -> Check:
    def check(name: str, value: object) -> str:
        if str(value) not in known:
            raise ValueError(f"{name} must be one of {known}, not {value!r}")
        return str(value)

    return check


def true_or_false(name: str, value: object) -> bool:
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)
