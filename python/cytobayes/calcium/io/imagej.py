"""The table of ImageJ's Multi Measure, and the ROI set beside it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, blaming, caution, check_archive
from cytobayes._io.tables import Column, Table
from cytobayes._runtime.extras import optional
from cytobayes.calcium.io.contents import Contents

_INTENSITIES = ("mean", "rawintden", "intden", "median")  # the best first
# Mean1 for the first ROI, Mean(soma) for one that has a name, or Mean when only one is measured.
_MEASUREMENT = re.compile(r"([a-z]+)[ _]?(?:(\d+)|\((.+)\))?", re.IGNORECASE)
_OF_ONE_ROI = re.compile(
    r"label|area|mean|stddev|mode|min|max|[xy]m?|b[xy]|perim|width|height|(raw)?intden|median|ch"
)


def is_results(columns: Sequence[Column]) -> bool:
    """Whether the columns are ImageJ's measurements, and not neurons."""
    regions = _intensities(_measurements(columns))
    if list(regions) == [""]:
        return len(columns) > 1 and all(_OF_ONE_ROI.fullmatch(c.name) for c in columns)
    return bool(regions)


def read_results(table: Table, columns: Sequence[Column], path: Path) -> Contents:
    """Read each ROI's intensity, and its place from the table's centroids or from the ROI set."""
    measured = _measurements(columns)
    regions = _intensities(measured)
    if (area := measured.get("area", {}).get("")) and np.ptp(table.numbers(area)) > 0:
        raise ReadError('has several ROIs in one column; tick "One row per slice" in Multi Measure')
    traces = np.array([table.numbers(column) for column in regions.values()])
    locations: NDArray[np.float64] | None
    if all(regions.keys() <= measured.get(axis, {}).keys() for axis in "xy"):
        locations = np.array([[table.numbers(measured[a][r])[0] for a in "xy"] for r in regions])
    else:
        locations = _roi_centres(list(regions), path)
    return Contents(traces, locations, names=[name or "1" for name in regions])


def _measurements(columns: Sequence[Column]) -> dict[str, dict[str, Column]]:
    """The column of each measurement and ROI."""
    measured: dict[str, dict[str, Column]] = {}
    for column in columns:
        if parts := _MEASUREMENT.fullmatch(column.header):
            regions, roi = measured.setdefault(parts[1].lower(), {}), parts[2] or parts[3] or ""
            if roi in regions and parts[1].lower() in _INTENSITIES:
                raise ReadError(f"two columns are headed {column}; rename one")
            regions[roi] = column
    return measured


def _intensities(measured: dict[str, dict[str, Column]]) -> dict[str, Column]:
    regions = next((measured[name] for name in _INTENSITIES if name in measured), {})
    # Beside Mean1 and Mean2, a bare Mean is an average that someone added.
    return {name: column for name, column in regions.items() if name} or regions


def _roi_centres(names: list[str], path: Path) -> NDArray[np.float64] | None:
    stem = path.stem.lower()
    archives = {file.name.lower(): file for file in path.parent.iterdir()}
    choices = (f"{stem}_roiset.zip", f"{stem}-roiset.zip", f"{stem}.zip", "roiset.zip")
    archive = next((archives[name] for name in choices if name in archives), None)
    if archive is None:
        return None
    with blaming(archive.name):
        check_archive(archive)
        rois = optional("roifile", "formats").roiread(archive)
        by_name = {roi.name: roi for roi in rois}
        # A number is a place among the ROIs measured, so it says nothing if some were not.
        if len(rois) == len(names):
            by_name = {str(place): roi for place, roi in enumerate(rois, 1)} | by_name
        if all((name or "1") in by_name for name in names):
            return np.array([_centre(by_name[name or "1"]) for name in names])
    caution(
        path,
        f"its {len(names)} traces do not match the {len(rois)} ROIs of {archive.name}, "
        "so no locations are read",
    )
    return None


def _centre(roi: Any) -> tuple[float, float]:
    return (roi.left + roi.right) / 2, (roi.top + roi.bottom) / 2
