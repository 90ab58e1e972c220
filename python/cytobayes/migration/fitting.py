"""Fits the migration models to observations."""

import inspect
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from cytobayes import abc
from cytobayes._runtime.arguments import FilePath, Floats
from cytobayes.abc.fitting import drive, sample
from cytobayes.abc.models import Problem
from cytobayes.abc.results import conclude
from cytobayes.abc.smc.sampler import Run, Sampler
from cytobayes.migration.models import DRIFTS, PAPER_MODELS, Model
from cytobayes.migration.observations import Observations, as_animals
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots import predictive as checks
from cytobayes.migration.snapshots.defaults import make_plan
from cytobayes.migration.snapshots.open_field import may_be_open, seems_open
from cytobayes.migration.snapshots.plan import WIDENING, Options, Plan

MOST_RESCALINGS = 5
FAR_SLOWER = 0.005  # a diffusivity below this share of its default prior


def fit(
    cells: Observations | Sequence[Observations],
    *,
    models: Sequence[str | Model] | Mapping[Any, float] = tuple(PAPER_MODELS),
    priors: Mapping[str, Any] | None = None,
    method: str = "learned",
    field_range: Any = None,
    dt: float | None = None,
    bins: int | ArrayLike | None = None,
    total_cells: int | Sequence[int | None] | None = None,
    particles: int = 4000,
    tolerances: ArrayLike | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
) -> Fit:
    """Choose between models of migration, and estimate their parameters.

    Args:
        cells: One animal's observations, or a list of several that share the parameters.
        models: Of "diffusion", "inward", "full" and your own; or a dict of prior probabilities.
        priors: By parameter, a range, a fixed value or a frozen scipy.stats distribution. The
            defaults are the paper's, and the learned method rescales any that do not suit.
        method: "learned" summaries, or the "paper"'s distance and schedule.
        field_range: L in eq. 7, in µm: a number, a prior or "infer". The learned method infers it
            by default, and the paper's takes the furthest cell's distance.
        dt: The longest step of a simulation, in minutes.
        bins: Their number or their edges, in µm: of distance or, with tracks, of displacement.
        total_cells: Of untracked cells, how many there are, seen or not. Giving it also says that
            none enter or leave the field.
        tolerances: For the paper's method, in place of its pilot run.
    """
    plan = make_plan(
        as_animals("cells", cells),
        models=models,
        priors=priors,
        method=method,
        field_range=field_range,
        dt=dt,
        bins=bins,
        total_cells=total_cells,
        particles=particles,
        tolerances=tolerances,
    )
    options = seed, threads, executor, checkpoint, progress
    return drive(lambda run: fit_groups([plan], run)[0], plan.fingerprint(), *options)


def plan_like_fit(animals: tuple[Observations, ...], options: Options) -> Plan:
    """A plan with the defaults of `fit`."""
    known = Options.__annotations__
    if unknown := [name for name in options if name not in known]:
        raise ValueError(f"{unknown[0]} is not an option; they are {[*known]}")
    defaults = inspect.signature(fit).parameters
    given: dict[str, Any] = {name: options.get(name, defaults[name].default) for name in known}
    return make_plan(animals, **given)


def fit_groups(plans: Sequence[Plan], run: Run) -> list[Fit]:
    """A fit of each plan, under the same priors, with the default ones scaled to suit them all."""
    for _ in range(MOST_RESCALINGS):
        fits = [_fit_once(plan, run) for plan in plans]
        factors = _widening(plans[0], fits) or _narrowing(plans[0], fits)
        if not factors:
            return fits
        plans = [plan.rescale(factors) for plan in plans]
    return [_fit_once(plan, run) for plan in plans]


def _widening(plan: Plan, fits: Sequence[abc.Fit]) -> dict[str, float]:
    pressed = [bound for fit in fits for bound in checks.pressed_bounds(fit)]
    return {name: WIDENING for model, name, _ in pressed if plan.can_rescale(model, name)}


def _narrowing(plan: Plan, fits: Sequence[Fit]) -> dict[str, float]:
    """Under priors made for neutrophils, the drift of far slower cells is too small to credit."""
    if plan.rescaled or len(plan.models) == 1 or all(fit.directed for fit in fits):
        return {}
    highest = max(float(fit.posterior().quantile("diffusivity", 0.99)) for fit in fits)
    share = max(highest / plan.upper("diffusivity"), 1e-8)
    if share > FAR_SLOWER or not plan.can_rescale(fits[0].best_model, "diffusivity"):
        return {}
    # As under a change in the unit of length.
    factors = {"diffusivity": WIDENING * share} | dict.fromkeys(DRIFTS, (WIDENING * share) ** 0.5)
    return {name: factor for name, factor in factors.items() if plan.can_rescale("full", name)}


def infer(plan: Plan, problem: Problem, observed: Floats, run: Run, blind: bool = False) -> abc.Fit:
    """The posterior given a summary or, if `blind`, given nothing: the prior."""
    sampler = Sampler(problem, run)
    distance = "learned" if plan.method == "learned" and not blind else "manhattan"
    tolerances = (math.inf,) if blind else plan.tolerances
    stop_reason = sample(sampler, observed, distance, plan.particles, tolerances)
    return conclude(sampler, stop_reason, observed, plan.settings(), plan.units())


def _fit_once(plan: Plan, run: Run) -> Fit:
    learned = plan.method == "learned"
    pooled = plan.design(pooled=True)
    design = pooled if learned else plan.design(pooled=False)
    doubtful = [
        a for a, total in zip(plan.animals, plan.total_cells, strict=True) if may_be_open(a, total)
    ]
    open_field = any(map(seems_open, doubtful))

    def attempt(blind: bool) -> tuple[abc.Fit, checks.PredictiveCheck]:
        found = infer(plan, plan.problem(design), design.observed, run, blind)
        if blind:
            note = "The data cannot tell, so this is only the prior."
            posteriors = {name: replace(p, note=note) for name, p in found.posteriors.items()}
            found = replace(found, posteriors=posteriors)
        return found, checks.predictive_check(found, plan, pooled, run)

    found, check = attempt(blind=learned and open_field)
    if doubtful and not open_field and check.p_value < checks.POOR_FIT:
        # No closed population explains the data, unless its priors are at fault.
        open_field = not _widening(plan, [found])
        if learned and open_field:
            found, check = attempt(blind=True)
    return Fit(**vars(found), animals=plan.animals, check=check, open_field=open_field)
