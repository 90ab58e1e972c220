"""Share out a `wound` or `direction` argument among the animals of a file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cytobayes._io.errors import listing
from cytobayes.migration.wounds import Wound

Key = tuple[str | None, str]  # a group, if there are any, and an animal


def by_name(argument: str, given: Any, animals: Sequence[Key], wanted: Sequence[Key]) -> list[Any]:
    """A value for each of the `wanted` animals: from a dict, or else the same for all."""
    if not isinstance(given, Mapping):
        return [given] * len(wanted)
    values: dict[object, Any] = {
        tuple(map(str, key)) if isinstance(key, tuple) else str(key): value
        for key, value in given.items()
    }
    names = dict.fromkeys(name for _, name in animals)
    if unknown := [key for key in values if key not in names and key not in animals]:
        raise ValueError(f"{argument} names {unknown[0]!r}, but the animals are {listing(names)}")
    if missing := [key[1] for key in wanted if key not in values and key[1] not in values]:
        raise ValueError(f"{argument} has nothing for {listing(dict.fromkeys(missing))}")
    return [values[key if key in values else key[1]] for key in wanted]


def wounds_of(
    given: Any, animals: Sequence[Key], wanted: Sequence[Key], in_order: bool
) -> list[Any]:
    """As `by_name`, but a list of shapes is shared out too, if the animals have only one order."""
    if not isinstance(given, list | tuple | np.ndarray) or _depth(given) < 2:
        return by_name("wound", given, animals, wanted)
    names = list(dict.fromkeys(name for _, name in wanted))
    as_dict = f"a dict by animal, as in wound={{{names[0]!r}: ..., ...}}"
    if all(_depth(item) == 1 for item in given):
        if len(given) > 1 and len(given) in (len(wanted), len(names)):
            shape = "Line" if len(given) <= len(given[0]) else "Outline"
            raise ValueError(
                f"wound has {len(given)} points and there are {len(given)} animals, so it could be "
                f"one shape or a point for each: write migration.{shape}(points) for one shape, "
                f"or {as_dict}"
            )
        return [given] * len(wanted)
    if len(given) != len(wanted):
        raise ValueError(f"wound has {len(given)} shapes for {len(wanted)} animals: give {as_dict}")
    if not in_order:
        raise ValueError(
            "wound is a list, but the animals come in one order in the file and in another by "
            f"name: give {as_dict}"
        )
    return list(given)


def _depth(value: Any) -> int:
    """0 for a number, 1 for a point, 2 for a shape, and more for a list of shapes."""
    if isinstance(value, np.ndarray):
        return value.ndim
    if isinstance(value, list | tuple):
        return 1 + max(map(_depth, value), default=0)
    return 2 if isinstance(value, Wound) else 0
