"""Statistics of weighted particles."""

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers


def effective_size(weights: Floats) -> float:
    squares = np.square(weights).sum()
    return float(weights.sum() ** 2 / squares) if squares else 0.0


def systematic_resample(weights: Floats, count: int, offset: float) -> Integers:
    cumulative = np.cumsum(weights)
    tickets: Floats = (np.arange(count) + offset) / count * cumulative[-1]
    return cumulative.searchsorted(tickets)


def covariance(points: Floats, weights: Floats) -> Floats:
    centred = points - np.einsum("i,ij", weights, points)  # no BLAS: its sums vary with threads
    return np.asarray(np.einsum("ij,ik", centred * weights[:, None], centred))


def capped(weights: Floats, share: float) -> Floats:
    """The weights, with the heaviest cut down until none is more than `share` of their sum."""
    heaviest_first = np.sort(weights)[::-1]
    rest = heaviest_first[::-1].cumsum()[::-1]  # the sum from each on
    cut = np.arange(weights.size)  # so many, if each is the first to be left as it is
    fits = (heaviest_first * (1 - share * cut) <= share * rest) & (rest > 0) & (share * cut < 1)
    if not fits.any():
        return (weights > 0).astype(float)
    first = fits.argmax()
    return weights.clip(max=float(share * rest[first] / (1 - share * first)))
