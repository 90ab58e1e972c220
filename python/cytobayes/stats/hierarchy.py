"""A population's values, from what the fit of each of its members says of that member.

Members' true values are normal about the population's, and each fit stands for a normal likelihood.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cytobayes._runtime.arguments import Floats

_SPREADS = np.geomspace(1e-3, 1e2, 160)  # over the typical spread, which scales a half-t prior
_DEGREES = 3
_DISTINCT_SPREADS = 250
_LEAST_VARIANCE = 1e-18
_FURTHEST_PEAK = 4  # of a likelihood, in the prior's s.d.


@dataclass(frozen=True, eq=False)
class Measurements:
    """Each member's likelihood of some quantities, which may be flat along any direction."""

    precisions: Floats  # (members, quantities, quantities)
    pulls: Floats  # (members, quantities): the precision times the peak

    @classmethod
    def of(cls, means: Floats, covariances: Floats, standard_prior: bool) -> Self:
        """From posteriors under a flat prior, or under a standard normal one that is taken out.

        If it stayed, many members that each say nothing would together seem sure of its mean.
        """
        variances, axes = np.linalg.eigh(covariances)
        along = np.einsum("mij,mi->mj", axes, means)
        precisions = 1 / variances.clip(_LEAST_VARIANCE)
        if standard_prior:
            precisions = np.maximum(precisions - 1, abs(along) / _FURTHEST_PEAK + 1e-9)
        pulls = np.einsum("mij,mj->mi", axes, (precisions + standard_prior) * along)
        return cls(np.einsum("mij,mj,mkj->mik", axes, precisions, axes), pulls)

    def less(self, other: Self) -> Self:
        """Of each member's difference from its partner, in one quantity."""
        ours, theirs = self.precisions[:, 0], other.precisions[:, 0]
        precisions = 1 / (1 / ours + 1 / theirs)
        peaks = self.pulls / ours - other.pulls / theirs
        return type(self)(precisions[:, None], precisions * peaks)


def population(
    members: Measurements,
    typical_spreads: Floats,
    prior_precision: float,
    count: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Draws of the population's mean and of its s.d., each (count, quantities).

    The mean's prior is normal about 0. Each s.d. is drawn from its own quantity's margin.
    """
    size = members.pulls.shape[1]
    prior = prior_precision * np.eye(size)
    covariances = np.linalg.inv(members.precisions + prior)
    variances = np.einsum("mii->mi", covariances)
    precisions = (1 / variances - prior_precision).clip(1e-9)
    pulls = np.einsum("mij,mj->mi", covariances, members.pulls) / variances
    each = zip(precisions.T, pulls.T, typical_spreads, strict=True)
    spreads = np.column_stack([_draw_spreads(*own, prior_precision, rng) for own in each])

    blur = np.eye(size) + members.precisions * spreads[:, None, None, :] ** 2
    both = np.concatenate([members.precisions, members.pulls[..., None]], axis=2)
    summed = np.linalg.solve(blur, both[None]).sum(axis=1)
    covariance = np.linalg.inv(summed[..., :-1] + prior)
    centres = np.einsum("sij,sj->si", covariance, summed[..., -1])
    variances, axes = np.linalg.eigh(covariance)
    which = rng.permutation(count) % _DISTINCT_SPREADS
    errors = np.sqrt(variances.clip(0))[which] * rng.standard_normal((count, size))
    return centres[which] + np.einsum("cij,cj->ci", axes[which], errors), spreads[which]


def _draw_spreads(
    precisions: Floats,
    pulls: Floats,
    typical: float,
    prior_precision: float,
    rng: np.random.Generator,
) -> Floats:
    """Evenly over the posterior on a grid, with the population's mean integrated out."""
    spreads, peaks = typical * _SPREADS, pulls / precisions
    weights = 1 / (1 / precisions + spreads[:, None] ** 2)
    total = weights.sum(axis=1) + prior_precision
    centres = weights @ peaks / total
    squares = (weights * (peaks - centres[:, None]) ** 2).sum(axis=1) + prior_precision * centres**2
    logs = (np.log(weights).sum(axis=1) - np.log(total) - squares) / 2
    logs += np.log(_SPREADS) - (_DEGREES + 1) / 2 * np.log1p(_SPREADS**2 / _DEGREES)
    masses = np.exp(logs - logs.max())
    levels = (rng.permutation(_DISTINCT_SPREADS) + 0.5) / _DISTINCT_SPREADS
    return np.asarray(np.interp(levels * masses.sum(), masses.cumsum() - masses / 2, spreads))
