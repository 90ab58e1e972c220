"""From a file to observations."""

from typing import Any

import numpy as np
import pandas as pd

from cytobayes._runtime.arguments import Floats
from cytobayes.migration.io import read_sightings
from cytobayes.migration.io.positions import name_of
from cytobayes.migration.observations import Observations
from cytobayes.migration.wounds import Point, as_wound

_LEAST_KEPT = 0.75  # of the sightings, when tracks are cut where they split


def read(
    source: Any,
    *,
    wound: Any = None,
    frame_interval: float | None = None,
    pixel_size: float | None = None,
    tracks: bool = True,
) -> Observations | list[Observations]:
    """Observations from a tracker's export, a plain table or a DataFrame.

    A file with several values in an `animal` column gives a list, which `fit` also takes.

    Args:
        wound: In µm: a point, two points on a line, or an outline's vertices. Needed unless the
            file has a distance column.
        frame_interval: Minutes between frames. Needed where time is only a frame number.
        pixel_size: µm for each pixel. Needed where lengths are in pixels.
        tracks: Whether to use the file's track ids.
    """
    table = read_sightings(source, frame_interval=frame_interval, pixel_size=pixel_size)
    name = name_of(source)
    if wound is None and "distance" not in table:
        raise ValueError(
            f"{name} has positions but no distances, so give wound, in µm: "
            "a point, two points on a line, or an outline's vertices"
        )
    if not tracks:
        table = table.drop(columns="track", errors="ignore")
    groups = (
        table.groupby("animal", sort=True, dropna=False) if "animal" in table else [("", table)]
    )
    animals = []
    for animal, rows in groups:
        try:
            animals.append(_observations(rows, wound))
        except ValueError as error:
            raise ValueError(f"{name}{f', animal {animal!s}' if animal else ''}: {error}") from None
    return animals if len(animals) > 1 else animals[0]


def _observations(table: pd.DataFrame, wound: Any) -> Observations:
    positions = table[[axis for axis in "xyz" if axis in table]].to_numpy(float)
    ids = _until_they_split(table) if "track" in table else None
    if wound is None:
        if ids is not None and _start_at_zero(table):
            raise ValueError(
                "every track starts at distance 0, so that column is the way travelled, and not "
                "the distance to the wound: give wound"
            )
        distances = table["distance"].to_numpy(float)
        return Observations(
            table["time"], distances, ids, wound=_implied_point(positions, distances)
        )
    if positions.size == 0:
        return Observations(table["time"], table["distance"], ids, wound=as_wound(wound))
    return Observations.from_positions(table["time"], positions, wound, ids)


def _start_at_zero(table: pd.DataFrame) -> bool:
    """Whether tracks start at distance 0 from places that no one wound is likely to touch."""
    first = table.sort_values("time").groupby("track").head(1)
    return "y" in first and len(first) > 1 and not first["distance"].any()


def _until_they_split(table: pd.DataFrame) -> "pd.Series[Any]":
    """Track ids, blanked from the first time that a track holds two spots: it is then two cells."""
    doubled = table["time"].where(table.duplicated(["track", "time"]))
    split = doubled.groupby(table["track"]).transform("min")
    whole = table["track"].mask(table["time"] >= split)
    if whole.count() < _LEAST_KEPT * table["track"].count():
        raise ValueError(
            f"{table['track'][split.notna()].nunique()} tracks hold two spots at once, so "
            "they split, or their ids are reused: add an animal column, or ignore the tracks"
        )
    return whole


def _implied_point(positions: Floats, distances: Floats) -> Point | None:
    """The point that the distances were measured from, if the positions show that there is one."""
    for axes in range(2, positions.shape[1] + 1):
        # |x - c|^2 = d^2 is linear in c and in one constant.
        origin = positions[:, :axes].mean(axis=0)
        where = positions[:, :axes] - origin
        terms = np.column_stack([2 * where, np.ones(len(where))])
        solved, _, rank, _ = np.linalg.lstsq(terms, (where**2).sum(axis=1) - distances**2)
        if rank > axes and len(where) > 2 * axes + 2:
            point = Point(origin + solved[:axes])
            error = point.distances(positions[:, :axes]) - distances
            if np.sqrt(np.mean(error**2)) < 0.02 * distances.std():
                return point
    return None
