"""What an ABC fit of cells says in plain words, and the reasons to doubt it."""

from dataclasses import replace

from cytobayes import abc
from cytobayes.migration import verdicts
from cytobayes.migration.checks import PredictiveCheck
from cytobayes.migration.exits import edge_could_explain
from cytobayes.migration.observations import Observations
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots.open_field import has_moved
from cytobayes.migration.snapshots.predictive import POOR_FIT

_MAY_STREAM = (
    "These snapshots show no drift, but cannot rule one out: cells that stream through the field, "
    "and are replaced as they leave, would look the same. The figures assume that none enter or "
    "leave. Give track ids or, if you know that the field is closed, total_cells."
)
_MAY_BE_A_WINDOW = (
    "These snapshots never change, as those of cells that wander through a window would not. Only "
    "a closed field would need a drift to hold them so. Give track ids or, if you know that the "
    "field is closed, total_cells."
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
    directed = None if open_field else verdicts.directed(fit)
    doubts = [_open_field_warning(cannot_tell)] if open_field else _doubts(fit, check)
    return Fit(
        **vars(fit),
        animals=animals,
        check=check,
        answer=_answer(fit, directed),
        directed=directed,
        warnings=[*doubts, *fit.sampling.warnings()],
        cannot_tell=cannot_tell,
        movement=None,
        population=None,
    )


def within_view(fit: Fit, maybe_open: bool) -> Fit:
    """The fit without any verdict that cells which enter or leave the field could cause."""
    doubts = []
    if fit.directed is False and maybe_open:
        doubts = [_MAY_STREAM]
    elif fit.directed and maybe_open and not any(map(has_moved, fit.animals)):
        doubts = [_MAY_BE_A_WINDOW]
    elif fit.directed and edge_could_explain(fit.animals):
        doubts = [_EDGE]
    directed = None if doubts else fit.directed
    answer = _answer(fit, directed)
    return replace(fit, directed=directed, answer=answer, warnings=[*doubts, *fit.warnings])


def _answer(fit: abc.Fit, directed: bool | None) -> str:
    opening = "These cells move at random." if directed is False else verdicts.unsettled(fit)
    if directed:
        opening = f"These cells move with direction{_way(fit)}."
    chance = verdicts.chance_of("a drift towards or away from the wound", fit)
    parts = opening, chance, verdicts.receptors(fit) * bool(directed), verdicts.best_model(fit)
    return " ".join(filter(None, parts))


def _way(fit: abc.Fit) -> str:
    posterior = fit.posterior()
    if posterior.model not in ("inward", "full"):
        return ""
    if posterior.mean("b_in") <= posterior.mean("b_out"):
        return ": they drift away from the wound"
    turns = posterior.model == "full" and verdicts.receptors(fit)
    return f": they drift towards the wound{' at first, and may later drift away' if turns else ''}"


def _doubts(fit: abc.Fit, check: PredictiveCheck) -> list[str]:
    found = []
    if check.p_value < POOR_FIT:
        found.append(
            "No model fits: the data lie further from the fitted model's histograms than its "
            f"own simulations do (p = {check.p_value:.2g}). Read the estimates as "
            "averages over the cells, and the probabilities and intervals as too confident."
        )
    return [*found, *verdicts.doubts(fit)]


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
