"""Runs the ABC fits that a plan calls for."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cytobayes import abc
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.running import Run
from cytobayes.abc.models import Problem
from cytobayes.abc.smc.inference import conclude, sample
from cytobayes.abc.smc.sampler import Sampler
from cytobayes.migration.observations import Observations
from cytobayes.migration.population import Groups, across_animals, fit_each, slices
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots.open_field import count_is_steady
from cytobayes.migration.snapshots.plan import Plan
from cytobayes.migration.snapshots.predictive import predictive_check
from cytobayes.migration.snapshots.rescaling import narrowing, widening
from cytobayes.migration.snapshots.verdicts import judged, within_view

MOST_RESCALINGS = 5


def fit_groups(plan: Plan, groups: Groups, run: Run) -> list[Fit]:
    """A fit of each group, under the same priors, with the default ones scaled to suit them all."""
    plans = [plan.for_animals(part) for part in slices(groups)]
    fits = _fit_rescaling(plans, run)
    if plan.method == "learned" and not all(fit.cannot_tell for fit in fits):
        scaled = replace(plan, rescaled=fits[0].settings["rescaled"])
        each = zip(fits, fit_each(_fit_alone, scaled, groups, run), strict=True)
        fits = [fit if fit.cannot_tell else across_animals(fit, own) for fit, own in each]
    return list(map(_within_view, fits, plans))


def _fit_alone(plan: Plan, run: Run) -> Fit:
    return _within_view(_fit_once(plan, run), plan)


def _within_view(fit: Fit, plan: Plan) -> Fit:
    return within_view(fit, maybe_open=bool(_maybe_open(plan)))


def _fit_rescaling(plans: Sequence[Plan], run: Run) -> list[Fit]:
    for _ in range(MOST_RESCALINGS):
        fits = [_fit_once(plan, run) for plan in plans]
        factors = widening(plans[0], fits) or narrowing(plans[0], fits)
        if not factors:
            return fits
        plans = [plan.rescale(factors) for plan in plans]
    return [_fit_once(plan, run) for plan in plans]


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
    open_field = not all(map(count_is_steady, _maybe_open(plan)))
    blind = learned and open_field
    found = infer(plan, plan.problem(design), design.observed, run, blind)
    if blind:
        note = "The data cannot tell, so this is only the prior."
        posteriors = {name: replace(p, note=note) for name, p in found.posteriors.items()}
        found = replace(found, posteriors=posteriors)
    return judged(found, plan.animals, predictive_check(found, plan, pooled, run), open_field)


def _maybe_open(plan: Plan) -> list[Observations]:
    """The untracked animals whose field the user has not called closed."""
    totals = zip(plan.animals, plan.total_cells, strict=True)
    return [animal for animal, total in totals if animal.tracks is None and total is None]
