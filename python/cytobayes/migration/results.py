"""A migration fit, and what it says in plain words."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from cytobayes import abc
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.results import Block, rounded
from cytobayes._runtime.storage import storable
from cytobayes.migration.observations import Observations
from cytobayes.migration.snapshots import predictive as checks
from cytobayes.stats.evidence import JEFFREYS_STEPS

if TYPE_CHECKING:
    from cytobayes.migration.outward import Sweep
    from cytobayes.report import Report

_MEANINGS = {
    "diffusion": "at random",
    "inward": "towards the wound while their receptors last, and otherwise at random",
    "full": "towards the wound while their receptors last, with a drift away from it too",
}
_FEW_PARTICLES, _NEGLIGIBLE_ODDS = 100, 0.1


@storable("migration.Fit")
@dataclass(frozen=True, repr=False, eq=False)
class Fit(abc.Fit):
    animals: tuple[Observations, ...]
    check: checks.PredictiveCheck
    open_field: bool  # untracked cells may well enter and leave the field

    @property
    def dt(self) -> float:
        return float(self.settings["dt"])

    @property
    def bins(self) -> Floats:
        return self.check.edges

    @property
    def field_range(self) -> float | abc.Prior:
        """The number that was used or, if it was inferred, its prior."""
        used: float | abc.Prior = self.settings["field_range"]
        return used

    @property
    def cannot_tell(self) -> bool:
        """Whether the data were set aside, so that every figure here is the prior's."""
        return self.open_field and self.settings["method"] == "learned"

    @property
    def warnings(self) -> list[str]:
        """Reasons to doubt the figures, the gravest first."""
        if self.open_field:
            return [self._open_field_warning(), *self._early_stop()]
        found = []
        if self.check.p_value < checks.POOR_FIT:
            found.append(
                "No model fits: the data lie further from the fitted model's histograms than its "
                f"own simulations do (p = {self.check.p_value:.2g}). Read the estimates as "
                "averages over the cells, and the probabilities and intervals as too confident."
            )
        for model, name, bound in checks.pressed_bounds(self):
            end = f"its prior's bound of {bound:g}" if math.isfinite(bound) else "its prior's tail"
            found.append(f"In the {model} model, {name} presses on {end}: widen that prior.")
        for model, odds in self._odds().items():
            if not self._alive(model) and odds > _NEGLIGIBLE_ODDS:
                found.append(
                    f"The {model} model has no particles left, but is not ruled out: use more."
                )
        if (size := self.posterior().effective_sample_size) < _FEW_PARTICLES:
            found.append(f"The estimates rest on only {size:.0f} effective particles: use more.")
        return [*found, *self._early_stop()]

    @property
    def directed(self) -> bool | None:
        """Whether the cells drift; None without substantial evidence, or a diffusion model."""
        if self.open_field or "diffusion" not in self.evidence or len(self.evidence) == 1:
            return None
        # The odds must be substantial, and the data must have made them so: two models of three
        # have a drift, which alone gives it odds of 2.
        prior_odds = 1 / self.prior_probabilities["diffusion"] - 1
        least, most = self._drift_odds()
        if least > JEFFREYS_STEPS[0] * max(1, prior_odds):
            return True
        return False if most < min(1, prior_odds) / JEFFREYS_STEPS[0] else None

    @property
    def answer(self) -> str:
        probabilities, best = self.model_probabilities, self.best_model
        meaning = _MEANINGS.get(best, f"as in the {best} model")
        if len(probabilities) == 1:
            return f"Only the {best} model was fitted, in which cells move {meaning}."
        runner_up = max(
            (name for name in probabilities if name != best), key=probabilities.__getitem__
        )
        factor = self.bayes_factor(best, runner_up)
        text = (
            f"The most probable model is {best}: cells move {meaning}. "
            f"Against {runner_up}, its Bayes factor is {factor.figure}, "
            f"which is {factor.wording}."
        )
        if "diffusion" not in probabilities:
            return text
        verdict = {
            True: "These cells move with direction",
            False: "These cells move at random",
            None: "These data do not settle whether the cells move with direction",
        }[self.directed]
        least, most = self._drift_odds()
        drift = f"{least / (1 + least):.0%}"
        if probabilities["diffusion"] == 0 or least > 99:
            drift = f"over {min(0.99, least / (1 + least)):.0%}"
        elif probabilities["diffusion"] == 1 or most < 0.01:
            drift = f"under {max(0.01, most / (1 + most)):.0%}"
        return f"{verdict}: the probability of a drift is {drift}. {text}"

    def sweep(self, least_outward: ArrayLike | None = None) -> "Sweep":
        """The Bayes factor of inward against full, as small outward drifts are ruled out."""
        from cytobayes.migration.outward import sweep

        return sweep(self, least_outward)

    def report(self) -> "Report":
        from cytobayes.migration.report.pages import fit_report

        return fit_report(self)

    def describe_settings(self) -> str:
        reach = self.field_range
        reach_text = f"{reach:g} µm" if isinstance(reach, float) else f"inferred, {reach} µm"
        text = (
            f"Method {self.settings['method']}, step {rounded(self.dt)} min, field range "
            f"{reach_text}, {self.bins.size - 1} bins from {self.bins[0]:g} to "
            f"{self.bins[-1]:g} µm, seed {self.seed}."
        )
        for name, upper in self.settings["rescaled"].items():
            text += f" To suit the data, the default prior of {name} now reaches {upper:g}."
        return text

    def headline(self) -> list[Block]:
        """The warnings and the answer."""
        return (
            [*self.warnings]
            if self.cannot_tell
            else [*self.warnings, self.answer, *self._findings()]
        )

    def _drift_odds(self) -> tuple[float, float]:
        """The least and most that they can be, which differ if a model has no particles left."""
        least, most = self.model_probabilities, self._odds()
        random = least.pop("diffusion"), most.pop("diffusion")
        return sum(least.values()) / random[1], sum(most.values()) / (random[0] or 1e-300)

    def _open_field_warning(self) -> str:
        outcome = (
            "so this fit holds only the prior"
            if self.cannot_tell
            else "and the paper's method assumes that they do not, so do not rely on these figures"
        )
        return (
            "The data cannot tell whether these cells move with direction. They have no tracks, "
            "and they may well enter and leave the field, which can hide a drift or invent one, "
            f"{outcome}. Give track ids or, if cells only hide from view, total_cells."
        )

    def _summary(self) -> list[Block]:
        checked = "" if self.cannot_tell else f"{self.check}. "
        data = (
            self.animals[0].describe() if len(self.animals) == 1 else f"{len(self.animals)} animals"
        )
        return [*self.headline(), f"From {data}.", checked + self.describe_settings()]
