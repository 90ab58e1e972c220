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
from cytobayes.migration.results import Fit, PredictiveCheck
from cytobayes.migration.snapshots.open_field import may_be_open, seems_open
from cytobayes.migration.snapshots.plan import Plan
from cytobayes.migration.snapshots.predictive import POOR_FIT, predictive_check
from cytobayes.migration.snapshots.rescaling import narrowing, widening
from cytobayes.migration.snapshots.verdicts import judged

MOST_RESCALINGS = 5


def fit_groups(plans: Sequence[Plan], run: Run) -> list[Fit]:
    """A fit of each plan, under the same priors, with the default ones scaled to suit them all."""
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
    doubtful = [
        a for a, total in zip(plan.animals, plan.total_cells, strict=True) if may_be_open(a, total)
    ]
    open_field = any(map(seems_open, doubtful))

    def attempt(blind: bool) -> tuple[abc.Fit, PredictiveCheck]:
        found = infer(plan, plan.problem(design), design.observed, run, blind)
        if blind:
            note = "The data cannot tell, so this is only the prior."
            posteriors = {name: replace(p, note=note) for name, p in found.posteriors.items()}
            found = replace(found, posteriors=posteriors)
        return found, predictive_check(found, plan, pooled, run)

    found, check = attempt(blind=learned and open_field)
    if doubtful and not open_field and check.p_value < POOR_FIT:
        # No closed population explains the data, unless its priors are at fault.
        open_field = not widening(plan, [found])
        if learned and open_field:
            found, check = attempt(blind=True)
    return judged(found, plan.animals, check, open_field)
