"""Convert a file's times and lengths to minutes and µm, and ask for what it does not state."""

import numpy as np
import pandas as pd

from cytobayes._io.errors import ReadError, blaming, caution, listing
from cytobayes._io.tables import units
from cytobayes._runtime.arguments import number
from cytobayes.migration.io import formats
from cytobayes.migration.io.positions import Source, name_of, read_spots


def read_sightings(
    source: Source, *, frame_interval: float | None = None, pixel_size: float | None = None
) -> pd.DataFrame:
    """Read a tracker's export, a plain table or a DataFrame, in minutes and µm.

    The columns are `time`, and whichever of `distance`, `x`, `y`, `z`, `track`, `animal` and
    `group` the file has: at least `distance` or `x`. Spots that TrackMate's filters hide are left
    out. If a TrackMate session's tracks split or merge, `stretch` numbers the parts between.

    Args:
        source: A path or a DataFrame.
        frame_interval: Minutes between frames. Needed where time is a frame number or has no
            unit. Where the file has both times and frame numbers, it replaces the times.
        pixel_size: µm per pixel. Needed where lengths are in pixels or have no unit.
    """
    if frame_interval is not None:
        frame_interval = number("frame_interval", frame_interval, above=0)
    if pixel_size is not None:
        pixel_size = number("pixel_size", pixel_size, above=0)
    name = name_of(source)
    with blaming(name):
        spots = read_spots(source)
        unit_of = spots.attrs["units"]
        if wanted := _requests(spots, frame_interval, pixel_size):
            raise ReadError(". Also, ".join(wanted))
        if "visible" in spots:
            spots = spots.loc[spots.pop("visible")].reset_index(drop=True)
            if spots.empty:
                raise ReadError("its filters hide every spot; relax them and save it again")
        if unit_of.get("z") == units.PIXEL:
            caution(name, "z counts slices, whose spacing pixel_size does not give; it is left out")
            del spots["z"], unit_of["z"]
        if spots.attrs["format"] == formats.MTRACKJ.name and unit_of["time"] == units.FRAME:
            caution(name, "has no times, so each track is taken to start at once and skip no frame")
        _to_minutes(spots, unit_of.pop("time"), frame_interval)
        _to_microns(spots, unit_of, pixel_size)
        if not np.isfinite(spots[["time", *unit_of]].to_numpy()).all():
            raise ReadError("holds numbers too large to convert to minutes and µm")
    spots.attrs["units"] = {"time": "min"} | dict.fromkeys(unit_of, "µm")
    return spots.drop(columns="frame", errors="ignore")


def _requests(
    spots: pd.DataFrame, frame_interval: float | None, pixel_size: float | None
) -> list[str]:
    """All that the user has still to supply, so that one message asks for it."""
    lengths = dict(spots.attrs["units"])
    time = lengths.pop("time")
    requests = []
    if frame_interval is None and time not in units.MINUTES:
        requests.append(_ask_for_interval(time, "frame" in spots))
    unscaled = {name: unit for name, unit in lengths.items() if unit not in units.MICRONS}
    if pixel_size is None and unscaled:
        requests.append(_ask_for_size(listing(unscaled), next(iter(unscaled.values()))))
    return requests


def _ask_for_interval(unit: str | None, has_frames: bool) -> str:
    between_frames = "pass frame_interval, the minutes between frames"
    if unit == units.FRAME:
        return f"time is a frame number: {between_frames}"
    otherwise = between_frames if has_frames else "pass frame_interval=1 if it is in minutes"
    return f"time {_unstated(unit)}: put one in the header, as in time_min, or {otherwise}"


def _ask_for_size(names: str, unit: str | None) -> str:
    if unit == units.PIXEL:
        return f"lengths ({names}) are in pixels: pass pixel_size, in µm"
    if unit == units.INCH:
        return (
            f"lengths ({names}) are in inches, as in an uncalibrated image: pass as pixel_size "
            "the µm in one of those, which is µm per pixel times the image's pixels per inch"
        )
    return (
        f"length ({names}) {_unstated(unit)}: put one in the header, as in x_um, "
        "or pass pixel_size in µm (pixel_size=1 if lengths are in µm already)"
    )


def _unstated(unit: str | None) -> str:
    return "has no unit" if unit is None else f"has no known unit ({unit!r})"


def _to_minutes(spots: pd.DataFrame, unit: str | None, frame_interval: float | None) -> None:
    if frame_interval is None:
        spots["time"] *= units.MINUTES[str(unit)]
    elif "frame" in spots:
        spots["time"] = spots["frame"] * frame_interval
    elif unit in units.MINUTES:
        raise ReadError(f"has times in {unit} and no frame numbers; leave out frame_interval")
    else:
        spots["time"] *= frame_interval


def _to_microns(spots: pd.DataFrame, unit_of: dict[str, str], pixel_size: float | None) -> None:
    scales = {name: units.MICRONS.get(unit) for name, unit in unit_of.items()}
    if (
        pixel_size is not None
        and None not in scales.values()
        and {*scales.values()} != {pixel_size}
    ):
        stated = listing(sorted({*unit_of.values()}))
        raise ReadError(f"has lengths in {stated} already; leave out pixel_size")
    for name, scale in scales.items():
        spots[name] *= scale or pixel_size or 1
