"""The proximity matrix, as a low-rank factor, so that a stick's cost is linear in neurons."""

from collections.abc import Callable

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.priors import Priors

UNEXPLAINED = 0.02  # the factor grows until it leaves this share of the diagonal, on average
LENGTH_IN_RADII = 0.7  # the default length, over the locations' r.m.s. distance from their centre


def spatial_basis(
    neurons: int, locations: Floats | None, proximity: Floats | None, priors: Priors
) -> Floats:
    """(neurons, rank), such that basis @ basis.T is close to the proximity matrix."""
    if proximity is not None:
        matrix = proximity
        return _pivoted_cholesky(matrix.diagonal(), lambda i: matrix[i], priors.spatial_rank)
    if locations is None or not np.ptp(locations, axis=0).any():
        return np.zeros((neurons, 0))
    size = np.abs(locations).max()
    places = locations / size - (locations / size).mean(axis=0)
    if priors.spatial_length is None:
        places /= LENGTH_IN_RADII * np.sqrt(np.square(places).sum(axis=1).mean())
    else:
        places *= min(size / priors.spatial_length, 1e100)

    def closeness(i: int) -> Floats:
        squared = np.square(places - places[i]).sum(axis=1)
        exponent = squared / 2 if priors.spatial_kernel == "gaussian" else np.sqrt(squared)
        return np.asarray(np.exp(-exponent))

    return _pivoted_cholesky(np.ones(neurons), closeness, priors.spatial_rank)


def _pivoted_cholesky(diagonal: Floats, row: Callable[[int], Floats], rank: int) -> Floats:
    """It reads only `rank` rows, and copes with the singular matrix of neurons at one place.

    There is no BLAS here, and the result is rounded, so that every machine gets the same bits.
    """
    left, columns = diagonal.copy(), np.zeros((0, len(diagonal)))
    while len(columns) < rank and left.sum() > UNEXPLAINED * diagonal.sum():
        pivot = int(np.argmax(left.round(9)))
        column = (row(pivot) - (columns * columns[:, [pivot]]).sum(axis=0)) / np.sqrt(left[pivot])
        columns = np.vstack([columns, column])
        left -= column**2
    return columns.T.round(6)
