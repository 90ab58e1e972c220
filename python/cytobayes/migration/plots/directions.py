"""The rose plot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.plotting import COLOURS, GREY, axes
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.plots.cells import Cells, paths_of, ways

PETALS = {"steps": 16, "tracks": 12}


def rose(cells: Cells, of: str = "steps", ax: Axes | None = None) -> Axes:
    """Which way the "steps" or the whole "tracks" go, on plain or polar axes.

    The wound or the given direction is at the top; with neither, directions are those of the field.
    A petal's area is its share of the tracks, or of the way that the steps cover, and the dashed
    circle is an even share. A track's direction is from its start to its end.
    """
    if not isinstance(of, str) or of not in PETALS:
        raise ValueError(f"of is {of!r}, but must be one of {[*PETALS]}")
    paths = paths_of(cells)
    arrows = _arrows(paths, of)
    # One axis has only two directions, at the top and bottom or else to the right and left.
    petals = PETALS[of] if paths.axes > 1 else 2
    width, first = 2 * np.pi / petals, np.pi / 2 * paths.has_wound
    petal = np.round((np.angle(arrows) - first) / width).astype(int) % petals
    totals = np.bincount(petal, abs(arrows) if of == "steps" else arrows != 0, petals)
    radii = np.sqrt(totals * petals / (totals.sum() or 1))

    polar = ax is not None and ax.name == "polar"
    ax = ax if ax is not None and polar else axes(ax, (4, 4))

    def at(angle: Floats | float, radius: Floats | float) -> Floats:
        place = (angle, radius) if polar else (radius * np.cos(angle), radius * np.sin(angle))
        return np.column_stack(np.broadcast_arrays(*place))

    arc, reach = first + width * np.linspace(-0.5, 0.5, 96 // petals), 1.08 * max(radii.max(), 1)
    shapes = [
        np.vstack([at(arc[0] + index * width, 0), at(arc + index * width, radius)])
        for index, radius in enumerate(radii)
    ]
    ax.add_collection(PolyCollection(shapes, facecolors=COLOURS[0], edgecolors="white", alpha=0.8))
    ax.plot(*at(np.linspace(0, 2 * np.pi, 97), 1).T, "--", color=COLOURS[1], linewidth=1.3)
    labels = dict(zip((1, 3), ways(paths.animals[0].animal), strict=True))
    if not paths.has_wound:
        labels = {0: "+x", 2: "-x"} | ({1: "+y", 3: "-y"} if paths.axes > 1 else {})
    for quarter, text in labels.items():
        (place,) = at(quarter * np.pi / 2, 1.04 * reach)
        ax.text(place[0], place[1], text, color=GREY, ha="center", va="center")
    limits = -1.25 * reach, 1.25 * reach
    ax.set(**{"ylim": (0, limits[1])} if polar else {"xlim": limits, "ylim": limits, "aspect": 1})
    ax.set_axis_off()
    ax.set_title(f"directions of {of}", fontsize="medium")
    return ax


def _arrows(paths: Paths, of: str) -> Floats:
    """Each move as x + iy, turned so that any wound is along y. It is 0 inside an outline."""
    moves, bearings = (
        np.pad(each, ((0, 0), (0, 3 - paths.axes))) for each in (paths.moves, paths.bearings)
    )
    if of == "tracks":
        moves, bearings = paths.by_track(moves), bearings[paths.firsts]
    if not paths.has_wound:
        return np.asarray(moves[:, 0] + 1j * moves[:, 1])
    # One sideways axis, since in space the plain angle to the wound is not even for random steps.
    sideways = np.cross(bearings, [0, 0, 1])
    sideways[abs(bearings[:, 2]) > 0.999] = 1, 0, 0
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True).clip(1e-30)
    return np.asarray((moves * (sideways + 1j * bearings)).sum(axis=1))
