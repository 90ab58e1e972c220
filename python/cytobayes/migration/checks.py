"""The data beside simulations of a fit."""

from dataclasses import dataclass

from cytobayes._runtime.arguments import Floats
from cytobayes.migration.movement.likeness import Likeness

REPLICATES = 400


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


@dataclass(frozen=True, eq=False, repr=False)
class TrackCheck(PredictiveCheck):
    """Real tracks beside tracks simulated from the posterior. `p_value` is that of `likeness`."""

    likeness: Likeness

    def __repr__(self) -> str:
        misfits = self.likeness.misfits
        return (
            f"Simulated tracks have {misfits['msd']:.2f} times the real MSD at worst, step lengths "
            f"within {misfits['step_lengths']:.2f} (KS distance), and a mean cosine of turns "
            f"within {misfits['turning']:.2f}; p = {self.p_value:.2g}"
        )
