"""For each quantity, the scale on which animals are taken to differ normally."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.stats.hierarchy import Measurements
from cytobayes.stats.priors import Prior

# How much animals typically differ. It scales a long-tailed prior, which a few animals overrule.
TYPICAL_RATIO = 0.25  # in the logarithm of a positive quantity
TYPICAL_DRIFT = 0.1  # of the cells' speed
TYPICAL_SHARE = 0.05

Draws = tuple[Floats, Floats]  # (quantities, draws) of one animal, and their weights


@dataclass(frozen=True)
class Scale:
    forth: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]
    typical_spread: float
    standard_prior: bool = False  # whether the fits' prior is standard normal on it, or else flat

    @classmethod
    def of_motion(cls, name: str, speed: float) -> Self:
        if name == "paused":
            return cls(np.asarray, lambda x: x.clip(0, 1), TYPICAL_SHARE)
        if name in ("speed", "persistence_min"):
            return cls(lambda x: np.log(x.clip(1e-12)), np.exp, TYPICAL_RATIO)
        return cls.linear(TYPICAL_DRIFT * speed)

    @classmethod
    def linear(cls, typical_spread: float) -> Self:
        return cls(np.asarray, np.asarray, max(typical_spread, 1e-9))

    @classmethod
    def of_parameter(cls, prior: Prior, usual: float) -> Self:
        """Its prior's normal scores, so that the population's value keeps that prior."""
        from scipy.special import ndtr, ndtri

        def forth(values: Floats) -> Floats:
            return np.asarray(ndtri(prior.quantiles_of(values).clip(1e-6, 1 - 1e-6)))

        spread = TYPICAL_RATIO
        if prior.bounds[0] >= 0:
            spread = float(np.ptp(forth(usual * np.exp([-TYPICAL_RATIO, TYPICAL_RATIO])))) / 2
        return cls(forth, lambda x: prior.values_at(ndtr(x)), np.clip(spread, 0.01, 1), True)

    def width(self, centres: Floats, spreads: Floats) -> Floats:
        """A spread on this scale, in the quantity's own unit."""
        return (self.back(centres + spreads) - self.back(centres - spreads)) / 2


def measured(scales: Sequence[Scale], animals: Sequence[Draws]) -> Measurements:
    means, covariances = [], []
    for values, weights in animals:
        scaled = np.array([scale.forth(row) for scale, row in zip(scales, values, strict=True)])
        means.append(np.average(scaled, axis=1, weights=weights))
        covariances.append(np.atleast_2d(np.cov(scaled, aweights=weights, ddof=0)))
    return Measurements.of(np.array(means), np.array(covariances), scales[0].standard_prior)
