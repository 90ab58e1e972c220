"""The figure of the tracks themselves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.plotting import COLOURS, axes
from cytobayes.migration.movement.paths import AnimalPaths
from cytobayes.migration.plots.cells import Cells, paths_of, ways
from cytobayes.migration.wounds import Direction, Line, Outline, Point, Wound

MOST_TRACKS, MOST_SIGHTINGS = 600, 40_000  # more would only hide one another
_ARROW = np.array([-1 + 0.1j, 0.3 + 0.1j, 0.3 + 0.45j, 1])  # its upper half, as x + iy


def tracks(cells: Cells, ax: Axes | None = None) -> Axes:
    """The tracks with their wound or direction. A dot marks where each one ends.

    `cells` is a fit, one animal's observations, or a list of them, which get a colour each. Three
    axes are drawn as two, and one axis, or distances alone, against time. Of very many tracks,
    some are drawn, and the title says how many.
    """
    paths, ax = paths_of(cells), axes(ax, (5.5, 5))
    first, several = paths.animals[0].animal, len(paths.animals) > 1
    shown, drawn = _axes_shown(first.wound, paths.axes), 0
    share = min(1, MOST_TRACKS / paths.lengths.size, MOST_SIGHTINGS / paths.lengths.sum())
    for index, own in enumerate(paths.animals):
        animal, chosen = own.animal, _some_tracks(own, share)
        places = animal.distances[:, None] if paths.by_distance else np.asarray(animal.positions)
        points = places[:, shown] if paths.axes > 1 else np.column_stack([animal.times, places])
        colour = COLOURS[index % len(COLOURS)]
        if several or not paths.has_wound:
            _draw(ax, points, chosen, colour, f"animal {index + 1}" if several else None)
        else:
            nearer = [animal.distances[each[-1]] < animal.distances[each[0]] for each in chosen]
            for side, colour, label in zip((True, False), COLOURS, ways(first), strict=False):
                alike = [each for each, near in zip(chosen, nearer, strict=True) if near == side]
                _draw(ax, points, alike, colour, label)
        drawn += len(chosen)
        if paths.axes > 1:
            _mark_wound(ax, animal.wound, places, shown, colour if several else None)
    ax.autoscale_view()
    if paths.axes > 1:
        ax.set(xlabel=f"{'xyz'[shown[0]]} (µm)", ylabel=f"{'xyz'[shown[1]]} (µm)")
        ax.set_aspect("equal", adjustable="datalim")
    else:
        ax.set_xlabel("time (min)")
        ax.set_ylabel("distance from the wound (µm)" if paths.by_distance else "x (µm)")
    total = paths.lengths.size
    count = f"{drawn:,} of {total:,}" if drawn < total else f"{total:,}"
    ax.set_title(f"{count} track{'s' * (total > 1)}", fontsize="medium")
    entries = {label: mark for mark, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if entries and len(paths.animals) <= len(COLOURS):
        ax.legend(entries.values(), entries, loc="best", fontsize="small", edgecolor="none")
    return ax


def _axes_shown(wound: Wound | None, count: int) -> list[int]:
    """Of three, the two that best show a plane edge on, or a direction; by default x and y."""
    if count < 3 or not isinstance(wound, Line | Direction):
        return [0, 1]
    across = wound.normal if isinstance(wound, Line) else wound.vector
    return sorted(np.argsort(-abs(across), kind="stable")[:2].tolist())


def _some_tracks(own: AnimalPaths, share: float) -> list[Integers]:
    """The sightings of each of some tracks, taken evenly in order of appearance."""
    count = max(1, round(share * own.lengths.size))
    chosen = []
    for track in np.arange(count) * own.lengths.size // count:
        first, length = own.firsts[track], own.lengths[track]
        starts = own.starts[first : first + length : 1 + length // MOST_SIGHTINGS]
        chosen.append(np.append(starts, own.ends[first + length - 1]))
    return chosen


def _draw(ax: Axes, points: Floats, chosen: list[Integers], colour: str, label: str | None) -> None:
    if chosen:
        lines = [points[sightings] for sightings in chosen]
        ax.add_collection(LineCollection(lines, colors=colour, linewidths=0.7, alpha=0.75))
        ends = np.array([line[-1] for line in lines])
        ax.plot(*ends.T, "o", color=colour, markersize=2.5, label=label)


def _mark_wound(
    ax: Axes, wound: Wound | None, places: Floats, shown: list[int], colour: str | None
) -> None:
    """In an animal's own `colour`, or else in black and named in the legend."""
    style: dict[str, Any] = {"color": colour or "black", "label": None if colour else "wound"}
    style |= {"zorder": 3, "linewidth": 1.8}
    match wound:
        case Point():
            ax.plot(*wound.centre[shown], "X", markersize=11, markeredgecolor="white", **style)
        case Outline():
            ax.plot(*np.vstack([wound.vertices, wound.vertices[0]]).T, **style)
        case Line():  # a plane is cut at the cells' mean depth
            middle, normal = places.mean(axis=0), wound.normal[shown]
            if square := normal @ normal:
                nearest = (
                    middle[shown] + normal * ((wound.points[0] - middle) @ wound.normal) / square
                )
                ax.axline(tuple(nearest), tuple(nearest + normal[::-1] * [1, -1]), **style)
        case Direction():  # which has no place, so it is drawn in the legend
            arrow = np.append(_ARROW, _ARROW[::-1].conj()) * complex(*wound.vector[shown])
            style |= {"label": "given direction", "linestyle": "", "markersize": 18}
            ax.plot([], [], marker=np.column_stack([arrow.real, arrow.imag]), **style)
