"""Neurodata Without Borders: a RoiResponseSeries and the regions that it refers to."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, check_size
from cytobayes._runtime.extras import optional
from cytobayes.calcium.io import suite2p
from cytobayes.calcium.io.clock import Clock
from cytobayes.calcium.io.contents import Contents, centre

# Pipelines store these beside the cells' fluorescence, as series of the same type.
_NOT_FLUORESCENCE = re.compile(
    "background|neuropil|deconvol|denois|baseline|event|spike|chan2|cytobayes", re.IGNORECASE
)


@contextmanager
def open_nwb(path: Path, mode: str = "r") -> Iterator[tuple[Any, Any]]:
    """The open file and its contents."""
    pynwb = optional("pynwb", "formats")
    with pynwb.NWBHDF5IO(path, mode) as io:
        with warnings.catch_warnings():
            # pynwb remarks on every part of the file; the parts used here are checked here.
            warnings.simplefilter("ignore")
            contents = io.read()
        yield io, contents


def read_nwb(path: Path, name: str | None) -> Contents:
    """Read the cells' fluorescence, or the series called `name`."""
    with open_nwb(path) as (_, file):
        series = choose_series(file, name)
        traces = _traces(series)
        if neuropil := _suite2p_neuropil(file, series):
            coefficient = suite2p.DEFAULT_NEUROPIL_COEFFICIENT  # the file does not record it
            traces = suite2p.subtract_neuropil(traces, _traces(neuropil), coefficient)
        rows, names, accepted = regions(series)
        locations = _locations(series.rois.table, rows)
        clock = series_clock(series)
        return Contents(traces, locations, clock.rate, names, accepted, clock)


def choose_series(file: Any, name: str | None) -> Any:
    """The series whose path ends in `name`; by default raw fluorescence, or else dF/F."""
    everything = _all_series(file)
    if not everything:
        raise ReadError("has no RoiResponseSeries; it needs traces extracted from the movie")
    if name is not None:
        found = [path for path in everything if f"/{path}".endswith(f"/{name}")]
    else:
        cells = [path for path in everything if not _NOT_FLUORESCENCE.search(path)]
        found = [path for path in cells if not re.search("(?i)df_?(over)?_?f", path)] or cells
    if len(found) != 1:
        raise ReadError(
            "pass as series the one to read of " + ", ".join(map(repr, found or everything))
        )
    return everything[found[0]]


def regions(series: Any) -> tuple[NDArray[np.intp], list[str], NDArray[np.bool_]]:
    """For each trace: its row in the table of regions, that row's id, and whether it is a cell."""
    table, rows = series.rois.table, np.asarray(series.rois.data[:], np.intp)
    accepted = np.ones(len(rows), bool)
    for column in table.colnames:
        if column.lower() in ("iscell", "is_cell", "accepted"):
            # suite2p adds a second column, of probabilities.
            accepted &= np.reshape(table[column].data[:], (len(table), -1))[rows, 0].astype(bool)
    return rows, [str(name) for name in np.asarray(table.id.data[:])[rows]], accepted


def series_clock(series: Any) -> Clock:
    """In seconds. The rate is the series' own, or its plane's where a writer left that at zero."""
    if series.timestamps is not None:
        times = np.asarray(series.timestamps[:], np.float64)
        if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
            raise ReadError(f"the timestamps of {series.name} do not increase from frame to frame")
        return Clock.from_times(times)
    rates = (series.rate, series.rois.table.imaging_plane.imaging_rate)
    rate = next((float(rate) for rate in rates if rate and rate > 0), None)
    return Clock(np.arange(series.data.size // len(series.rois)), rate)


def _all_series(file: Any) -> dict[str, Any]:
    kind = optional("pynwb.ophys", "formats").RoiResponseSeries
    found = {_path(item): item for item in file.objects.values() if isinstance(item, kind)}
    return dict(sorted(found.items()))


def _path(item: Any) -> str:
    return item.name if item.parent.parent is None else f"{_path(item.parent)}/{item.name}"


def _traces(series: Any) -> NDArray[Any]:
    check_size(series.data.nbytes)
    data = np.asarray(series.data[:])
    if series.conversion != 1 or series.offset:
        data = series.get_data_in_units()
    # Time comes first by the standard, but early versions of suite2p wrote regions first.
    return data if data.ndim == 2 and data.shape[1] != len(series.rois) else data.T


def _suite2p_neuropil(file: Any, series: Any) -> Any:
    if series.parent.name != "Fluorescence":
        return None
    return _all_series(file).get(_path(series).replace("Fluorescence", "Neuropil"))


def _locations(table: Any, rows: NDArray[np.intp]) -> list[NDArray[np.float64]] | None:
    for column in ("pixel_mask", "voxel_mask"):
        if column in table.colnames:
            masks = (np.array(np.asarray(table[column][int(row)]).tolist()) for row in rows)
            width = 3 if column == "pixel_mask" else 4
            listed = (mask.reshape(-1, width) for mask in masks)
            return [centre(mask[:, :-1], mask[:, -1]) for mask in listed]
    if "image_mask" in table.colnames:
        images = table["image_mask"].data
        check_size(images.nbytes // len(images))
        masks = (np.nan_to_num(images[int(row)]) for row in rows)
        return [centre(np.argwhere(mask), mask[mask != 0]) for mask in masks]
    return None
