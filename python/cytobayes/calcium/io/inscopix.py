"""Inscopix traces, whose second row is each cell's status, and the props file beside them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, blaming, listing
from cytobayes._io.tables import Column, read_table
from cytobayes._io.tables.columns import squash

_STATUSES = ("accepted", "undecided", "rejected")


def with_time_named(column: Column) -> Column:
    """The column, as time in seconds if "Time(s)/Cell Status" stands under its empty header."""
    if "timescellstatus" in map(squash, (column.header, *column.notes)):
        return replace(column, header="Time(s)", name="time", unit="s")
    return column


def cell_details(
    cells: Sequence[Column], path: Path
) -> tuple[list[bool], NDArray[np.float64] | None]:
    """Which cells to keep, and where they are. Undecided cells count until one is accepted."""
    statuses = [
        next((note for note in map(str.lower, cell.notes) if note in _STATUSES), "")
        for cell in cells
    ]
    locations = None
    props = [f for f in path.parent.iterdir() if f.name.lower() == f"{path.stem.lower()}-props.csv"]
    if props:
        with blaming(props[0].name):
            listed, locations = _read_props(props[0], [cell.header for cell in cells])
        statuses = statuses if any(statuses) else listed
    unclear = [
        cell for cell, status in zip(cells, statuses, strict=True) if status not in _STATUSES
    ]
    if unclear and any(statuses):
        raise ReadError(f"the status of {listing(unclear)} is not one of {listing(_STATUSES)}")
    if "accepted" in statuses:
        return [status == "accepted" for status in statuses], locations
    return [status != "rejected" for status in statuses], locations


def _read_props(path: Path, names: list[str]) -> tuple[list[str], NDArray[np.float64] | None]:
    table = read_table(path, lambda row: any(c.name == "status" for c in row), labels="name")
    # Versions differ between Centroid(X) and CentroidX.
    column = {squash(column.header): column for column in table.columns}
    if not {"name", "status"} <= column.keys():
        raise ReadError(f"needs the columns Name and Status, and has {listing(table.columns)}")
    row_of = {str(name).lower(): row for row, name in enumerate(table.labels(column["name"]))}
    if absent := [name for name in names if name.lower() not in row_of]:
        raise ReadError(f"does not list {listing(absent)}; export it again with the traces")
    rows = [row_of[name.lower()] for name in names]
    statuses = [str(status).lower() for status in table.labels(column["status"]).iloc[rows]]
    if not {"centroidx", "centroidy"} <= column.keys():
        return statuses, None
    return statuses, np.column_stack([table.numbers(column[f"centroid{a}"])[rows] for a in "xy"])
