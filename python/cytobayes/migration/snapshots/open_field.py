"""Whether untracked cells enter and leave the field of view, which the models do not allow for."""

import math

import numpy as np

from cytobayes._runtime.arguments import Integers
from cytobayes.migration.observations import Observations

_STEADY = 0.98  # of the largest count, on average
_LEAST_CHANGE = 0.2  # in a cumulative histogram, for a population to have visibly moved
_RIM = 3  # the furthest cells, which mark the far edge
_CONFINED, _PINNED = 0.8, 0.4  # how much they move, beside cells in the middle


def may_be_open(animal: Observations, total_cells: int | None) -> bool:
    """Tracks and a stated total rule it out, and so does a steady count with a free far edge."""
    if animal.tracks is not None or total_cells is not None:
        return False
    return _count_varies(animal) or (_stands_still(animal) and _edge_freedom(animal) < _CONFINED)


def seems_open(animal: Observations) -> bool:
    """For a field that may be open: whether the data show it, with no need of a fit."""
    counts = animal.snapshots()[2]
    if _count_varies(animal):  # by more than cells hiding behind one another may explain
        return _wanders(counts) or _stands_still(animal)
    return counts.size >= 4 and _edge_freedom(animal) < _PINNED


def _count_varies(animal: Observations) -> bool:
    counts = animal.snapshots()[2]
    return bool(counts.mean() < _STEADY * counts.max())


def _edge_freedom(animal: Observations) -> float:
    """How much the furthest cells' distances vary over time, as a share of the middle ones'.

    In a closed population it is 1 or more, as the furthest have the fewest neighbours to trade
    places with. The edge of a field of view holds them still.
    """
    counts = animal.snapshots()[2]
    if counts.min() < 3 * _RIM:
        return math.inf
    ends = np.cumsum(counts)[:, None]  # sightings are sorted by time, and then by distance
    levels = np.linspace(0.25, 0.75, 21)
    middle = animal.distances[ends - 1 - (levels * counts[:, None]).astype(int)].std(axis=0)
    rim = animal.distances[ends - 1 - np.arange(_RIM)].var(axis=0)
    usual = float(np.median(middle))
    return math.sqrt(rim.mean()) / usual if usual > 1e-6 else math.inf


def _wanders(counts: Integers) -> bool:
    """Hidden cells make the count jitter, while cells that come and go make it wander."""
    size = counts.size
    if size < 12:  # too few for von Neumann's test, so only a large change tells
        return bool(counts.max() >= max(10, 3 * counts.min()))
    persistence = 1 - np.mean(np.diff(counts) ** 2) / (2 * counts.var(ddof=1))
    return bool(persistence > 3 * np.sqrt((size - 2) / (size**2 - 1)))


def _stands_still(animal: Observations) -> bool:
    """A steady flow through the field, at any speed, leaves its histograms as they were."""
    from scipy.stats import ks_2samp

    distances, snapshot = animal.distances, animal.snapshots()[1]
    first = distances[snapshot == 0]
    for third in np.array_split(np.arange(1, snapshot.max() + 1), min(3, snapshot.max())):
        later = distances[(third[0] <= snapshot) & (snapshot <= third[-1])]
        noise = 1.63 * np.sqrt(1 / first.size + 1 / later.size)  # Kolmogorov's 1% point
        if ks_2samp(first, later, method="asymp").statistic > max(_LEAST_CHANGE, noise):
            return False
    return True
