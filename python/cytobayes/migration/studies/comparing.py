"""Fits groups of animals under one prior, and compares them."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Unpack, cast

import numpy as np

from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.running import Run, drive
from cytobayes.migration.engines import Engine, engine_for
from cytobayes.migration.observations import (
    Animals,
    Observations,
    animal_names,
    as_animals,
    in_window,
)
from cytobayes.migration.options import Options, lists_options, with_defaults
from cytobayes.migration.studies.comparison import Comparison, Comparisons
from cytobayes.migration.studies.contrasts import contrasts

Groups = dict[str, Animals]  # with the control last


@lists_options()
def compare(
    first: Animals | Mapping[Any, Animals],
    second: Animals | None = None,
    *,
    names: Sequence[str] | None = None,
    control: Any = None,
    paired: bool = False,
    windows: Sequence[Sequence[float]] | None = None,
    quantity: str | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Comparison | Comparisons:
    """Compare groups, with animals as the replicates. More than two groups give `Comparisons`.

    Args:
        first: One group, which is an animal, or a list or dict of them. Or a dict of all groups.
        second: The group that `first` is compared with.
        names: Of those two.
        control: Of a dict of groups, the one that the others are compared with.
        paired: Whether the groups hold the same animals: by name in dicts, and in order in lists.
        windows: In place of groups, starts and stops in minutes. The animals of `first` in each
            window are compared with themselves in the first one.
        quantity: What the answer is about. By default it is `drift`, or `speed` with no wound, or
            `b_in` for the ABC methods.
    """
    if not isinstance(paired, bool | np.bool_):
        raise ValueError(f"paired must be True or False, not {paired!r}")
    if windows is not None:
        if not all(x is None for x in (second, names, control, options.get("window"))):
            raise ValueError("windows compares one group: give no second, names, control or window")
        groups, paired = _windows(first, windows), True
    elif second is None:
        groups = _with_control(first, control, names)
    else:
        groups = _two(first, second, names, control)
    if np.ndim(cast(Any, options.get("total_cells"))) and (second is None or paired):
        raise ValueError(
            "total_cells has a value for each animal, whose order is unclear with a dict of "
            "groups, pairs or windows: give one number, or two unpaired groups"
        )
    members = _members(groups, bool(paired))
    animals = tuple(animal for group in members for animal in group.values())
    engine = engine_for(animals, with_defaults(options))
    if paired and engine.inputs["method"] == "paper" and len(members[0]) > 1:
        raise ValueError("the paper's method pools the animals, so it cannot pair them")
    headline = _quantity(quantity, engine, animals[0])
    *treated, untreated = labels = tuple(groups)

    def compute(run: Run) -> Comparison | Comparisons:
        *fits, base = engine.fit([[*group] for group in members], run)
        rng, found = np.random.default_rng(run.seed), {}
        for name, fit in zip(treated, fits, strict=True):
            draws = contrasts(fit, base, bool(paired), rng)
            found[name] = Comparison((name, untreated), (fit, base), *draws, bool(paired), headline)
        return Comparisons(found) if len(found) > 1 else found[treated[0]]

    inputs = {**engine.inputs, "groups": (labels, *map(len, members[:-1]))}
    if paired or quantity:
        inputs["design"] = bool(paired), headline
    return drive(compute, engine.owner, inputs, seed, threads, executor, checkpoint, progress)


def _two(first: Any, second: Animals, names: Sequence[str] | None, control: Any) -> Groups:
    if control is not None:
        raise ValueError(
            "control picks from a dict of groups; of two given groups it is the second"
        )
    names = ("first", "second") if names is None else names
    if not isinstance(names, list | tuple) or len(names) != 2 or str(names[0]) == str(names[1]):
        raise ValueError(f"names must name the two groups apart, not {names!r}")
    as_animals("first", first), as_animals("second", second)
    return {str(names[0]): first, str(names[1]): second}


def _with_control(given: Any, control: Any, names: Sequence[str] | None) -> Groups:
    if not isinstance(given, Mapping) or len(given) < 2:
        raise ValueError("compare needs a second group, a dict of two or more groups, or windows")
    if names is not None:
        raise ValueError("a dict names its groups, so give no names")
    groups: Groups = dict(zip(animal_names(given), given.values(), strict=True))
    if control is None and len(groups) == 2:
        return groups
    if control is None or str(control) not in groups:
        raise ValueError(f"control is {control!r}, but must name one of the groups {[*groups]}")
    groups[str(control)] = groups.pop(str(control))
    return groups


def _windows(cells: Any, windows: Sequence[Sequence[float]]) -> Groups:
    if not isinstance(windows, list | tuple | np.ndarray) or len(windows) < 2:
        raise ValueError(f"windows must list two or more starts and stops, not {windows!r}")
    animals, groups = as_animals("first", cells), {}
    for window in (*windows[1:], windows[0]):
        own = dict(
            zip(
                animal_names(cells),
                in_window(animals, [] if window is None else window),
                strict=True,
            )
        )
        groups[f"{window[0]:g} to {window[1]:g} min"] = own
    ends = np.array(sorted(map(tuple, windows)), float)
    if (ends[1:, 0] < ends[:-1, 1]).any():
        raise ValueError("windows must not overlap, or the same steps would count in two")
    return {**groups}


def _members(groups: Groups, paired: bool) -> list[dict[str, Observations]]:
    """Each group's animals by name. If they are paired, in the control's order."""
    members = {}
    for label, group in groups.items():
        animals = as_animals(f"the group {label!r}", group)
        members[label] = dict(zip(animal_names(group), animals, strict=True))
    *_, (control, order) = members.items()
    for label, own in members.items():
        if paired and (alone := sorted(own.keys() ^ order.keys())):
            raise ValueError(
                f"paired groups must hold the same animals, but only one of {label} and {control} "
                f"has animal {', '.join(alone)}: leave it out, or do not pair"
            )
    return [{name: own[name] for name in (order if paired else own)} for own in members.values()]


def _quantity(given: str | None, engine: Engine, animal: Observations) -> str:
    if given is not None and given not in engine.quantities:
        raise ValueError(f"quantity is {given!r}, but must be one of {engine.quantities}")
    usual = "drift" if animal.has_wound else "speed"
    return given or (usual if usual in engine.quantities else engine.quantities[0])
