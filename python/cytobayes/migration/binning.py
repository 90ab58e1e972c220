"""What is counted in histograms, and in which bins and rows."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers, number, real_array, whole_number
from cytobayes.kernels.migration import LARGEST, bin_edges
from cytobayes.migration.observations import Observations

DEFAULT_BINS, MOST_BINS = 16, 200
POOLED_SNAPSHOTS, POOLED_AGES = 24, 10  # rows of a pooled summary, without tracks and with
_ROUND_WIDTHS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def measured(animal: Observations) -> Floats:
    """What is binned, for each sighting of `animal` that is not a cell's first."""
    if animal.tracks is None:
        return np.asarray(animal.distances[animal.times > animal.times[0]])
    first, track = animal.track_starts()
    values = animal.distances if animal.has_wound else np.asarray(animal.positions)[:, 0]
    return np.delete(values - values[first][track], first)


def edges_for(animals: Sequence[Observations], bins: Any) -> Floats:
    if bins is not None and not isinstance(bins, numbers.Real):
        edges = bin_edges("bins", bins).copy()
        real_array("bins", edges[np.isfinite(edges)], least=-LARGEST, most=LARGEST)
        number("the number of bins", edges.size - 1, least=2, most=MOST_BINS)
        return edges
    low, high = np.quantile(np.concatenate([measured(a) for a in animals]), [0.005, 0.995])
    margin = max(0, 1e-3 * max(1, abs(low)) - (high - low)) / 2
    low, high = low - margin, high + margin
    if bins is not None:
        return np.linspace(low, high, whole_number("bins", bins, least=2, most=MOST_BINS) + 1)
    widest = (high - low) / DEFAULT_BINS
    power = 10.0 ** math.floor(math.log10(widest))
    width = power * max((w for w in _ROUND_WIDTHS if w * power <= widest), default=1)
    # Cells at rest pile up on a displacement of 0. On an edge, they would all seem to move one way.
    shift = 0.0 if animals[0].tracks is None else 0.5
    first, last = math.floor(low / width - shift), math.ceil(high / width - shift)
    return width * (np.arange(first, last + 1) + shift)


def age_pools(ages: Floats, most: int) -> Integers:
    """At most `most` groups of neighbouring ages, of about equal size."""
    _, which, counts = np.unique(ages, return_inverse=True, return_counts=True)
    if counts.size <= most:
        return which
    return np.asarray(((np.cumsum(counts) - counts) * most // ages.size)[which])
