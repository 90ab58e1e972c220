"""Which steps are clear of the edge of the field, and of the wound.

The step that takes a cell out of view is never seen, and a wall turns cells back, so steps near the
edge lean inwards. Choosing steps by where they start, and not by where they end, biases nothing.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.migration.movement.paths import AnimalPaths, Paths
from cytobayes.migration.wounds import Direction, Outline

MARGIN = 3  # usual steps, by their root mean square
LEAST_INSIDE = 0.2  # of the steps. A field that leaves fewer is too small to have an inside.
OPEN_WOUNDS = Outline, Direction  # cells cross an outline freely, and a direction has no end
_VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Clearance:
    """For each step, whether it starts far enough from each thing that would bend it."""

    of_edge: NDArray[np.bool_]
    of_wound: NDArray[np.bool_]  # at which a drift stops, or turns round
    edge_known: bool  # if not, all steps of some animal are taken to be clear of it

    @property
    def of_both(self) -> NDArray[np.bool_]:
        return self.of_edge & self.of_wound

    @classmethod
    def of(cls, paths: Paths) -> Self:
        margins = (
            MARGIN * paths.speed * np.sqrt(paths.interval * paths.minutes.clip(paths.interval))
        )
        inside = [
            _depths(own) >= margin
            for own, margin in zip(paths.animals, paths.split(margins), strict=True)
        ]
        small = [each.mean() < LEAST_INSIDE for each in inside]
        open_wounds = [isinstance(own.animal.wound, OPEN_WOUNDS) for own in paths.animals]
        of_wound = ~(paths.distances < margins) | paths.of_each_animal(open_wounds).astype(bool)
        of_edge = np.concatenate(inside) | paths.of_each_animal(small).astype(bool)
        return cls(of_edge, of_wound, not any(small) and not paths.by_distance)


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
