"""From a file to observations."""

from typing import Any

import pandas as pd

from cytobayes.migration.io import read_sightings
from cytobayes.migration.io.branches import unbranched
from cytobayes.migration.io.implied_wound import implied_wound
from cytobayes.migration.io.positions import name_of
from cytobayes.migration.observations import Observations
from cytobayes.migration.wounds import Direction, Point, as_wound


def read(
    source: Any,
    *,
    wound: Any = None,
    direction: Any = None,
    frame_interval: float | None = None,
    pixel_size: float | None = None,
    tracks: bool = True,
) -> Observations | list[Observations]:
    """Observations from a tracker's export, a plain table or a DataFrame.

    A file with several values in an `animal` column gives a list, which `fit` also takes.

    Args:
        wound: In µm: a point, two points on a line, or an outline's vertices. Leave it out if the
            file has a distance column, or if there is no wound and the cells are tracked.
        direction: In place of a wound, the known direction of a cue, such as (1, 0) for along x.
        frame_interval: Minutes between frames. Needed where time is only a frame number.
        pixel_size: µm for each pixel. Needed where lengths are in pixels.
        tracks: Whether to use the file's track ids.
    """
    if direction is not None:
        if wound is not None:
            raise ValueError("give either wound or direction, not both")
        wound = direction if isinstance(direction, Direction) else Direction(direction)
    table = read_sightings(source, frame_interval=frame_interval, pixel_size=pixel_size)
    name = name_of(source)
    if not tracks:
        table = table.drop(columns="track", errors="ignore")
    groups = (
        table.groupby("animal", sort=True, dropna=False) if "animal" in table else [("", table)]
    )
    animals = []
    for animal, rows in groups:
        label = f"{name}{f', animal {animal!s}' if animal else ''}"
        try:
            animals.append(_observations(rows, wound, label))
        except ValueError as error:
            raise ValueError(f"{label}: {error}") from None
    return animals if len(animals) > 1 else animals[0]


def _observations(table: pd.DataFrame, wound: Any, source: str) -> Observations:
    times, positions = table["time"], table[[a for a in "xyz" if a in table]].to_numpy(float)
    tracked = "track" in table and table["track"].notna().any()
    ids = unbranched(table, source) if tracked else None
    if wound is None and "distance" in table:
        if tracked and _start_at_zero(table):
            raise ValueError(
                "every track starts at distance 0, so that column is the way travelled, and not "
                "the distance to the wound: give wound or, if there is none, remove the column"
            )
        distances = table["distance"].to_numpy(float)
        found = implied_wound(positions, distances)
        if tracked and found is not None:
            return Observations(times, distances, ids, wound=found, positions=positions)
        return Observations(
            times, distances, ids, wound=found if isinstance(found, Point) else None
        )
    if wound is None and not tracked:
        raise ValueError(
            "positions without track ids can only be fitted by their distances, so give wound, "
            "in µm: a point, two points on a line, or an outline's vertices"
        )
    if isinstance(wound, Direction):
        if not tracked:
            raise ValueError("a direction needs track ids: without them, give wound")
        if (axes := positions.shape[1]) < wound.axes:
            raise ValueError(
                f"direction needs positions in {wound.axes} axes, but there are {axes}"
            )
    if positions.size == 0:
        return Observations(times, table["distance"], ids, wound=as_wound(wound))
    return Observations.from_positions(times, positions, wound, ids)


def _start_at_zero(table: pd.DataFrame) -> bool:
    """Whether tracks start at distance 0 from places that no one wound is likely to touch."""
    first = table.sort_values("time").groupby("track").head(1)
    return "y" in first and len(first) > 1 and not first["distance"].any()
