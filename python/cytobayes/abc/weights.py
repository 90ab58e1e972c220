"""Statistics of weighted particles."""

import numpy as np

from cytobayes._arguments import Floats, Integers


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
