"""Checks a fit's options, and fills in the defaults that follow the data's scale."""

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, number, real_array, whole_number
from cytobayes.abc.settings import check_particles, check_tolerances
from cytobayes.kernels.migration import LARGEST, bin_edges
from cytobayes.migration.models import PAPER_MODELS, UNITS, AnyModel, Model
from cytobayes.migration.observations import Observations
from cytobayes.migration.snapshots.animals import measured
from cytobayes.migration.snapshots.plan import Plan, checked_prior
from cytobayes.migration.wounds import Direction, Line
from cytobayes.stats.priors import Prior, log_uniform

DEFAULT_BINS, MOST_BINS, MOST_CELLS = 16, 200, 1_000_000
_ROUND_WIDTHS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def make_plan(animals: tuple[Observations, ...], options: Mapping[str, Any]) -> Plan:
    method, dt, tolerances = options["method"], options["dt"], options["tolerances"]
    if len({animal.tracks is None for animal in animals}) > 1:
        raise ValueError("cells must have tracks in every animal, or in none")
    if not isinstance(method, str) or method not in ("learned", "paper"):
        raise ValueError(f"method is {method!r}, but must be 'learned' or 'paper'")
    if any(not a.has_wound or isinstance(a.wound, Direction) for a in animals):
        raise ValueError(
            f"method={method!r} needs distances to a wound. Cells with no wound, or with a known "
            "direction, need track ids and method='likelihood'"
        )
    if method == "learned" and tolerances is not None:
        raise ValueError("tolerances are Cha-Srihari distances, so they need method='paper'")
    candidates = _models(options["models"])
    return Plan(
        animals,
        _total_cells(animals, options["total_cells"]),
        candidates,
        _chosen_priors(animals, candidates, options["priors"], options["field_range"], method),
        method,
        _default_step(animals) if dt is None else number("dt", dt, above=0),
        _edges(animals, options["bins"]),
        check_particles(options["particles"]),
        check_tolerances("pilot" if method == "paper" and tolerances is None else tolerances),
        method == "learned" and not _gather_on_the_line(animals),
    )


def _models(given: Any) -> dict[AnyModel, float]:
    entries = [given] if isinstance(given, str | Model) else given
    if not isinstance(entries, Mapping | list | tuple) or not entries:
        raise ValueError(f"models must list one or more of {[*PAPER_MODELS]}, not {given!r}")
    models: dict[AnyModel, float] = {}
    for entry in entries:
        model = PAPER_MODELS.get(entry) if isinstance(entry, str) else entry
        if not isinstance(model, AnyModel):
            raise ValueError(f"models has {entry!r}, but the models are {[*PAPER_MODELS]}")
        if any(model.name == other.name for other in models):
            raise ValueError(f"models has {model.name!r} twice")
        chance = entries[entry] if isinstance(entries, Mapping) else 1
        models[model] = number(f"in models, the probability of {model.name}", chance, above=0)
    return models


def _chosen_priors(
    animals: Sequence[Observations],
    models: Mapping[AnyModel, float],
    given: Any,
    field_range: Any,
    method: str,
) -> dict[str, Prior]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"priors must map parameters' names to priors, not {given!r}")
    priors = dict(given or {})
    known = {*UNITS, *(name for model in models for name in model.parameters)}
    if unknown := [name for name in priors if name not in known]:
        raise ValueError(f"priors has {unknown[0]!r}, but the parameters are {sorted(known)}")
    if field_range is not None and "field_range" in priors:
        raise ValueError("field_range is given both on its own and in priors")
    field_range = priors.pop("field_range", field_range)
    chosen = {name: checked_prior(name, prior) for name, prior in priors.items()}
    furthest = _furthest([animal.distances for animal in animals])
    if field_range is None:
        # A guess at the range would bias the depletion, and through it every other estimate.
        depletes = "depletion" not in chosen or chosen["depletion"].knots.any()
        field_range = "infer" if method == "learned" and depletes else furthest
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


def _default_step(animals: Sequence[Observations]) -> float:
    """A minute, unless that makes under 25 steps or over 1000, and no longer than a usual gap."""
    times = [animal.snapshots()[0] for animal in animals]
    duration = max(np.ptp(each) for each in times)
    usual_gap = np.median(np.concatenate([np.diff(each) for each in times]))
    return float(min(np.clip(1, duration / 1000, duration / 25), usual_gap))


def _gather_on_the_line(animals: Sequence[Observations]) -> bool:
    """Eq. 6 leaves cells that reach a straight wound exactly on it.

    Real ones may cross it or turn back instead, and the missing pile would read as outward drift.
    """
    lines = [a for a in animals if a.wound is None or isinstance(a.wound, Line)]
    distances = np.concatenate([[], *(a.distances[a.times > a.times[0]] for a in lines)])
    # Rounding puts cells on the line too, but fewer than one step away from it.
    nearest = distances.min(where=distances > 0, initial=np.inf)
    return bool((distances == 0).sum() > 2 * (distances == nearest).sum())


def _edges(animals: Sequence[Observations], bins: Any) -> Floats:
    if bins is not None and not isinstance(bins, numbers.Real):
        edges = bin_edges("bins", bins).copy()
        real_array("bins", edges[np.isfinite(edges)], least=-LARGEST, most=LARGEST)
        number("the number of bins", edges.size - 1, least=2, most=MOST_BINS)
        return edges
    low, high = np.quantile(np.concatenate([measured(a) for a in animals]), [0.005, 0.995])
    margin = max(0, 1e-3 * max(1, abs(low)) - (high - low)) / 2
    low, high = low - margin, high + margin
    if bins is not None:
        return np.linspace(low, high, whole_number("bins", bins, least=2, most=MOST_BINS) + 1)
    widest = (high - low) / DEFAULT_BINS
    power = 10.0 ** math.floor(math.log10(widest))
    width = power * max((w for w in _ROUND_WIDTHS if w * power <= widest), default=1)
    # Cells at rest pile up on a displacement of 0. On an edge, they would all seem to move one way.
    shift = 0.0 if animals[0].tracks is None else 0.5
    first, last = math.floor(low / width - shift), math.ceil(high / width - shift)
    return width * (np.arange(first, last + 1) + shift)


def _total_cells(animals: Sequence[Observations], given: Any) -> tuple[int | None, ...]:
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
