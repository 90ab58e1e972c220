"""What an ABC fit of cells says in plain words, and the reasons to doubt it."""

import math

from cytobayes import abc
from cytobayes.migration.observations import Observations
from cytobayes.migration.results import Fit, PredictiveCheck
from cytobayes.migration.snapshots.predictive import POOR_FIT
from cytobayes.migration.snapshots.rescaling import pressed_bounds
from cytobayes.stats.evidence import JEFFREYS_STEPS

_MEANINGS = {
    "diffusion": "at random",
    "inward": "towards the wound while their receptors last, and otherwise at random",
    "full": "towards the wound while their receptors last, with a drift away from it too",
}
_FEW_PARTICLES, _NEGLIGIBLE_ODDS = 100, 0.1


def judged(
    fit: abc.Fit, animals: tuple[Observations, ...], check: PredictiveCheck, open_field: bool
) -> Fit:
    cannot_tell = open_field and fit.settings["method"] == "learned"
    directed = None if open_field else _directed(fit)
    doubts = [_open_field_warning(cannot_tell)] if open_field else _doubts(fit, check)
    return Fit(
        **vars(fit),
        animals=animals,
        check=check,
        answer=_answer(fit, directed),
        directed=directed,
        warnings=[*doubts, *fit.sampling.warnings()],
        cannot_tell=cannot_tell,
    )


def _directed(fit: abc.Fit) -> bool | None:
    if "diffusion" not in fit.evidence or len(fit.evidence) == 1:
        return None
    # The odds must be substantial, and the data must have made them so: two models of three
    # have a drift, which alone gives it odds of 2.
    prior_odds = 1 / fit.prior_probabilities["diffusion"] - 1
    least, most = _drift_odds(fit)
    if least > JEFFREYS_STEPS[0] * max(1, prior_odds):
        return True
    return False if most < min(1, prior_odds) / JEFFREYS_STEPS[0] else None


def _drift_odds(fit: abc.Fit) -> tuple[float, float]:
    """The least and most that they can be, which differ if a model has no particles left."""
    least, most = fit.model_probabilities, fit.upper_bounds()
    random = least.pop("diffusion"), most.pop("diffusion")
    return sum(least.values()) / random[1], sum(most.values()) / (random[0] or 1e-300)


def _answer(fit: abc.Fit, directed: bool | None) -> str:
    probabilities, best = fit.model_probabilities, fit.best_model
    meaning = _MEANINGS.get(best, f"as in the {best} model")
    if len(probabilities) == 1:
        return f"Only the {best} model was fitted, in which cells move {meaning}."
    runner_up = max((name for name in probabilities if name != best), key=probabilities.__getitem__)
    factor = fit.bayes_factor(best, runner_up)
    text = (
        f"The most probable model is {best}: cells move {meaning}. "
        f"Against {runner_up}, its Bayes factor is {factor.figure}, which is {factor.wording}."
    )
    if "diffusion" not in probabilities:
        return text
    verdict = {
        True: "These cells move with direction",
        False: "These cells move at random",
        None: "These data do not settle whether the cells move with direction",
    }[directed]
    least, most = _drift_odds(fit)
    drift = f"{least / (1 + least):.0%}"
    if probabilities["diffusion"] == 0 or least > 99:
        drift = f"over {min(0.99, least / (1 + least)):.0%}"
    elif probabilities["diffusion"] == 1 or most < 0.01:
        drift = f"under {max(0.01, most / (1 + most)):.0%}"
    return f"{verdict}: the probability of a drift is {drift}. {text}"


def _doubts(fit: abc.Fit, check: PredictiveCheck) -> list[str]:
    found = []
    if check.p_value < POOR_FIT:
        found.append(
            "No model fits: the data lie further from the fitted model's histograms than its "
            f"own simulations do (p = {check.p_value:.2g}). Read the estimates as "
            "averages over the cells, and the probabilities and intervals as too confident."
        )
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


def _open_field_warning(cannot_tell: bool) -> str:
    outcome = (
        "so this fit holds only the prior"
        if cannot_tell
        else "and the paper's method assumes that they do not, so do not rely on these figures"
    )
    return (
        "The data cannot tell whether these cells move with direction. They have no tracks, "
        "and they may well enter and leave the field, which can hide a drift or invent one, "
        f"{outcome}. Give track ids or, if cells only hide from view, total_cells."
    )
