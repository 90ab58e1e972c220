"""Finds default priors whose scale does not suit the data."""

from collections.abc import Sequence

from cytobayes import abc
from cytobayes.migration.models import DRIFTS
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots.plan import WIDENING, Plan
from cytobayes.migration.verdicts import pressed_bounds

FAR_SLOWER = 0.005  # a diffusivity below this share of its default prior


def widening(plan: Plan, fits: Sequence[abc.Fit]) -> dict[str, float]:
    pressed = [bound for fit in fits for bound in pressed_bounds(fit)]
    return {name: WIDENING for model, name, _ in pressed if plan.can_rescale(model, name)}


def narrowing(plan: Plan, fits: Sequence[Fit]) -> dict[str, float]:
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
