"""A migration fit, whichever sampler made it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import Floats, real_array
from cytobayes._runtime.results import Block, PrintedTable, Reportable, rounded
from cytobayes.migration.observations import Observations
from cytobayes.stats import fit
from cytobayes.stats.evidence import (
    BayesFactor,
    Evidence,
    bayes_factor,
    share_variance,
    unseen_share,
)
from cytobayes.stats.priors import Prior
from cytobayes.stats.weights import effective_size

if TYPE_CHECKING:
    import pandas as pd

REPLICATES = 400
_CUTS = (0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)  # of a sweep, as quantiles of b_out's prior


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck:
    """The observed histograms beside those of experiments simulated from the posterior.

    `p_value` is the share of those that lie as far from their mean as the data do.
    """

    p_value: float
    edges: Floats  # (bins + 1,)
    ages: Floats  # (rows, 2): the least and most minutes since a row's cells first appeared
    observed: Floats  # (rows, bins)
    band: Floats  # (3, rows, bins): the 5th, 50th and 95th percentiles

    def __repr__(self) -> str:
        return f"Posterior predictive p = {self.p_value:.2g}, from {REPLICATES} replicates"


@dataclass(frozen=True, repr=False, eq=False)
class Fit(fit.Fit, Reportable):
    """The verdicts are those of the release that made the fit, and are saved with it."""

    animals: tuple[Observations, ...]
    check: PredictiveCheck
    answer: str
    directed: bool | None  # None without substantial evidence, or without a diffusion model
    warnings: list[str]  # reasons to doubt the figures, the gravest first
    cannot_tell: bool  # the data were set aside, so that every figure here is the prior's

    _report = "cytobayes.migration.report.pages:fit_report"

    @property
    def dt(self) -> float:
        return float(self.settings["dt"])

    @property
    def bins(self) -> Floats:
        return self.check.edges

    @property
    def field_range(self) -> float | Prior:
        """The number that was used or, if it was inferred, its prior."""
        used: float | Prior = self.settings["field_range"]
        return used

    @property
    def can_sweep(self) -> bool:
        models = self.posteriors
        return {"inward", "full"} <= set(models) and "b_out" in models["full"].samples

    def sweep(self, least_outward: ArrayLike | None = None) -> "Sweep":
        """The Bayes factor of inward against full, as small outward drifts are ruled out."""
        if not self.can_sweep:
            raise ValueError("a sweep needs a fit of the inward and full models, with b_out free")
        prior = self.posteriors["full"].priors["b_out"]
        if least_outward is None:
            return Sweep(self, prior.values_at(_CUTS))
        least = real_array("least_outward", least_outward, ndim=1).copy()
        if least.size == 0 or least.max() >= prior.bounds[1]:
            raise ValueError(f"least_outward must be below the top of b_out's prior, {prior}")
        return Sweep(self, least)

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
        if self.cannot_tell:
            return [*self.warnings]
        return [*self.warnings, self.answer, *self._findings()]

    def _summary(self) -> list[Block]:
        checked = "" if self.cannot_tell else f"{self.check}. "
        data = (
            self.animals[0].describe() if len(self.animals) == 1 else f"{len(self.animals)} animals"
        )
        return [*self.headline(), f"From {data}.", checked + self.describe_settings()]


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Reportable):
    """Fig. 3 of the paper: the evidence against outward drift, as small drifts are ruled out."""

    fit: Fit
    least_outward: Floats  # µm/min

    _report = "cytobayes.migration.report.pages:sweep_report"

    @property
    def bayes_factors(self) -> list[BayesFactor]:
        """Of inward against full, with b_out's prior cut off below each of `least_outward`."""
        inward = self.fit.evidence_for("inward")
        return [bayes_factor(inward, self._full_above(least)) for least in self.least_outward]

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(f.value, f.error, f.bound, f.wording) for f in self.bayes_factors]
        table = pd.DataFrame(rows, columns=["bayes_factor", "error", "bound", "wording"])
        table.insert(0, "least_b_out", self.least_outward)
        return table

    def _full_above(self, least: float) -> Evidence:
        """Cutting a prior keeps the draws past the cut, and scales their weights alike."""
        full, whole = self.fit.posteriors["full"], self.fit.evidence_for("full")
        prior_mass = 1 - float(full.priors["b_out"].quantiles_of(least))
        kept, effective = full.weights[full.samples["b_out"] >= least], full.effective_sample_size
        share = kept.sum() or (unseen_share(effective) if effective else 1)
        variance = share_variance(effective_size(kept))
        return Evidence("full", whole.value * float(share) / prior_mass, variance)

    def _summary(self) -> list[Block]:
        pairs = zip(self.least_outward.tolist(), self.bayes_factors, strict=True)
        header = "least b_out (µm/min)", "inward against full", "on Jeffreys' scale"
        table = PrintedTable(header, [(least, f.figure, f.wording) for least, f in pairs])
        return [*self.fit.warnings] if self.fit.cannot_tell else [*self.fit.warnings, table]
