"""Fig. 3 of the paper: the evidence against outward drift, as small drifts are ruled out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import Floats, real_array
from cytobayes._runtime.results import Block, PrintedTable, Result
from cytobayes._runtime.storage import storable
from cytobayes.migration.results import Fit
from cytobayes.stats.evidence import BayesFactor, Support, bayes_factor, unseen_share
from cytobayes.stats.weights import effective_size

if TYPE_CHECKING:
    import pandas as pd

    from cytobayes.report import Report


@storable("migration.Sweep")
@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    fit: Fit
    least_outward: Floats  # µm/min

    @property
    def bayes_factors(self) -> list[BayesFactor]:
        """Of inward against full, with b_out's prior cut off below each of `least_outward`."""
        inward = self.fit.support("inward")
        return [bayes_factor(inward, self._full_above(least)) for least in self.least_outward]

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(f.value, f.error, f.bound, f.wording) for f in self.bayes_factors]
        table = pd.DataFrame(rows, columns=["bayes_factor", "error", "bound", "wording"])
        table.insert(0, "least_b_out", self.least_outward)
        return table

    def report(self) -> "Report":
        from cytobayes.migration.report.pages import sweep_report

        return sweep_report(self)

    def _full_above(self, least: float) -> Support:
        """Cutting a prior keeps the particles past the cut, and scales their weights alike."""
        full, whole = self.fit.posteriors["full"], self.fit.support("full")
        prior_mass = 1 - float(full.priors["b_out"].quantiles_of(least))
        kept = full.weights[full.samples["b_out"] >= least]
        share = kept.sum() or (unseen_share(whole.effective) if whole.effective else 1)
        return Support("full", whole.share * float(share) / prior_mass, effective_size(kept))

    def _summary(self) -> list[Block]:
        pairs = zip(self.least_outward.tolist(), self.bayes_factors, strict=True)
        header = "least b_out (µm/min)", "inward against full", "on Jeffreys' scale"
        table = PrintedTable(header, [(least, f.figure, f.wording) for least, f in pairs])
        return [*self.fit.warnings] if self.fit.cannot_tell else [*self.fit.warnings, table]


def can_sweep(fit: Fit) -> bool:
    return {"inward", "full"} <= set(fit.posteriors) and "b_out" in fit.posteriors["full"].samples


def sweep(fit: Fit, least_outward: ArrayLike | None = None) -> Sweep:
    if not can_sweep(fit):
        raise ValueError("a sweep needs a fit of the inward and full models, with b_out free")
    prior = fit.posteriors["full"].priors["b_out"]
    if least_outward is None:
        return Sweep(fit, prior.values_at([0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]))
    least = real_array("least_outward", least_outward, ndim=1).copy()
    if least.size == 0 or least.max() >= prior.bounds[1]:
        raise ValueError(f"least_outward must be below the top of b_out's prior, {prior}")
    return Sweep(fit, least)
