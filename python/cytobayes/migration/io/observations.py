"""From one animal's sightings to observations."""

from typing import Any

import pandas as pd

from cytobayes.migration.io.branches import unbranched
from cytobayes.migration.io.implied_wound import implied_wound
from cytobayes.migration.observations import Observations
from cytobayes.migration.wounds import Direction, Point, as_wound


def observations_of(table: pd.DataFrame, wound: Any, direction: Any, source: str) -> Observations:
    """`table` is as from `read_sightings`, and `source` is what warnings call it."""
    if direction is not None:
        if wound is not None:
            raise ValueError("give either wound or direction, not both")
        wound = direction if isinstance(direction, Direction) else Direction(direction)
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
