"""Which steps are safe from the edge of the field.

The step that takes a cell out of view is never seen, and a wall turns cells back, so steps near the
edge lean inwards. Choosing steps by where they start, and not by where they end, biases nothing.
"""

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.migration.movement.paths import AnimalPaths, Paths

MARGIN = 3  # usual steps, by their root mean square
LEAST_INSIDE = 0.2  # of the steps. A field that leaves fewer is too small to have an inside.
_VALUES_AT_ONCE = 4_000_000


def clear_of_edges(paths: Paths) -> tuple[NDArray[np.bool_], bool]:
    """The steps that count, and whether those are safe from the edge in every animal."""
    margins = MARGIN * paths.speed * np.sqrt(paths.interval * paths.minutes.clip(paths.interval))
    counted, safe, first = [], True, 0
    for own in paths.animals:
        margin = margins[first : (first := first + own.starts.size)]
        inside = _depths(own) >= margin
        if inside.mean() < LEAST_INSIDE:
            inside, safe = np.ones_like(inside), False
        if paths.by_distance:  # which cannot pass 0, wherever the cells go
            inside &= abs(own.animal.distances[own.starts]) >= margin
        counted.append(inside)
    return np.concatenate(counted), safe


def _depths(own: AnimalPaths) -> Floats:
    """How far each step starts inside the convex hull of the other tracks.

    A track's own future must not decide whether its steps count.
    """
    places = own.arena.places[:, np.ptp(own.arena.places, axis=0) > 0]
    track, starts = own.animal.track_starts()[1], places[own.starts]
    corners, faces = _hull(places)
    depths, outermost = _depths_within(faces, starts), np.unique(track[corners])
    inner = np.flatnonzero(~np.isin(track, outermost))
    outer = np.flatnonzero(np.isin(track, outermost))
    rim = np.append(inner[_hull(places[inner])[0]], outer)
    for label in outermost:
        mine = track[own.starts] == label
        depths[mine] = _depths_within(_hull(places[rim[track[rim] != label]])[1], starts[mine])
    return depths


def _hull(places: Floats) -> tuple[Integers, Floats]:
    """The corners, and each face's outward normal and offset. A flat hull has no faces."""
    from scipy.spatial import ConvexHull, QhullError

    count, axes = places.shape
    if axes == 1 and count:
        return np.array([places.argmin(), places.argmax()]), np.array(
            [[-1, places.min()], [1, -places.max()]]
        )
    try:
        hull = ConvexHull(places)
    except (QhullError, ValueError):
        return np.arange(count), np.empty((0, axes + 1))
    return hull.vertices, hull.equations


def _depths_within(faces: Floats, places: Floats) -> Floats:
    if not faces.size or not places.size:
        return np.zeros(len(places))
    parts = np.array_split(places, -(-len(places) * len(faces) // _VALUES_AT_ONCE))
    # No BLAS, whose last bits depend on its threads.
    heights = (np.einsum("fa,pa->fp", faces[:, :-1], part) + faces[:, -1:] for part in parts)
    return -np.concatenate([each.max(axis=0) for each in heights])
