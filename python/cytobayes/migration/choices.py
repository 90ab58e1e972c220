"""Checks the options that every method takes, and fills in those that follow the data's scale."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, number, whole_number
from cytobayes.kernels.migration import LARGEST, LEAST
from cytobayes.migration.models import MOTION_UNITS, UNITS, AnyModel, Model
from cytobayes.migration.observations import Observations
from cytobayes.stats.priors import Prior, as_prior, log_uniform

METHODS = ("likelihood", "learned", "paper")
MOST_CELLS = 1_000_000
PROBED_CELLS, PROBED_STEPS = 512, 32


def method(animals: Sequence[Observations], given: Any) -> str:
    if len({animal.tracks is None for animal in animals}) > 1:
        raise ValueError("cells must have tracks in every animal, or in none")
    if given is None:
        return "learned" if animals[0].tracks is None else "likelihood"
    if not isinstance(given, str) or given not in METHODS:
        raise ValueError(f"method is {given!r}, but must be one of {METHODS}")
    return given


def models(given: Any, known: Mapping[str, AnyModel]) -> dict[AnyModel, float]:
    """With their prior probabilities. By default, all that are `known`."""
    entries = [*known] if given is None else [given] if isinstance(given, str | Model) else given
    if not isinstance(entries, Mapping | list | tuple) or not entries:
        raise ValueError(f"models must list one or more of {[*known]}, not {given!r}")
    found: dict[AnyModel, float] = {}
    for entry in entries:
        model = known.get(entry) if isinstance(entry, str) else entry
        if not isinstance(model, AnyModel):
            raise ValueError(f"models has {entry!r}, but the models are {[*known]}")
        if any(model.name == other.name for other in found):
            raise ValueError(f"models has {model.name!r} twice")
        chance = entries[entry] if isinstance(entries, Mapping) else 1
        found[model] = number(f"in models, the probability of {model.name}", chance, above=0)
    return found


def priors(
    animals: Sequence[Observations],
    candidates: Mapping[AnyModel, float],
    given: Any,
    field_range: Any,
    infers_range: bool,
) -> dict[str, Prior]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"priors must map parameters' names to priors, not {given!r}")
    named = dict(given or {})
    known = {*UNITS, *(name for model in candidates for name in model.parameters)}
    if unknown := [name for name in named if name not in known]:
        raise ValueError(f"priors has {unknown[0]!r}, but the parameters are {sorted(known)}")
    if field_range is not None and "field_range" in named:
        raise ValueError("field_range is given both on its own and in priors")
    field_range = named.pop("field_range", field_range)
    chosen = {name: checked_prior(name, prior) for name, prior in named.items()}
    if not animals[0].has_wound:
        if field_range is not None or chosen.keys() - {"diffusivity"}:
            raise ValueError("with no wound, only diffusivity can be given a prior")
        return chosen
    furthest = _furthest([animal.distances for animal in animals])
    if field_range is None:
        # A guess at the range would bias the depletion, and through it every other estimate.
        depletes = "depletion" not in chosen or chosen["depletion"].knots.any()
        field_range = "infer" if infers_range and depletes else furthest
    if isinstance(field_range, str) and field_range == "infer":
        # Cells that travel far may have begun in a small field, so the start sets the low end.
        start = _furthest([_starts(animal) for animal in animals])
        field_range = log_uniform(max(start / 10, furthest / 100), min(2 * furthest, LARGEST))
    return chosen | {"field_range": checked_prior("field_range", field_range)}


def _furthest(distances: Sequence[Floats]) -> float:
    return max(1.0, *(float(f"{each.max():.2g}") for each in distances))


def _starts(animal: Observations) -> Floats:
    first = animal.times == animal.times[0] if animal.tracks is None else animal.track_starts()[0]
    return np.asarray(animal.distances[first])


def priors_of(
    model: AnyModel, chosen: Mapping[str, Prior], defaults: Mapping[str, Any]
) -> dict[str, Prior]:
    own, found = model.priors if isinstance(model, Model) else {}, {}
    for name in model.parameters:
        if name not in model.free:  # a range of 0 would divide by zero; any other will do
            given: Any = float(name == "field_range")
        elif name in chosen and not (name == "field_range" and name in own):
            given = chosen[name]
        else:
            given = own[name] if name in own else defaults[name]
        found[name] = checked_prior(name, given)
    return found


def checked_prior(name: str, given: Any) -> Prior:
    """A prior within the values that the simulator can take."""
    return as_prior(name, given, LEAST.get(name, -LARGEST), LARGEST)


def units(candidates: Iterable[AnyModel]) -> dict[str, str]:
    own = [model.units for model in candidates if isinstance(model, Model)]
    return MOTION_UNITS | UNITS | {name: unit for each in own for name, unit in each.items()}


def identify_models(
    candidates: Mapping[AnyModel, float],
    all_priors: Mapping[str, Mapping[str, Prior]],
    animals: Sequence[Observations],
) -> object:
    """For a checkpoint. A law is known by what it does, over its priors and the data's range."""
    laws = []
    for model in candidates:
        if isinstance(model, Model):
            rng, seen = np.random.default_rng(0), np.concatenate([a.distances for a in animals])
            draws = [p.values_at(rng.random(PROBED_CELLS)) for p in all_priors[model.name].values()]
            # Simulated cells also go where no real one was seen.
            reach = min(seen.min(), 0), 2 * abs(seen).max()
            distances = rng.uniform(*reach, (PROBED_STEPS, PROBED_CELLS))
            dt = max(float(np.ptp(animal.times)) for animal in animals) / PROBED_STEPS
            laws.append(model.behaviour(np.column_stack(draws), distances, dt))
    return [(model.name, chance) for model, chance in candidates.items()], laws


def step(animals: Sequence[Observations], given: Any) -> float:
    """A minute, unless that makes under 25 steps or over 1000, and no longer than a usual gap."""
    if given is not None:
        return number("dt", given, above=0)
    times = [animal.snapshots()[0] for animal in animals]
    duration = max(np.ptp(each) for each in times)
    usual_gap = np.median(np.concatenate([np.diff(each) for each in times]))
    return float(min(np.clip(1, duration / 1000, duration / 25), usual_gap))


def total_cells(animals: Sequence[Observations], given: Any) -> tuple[int | None, ...]:
    totals: Any = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(totals, list | tuple):
        totals = [totals] * len(animals)
    if len(totals) != len(animals):
        raise ValueError(f"total_cells has {len(totals)} entries for {len(animals)} animals")
    for animal, total in zip(animals, totals, strict=True):
        if total is not None and animal.tracks is not None:
            raise ValueError("total_cells is for untracked cells: tracks show how many there are")
        if total is not None:
            largest = int(animal.snapshots()[2].max())
            whole_number("total_cells", total, least=largest, most=MOST_CELLS)
    return tuple(None if total is None else int(total) for total in totals)
