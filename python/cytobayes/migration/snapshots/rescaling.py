"""Finds default priors whose scale does not suit the data."""

from collections.abc import Sequence

import numpy as np

from cytobayes import abc
from cytobayes.migration.models import DRIFTS
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots.plan import WIDENING, Plan

EDGE, PRESSING = 0.05, 0.1  # this much of a prior's end holds more than that much of the posterior
PLAUSIBLE = 0.2  # the probability of a model whose parameters are looked at
FAR_SLOWER = 0.005  # a diffusivity below this share of its default prior


def pressed_bounds(fit: abc.Fit) -> list[tuple[str, str, float]]:
    """Each model, parameter and end of its prior that a plausible posterior piles up against."""
    pressed = []
    for model, probability in fit.model_probabilities.items():
        if probability < PLAUSIBLE and model != fit.best_model:
            continue
        posterior = fit.posteriors[model]
        noise = 3 * np.sqrt(EDGE / posterior.effective_sample_size)
        for name, values in posterior.samples.items():
            prior = posterior.priors[name]
            quantiles = prior.quantiles_of(values)
            # A prior that tails off has no bound, but a posterior far out in its tail is as bad.
            edge, limit = (EDGE, max(PRESSING, EDGE + noise)) if prior.uniform else (0.005, 0.5)
            low, high = prior.bounds
            if posterior.weights[quantiles > 1 - edge].sum() > limit:
                pressed.append((model, name, high if prior.uniform else np.inf))
            natural = prior.uniform and low == 0  # no drift at all is a finding, not a limit
            if not natural and posterior.weights[quantiles < edge].sum() > limit:
                pressed.append((model, name, low if prior.uniform else -np.inf))
    return pressed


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
