"""What an ABC fit of cells says in plain words, and the reasons to doubt it."""

import math
from dataclasses import replace

from cytobayes import abc
from cytobayes.migration.exits import edge_could_explain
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
_MAY_STREAM = (
    "These snapshots show no drift, but cannot rule one out: cells that stream through the field, "
    "and are replaced as they leave, would look the same. The figures assume that none enter or "
    "leave. Give track ids or, if you know that the field is closed, total_cells."
)
_EDGE = (
    "The edge of the field could cause this drift. Some tracks begin late or end early, and the "
    "steps that take cells out of view are never seen, so the rest lean towards the wound. This "
    'method does not allow for that: use method="likelihood".'
)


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


def within_view(fit: Fit, maybe_open: bool) -> Fit:
    """The fit without any verdict that cells which enter or leave the field could cause."""
    doubts = []
    if fit.directed is False and maybe_open:
        doubts = [_MAY_STREAM]
    elif fit.directed and edge_could_explain(fit.animals):
        doubts = [_EDGE]
    directed = None if doubts else fit.directed
    answer = _answer(fit, directed, maybe_open)
    return replace(fit, directed=directed, answer=answer, warnings=[*doubts, *fit.warnings])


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


def _answer(fit: abc.Fit, directed: bool | None, maybe_open: bool = False) -> str:
    probabilities, best = fit.model_probabilities, fit.best_model
    meaning = _MEANINGS.get(best, f"as in the {best} model")
    if maybe_open and best == "diffusion":
        meaning = "with no drift that snapshots can show"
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
        "and their count is not steady. Cells that enter and leave the field can hide a drift or "
        f"invent one, {outcome}. Give track ids or, if cells only hide from view, total_cells."
    )
