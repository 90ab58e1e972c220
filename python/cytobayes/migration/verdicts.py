"""The verdict on a drift, and the words that every method gives it in."""

import math

import numpy as np

from cytobayes.stats.evidence import JEFFREYS_STEPS
from cytobayes.stats.fit import Fit

EDGE, PRESSING = 0.05, 0.1  # this much of a prior's end holds more than that much of the posterior
PLAUSIBLE = 0.2  # the probability of a model whose parameters are looked at
_FEW_PARTICLES, _NEGLIGIBLE_ODDS = 100, 0.1
_SLIGHT_DEPLETION = 0.1  # the lowest share of its prior, which stands for none


def tests_for_drift(fit: Fit) -> bool:
    return "diffusion" in fit.evidence and len(fit.evidence) > 1


def directed(fit: Fit) -> bool | None:
    if not tests_for_drift(fit):
        return None
    # The odds must be substantial, and the data must have made them so: two models of three
    # have a drift, which alone gives it odds of 2.
    prior_odds = 1 / fit.prior_probabilities["diffusion"] - 1
    least, most = _drift_odds(fit)
    if least > JEFFREYS_STEPS[0] * max(1, prior_odds):
        return True
    return False if most < min(1, prior_odds) / JEFFREYS_STEPS[0] else None


def unsettled(fit: Fit) -> str:
    return "These data do not settle whether the cells move with direction." * tests_for_drift(fit)


def chance_of(tested: str, fit: Fit) -> str:
    """A sentence on the probability of all the models but diffusion."""
    if not tests_for_drift(fit):
        return ""
    random, (least, most) = fit.model_probabilities["diffusion"], _drift_odds(fit)
    chance = f"{least / (1 + least):.0%}"
    if random == 0 or least > 99:
        chance = f"over {min(0.99, least / (1 + least)):.0%}"
    elif random == 1 or most < 0.01:
        chance = f"under {max(0.01, most / (1 + most)):.0%}"
    return f"The probability of {tested} is {chance}."


def best_model(fit: Fit) -> str:
    probabilities, best = fit.model_probabilities, fit.best_model
    if len(probabilities) == 1:
        return f"Only the {best} model was fitted."
    runner_up = max((name for name in probabilities if name != best), key=probabilities.__getitem__)
    factor = fit.bayes_factor(best, runner_up)
    return (
        f"The most probable model is {best}. Against {runner_up}, its Bayes factor is "
        f"{factor.figure}, which is {factor.wording}."
    )


def receptors(fit: Fit) -> str:
    """A sentence, if the data give strong evidence against a depletion too slight to matter."""
    posterior = fit.posterior()
    if posterior.model not in ("inward", "full") or "depletion" not in posterior.samples:
        return ""
    quantiles = posterior.priors["depletion"].quantiles_of(posterior.samples["depletion"])
    if (
        posterior.weights[quantiles < _SLIGHT_DEPLETION].sum()
        > _SLIGHT_DEPLETION / JEFFREYS_STEPS[1]
    ):
        return ""
    return (
        "The pull fades in cells that stay near the wound, as it would if their receptors ran out."
    )


def doubts(fit: Fit) -> list[str]:
    """About the priors and the number of draws."""
    found = []
    for model, name, bound in pressed_bounds(fit):
        end = f"its prior's bound of {bound:g}" if math.isfinite(bound) else "its prior's tail"
        found.append(f"In the {model} model, {name} presses on {end}: widen that prior.")
    for model, odds in fit.upper_bounds().items():
        if not fit.has_draws(model) and odds > _NEGLIGIBLE_ODDS:
            found.append(
                f"The {model} model has no particles left, but is not ruled out: use more."
            )
    if (size := fit.posterior().effective_sample_size) < _FEW_PARTICLES:
        found.append(f"The estimates rest on only {size:.0f} effective particles: use more.")
    return found


def _drift_odds(fit: Fit) -> tuple[float, float]:
    """The least and most that they can be, which differ if a model has no particles left."""
    least, most = fit.model_probabilities, fit.upper_bounds()
    random = least.pop("diffusion"), most.pop("diffusion")
    return sum(least.values()) / random[1], sum(most.values()) / (random[0] or 1e-300)


def pressed_bounds(fit: Fit) -> list[tuple[str, str, float]]:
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
            # No drift at all is a finding, not a limit.
            natural = 0 <= low <= 1e-6 * prior.values_at([0.5])[0]
            if not natural and posterior.weights[quantiles < edge].sum() > limit:
                pressed.append((model, name, low if prior.uniform else -np.inf))
    return pressed
