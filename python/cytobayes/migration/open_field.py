"""Whether untracked cells enter and leave the field of view, which the models do not allow for."""

import numpy as np

from cytobayes._arguments import Floats, Integers
from cytobayes.migration.observations import Observations

_STEADY = 0.98  # of the largest count, on average
_LEAST_CHANGE = 0.2  # in a cumulative histogram, for a population to have visibly moved


def may_be_open(animal: Observations, total_cells: int | None) -> bool:
    """Tracks, a stated total and an all but constant count each rule it out."""
    counts = animal.snapshots()[2]
    return (
        animal.tracks is None
        and total_cells is None
        and bool(counts.mean() < _STEADY * counts.max())
    )


def seems_open(animal: Observations) -> bool:
    """For a count that varies: whether more than cells hiding behind one another may explain it."""
    _, snapshot, counts = animal.snapshots()
    return _wanders(counts) or _stands_still(animal.distances, snapshot)


def _wanders(counts: Integers) -> bool:
    """Hidden cells make the count jitter, while cells that come and go make it wander."""
    size = counts.size
    if size < 12:  # too few for von Neumann's test, so only a large change tells
        return bool(counts.max() >= max(10, 3 * counts.min()))
    persistence = 1 - np.mean(np.diff(counts) ** 2) / (2 * counts.var(ddof=1))
    return bool(persistence > 3 * np.sqrt((size - 2) / (size**2 - 1)))


def _stands_still(distances: Floats, snapshot: Integers) -> bool:
    """A steady flow through the field, at any speed, leaves its histograms as they were."""
    first = distances[snapshot == 0]  # which is sorted
    for third in np.array_split(np.arange(1, snapshot.max() + 1), min(3, snapshot.max())):
        later = np.sort(distances[(third[0] <= snapshot) & (snapshot <= third[-1])])
        both = np.concatenate([first, later])
        shares = (each.searchsorted(both, "right") / each.size for each in (first, later))
        noise = 1.63 * np.sqrt(1 / first.size + 1 / later.size)  # Kolmogorov's 1% point
        if np.abs(np.subtract(*shares)).max() > max(_LEAST_CHANGE, noise):
            return False
    return True
