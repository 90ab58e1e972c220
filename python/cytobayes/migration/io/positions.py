"""Take times, positions and tracks out of a table, in the units that it has them in."""

from pathlib import Path

import numpy as np
import pandas as pd

from cytobayes._io.errors import ReadError, blaming, caution, listing
from cytobayes._io.tables import Column, Table, read_table, units
from cytobayes._runtime.arguments import FilePath
from cytobayes.migration.io import formats, labels
from cytobayes.migration.io.formats import LENGTHS, Format
from cytobayes.migration.io.trackmate_xml import read_trackmate_xml

Source = FilePath | pd.DataFrame


def read_positions(source: Source) -> pd.DataFrame:
    """Read a tracker's export, a plain table or a DataFrame, without converting its units.

    The columns are `time`, `x` and `y`, then any of `z`, `track`, `animal` and `group`.
    `time` is the frame number where the file has no usable time, and a spot without a track has
    a missing `track`. If TrackMate's filters hide some spots, a `visible` column says which.

    `.attrs["units"]` maps each column of times or lengths to its unit, such as "min", "frame",
    "µm" or "pixel", or to None if the file does not say. `.attrs["format"]` names the tracker.
    """
    with blaming(name_of(source)):
        spots = read_spots(source)
        if "x" not in spots or "y" not in spots:
            raise ReadError("has no pair of x and y columns; migration.read takes distances alone")
    spots = spots.drop(columns=["frame", "distance", "stretch"], errors="ignore")
    spots.attrs["units"] = {name: u for name, u in spots.attrs["units"].items() if name in spots}
    return spots


def name_of(source: Source) -> str:
    """What messages call `source`."""
    return "the DataFrame" if isinstance(source, pd.DataFrame) else str(source)


def read_spots(source: Source) -> pd.DataFrame:
    """As `read_positions`, with `distance`, `frame` and `stretch` too where the table has them."""
    table = _open(source)
    form = formats.identify(table.columns)
    lengths = _length_columns(table, form)
    table = _placed_rows(table, lengths, name_of(source))

    spots, unit_of = _clock(table, form)
    for role, column in lengths.items():
        spots[role] = table.complete_numbers(column)
        unit_of[role] = column.unit or _unit_in_cells(table, form) or form.length_unit
    if "z" in spots and not spots["z"].any():  # trackers fill z with zeros in a flat movie
        del spots["z"], unit_of["z"]
    _add_labels(spots, table, form)
    spots.attrs = {"format": form.name, "units": unit_of}
    return spots


def _open(source: Source) -> Table:
    if isinstance(source, pd.DataFrame):
        # Indexes such as trackpy's frame are data too.
        named = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(named) if named else source
        return Table.from_frame(frame, source.attrs.get("units", {}))
    path = Path(source)
    if path.suffix.lower() == ".xml":
        return read_trackmate_xml(path)
    return read_table(path, formats.is_header, labels=formats.LABELS, sheet="Position")


def _filled_column(table: Table, form: Format, role: str) -> Column | None:
    column = form.column(role, table.columns)
    return None if column is None or table.is_empty(column) else column


def _length_columns(table: Table, form: Format) -> dict[str, Column]:
    lengths = {role: column for role in LENGTHS if (column := _filled_column(table, form, role))}
    if "x" in lengths or "distance" in lengths:
        return lengths
    if form is formats.CELLPROFILER:
        raise ReadError(
            "has no positions (TrackObjects_TrajectoryX and Y are steps); "
            "export Location_Center_X and Location_Center_Y from CellProfiler too"
        )
    if empty := form.column("x", table.columns) or form.column("distance", table.columns):
        raise ReadError(f"{empty} has no values")
    raise ReadError(
        f"has no positions in its columns ({listing(table.columns)}); it needs a header such as "
        "time_min, x_um, y_um or time_min, distance_um, or a tracker's table of spots"
    )


def _placed_rows(table: Table, lengths: dict[str, Column], source: str) -> Table:
    """The table without the rows that trackers write for a cell they have lost."""
    lost = np.logical_and.reduce([table.missing(c) for role, c in lengths.items() if role != "z"])
    if not lost.any():
        return table
    caution(
        source,
        f"{lost.sum()} row(s) without a position are left out, from {table.place(lost.argmax())}",
    )
    return table.select(~lost)


def _clock(table: Table, form: Format) -> tuple[pd.DataFrame, dict[str, str | None]]:
    """Each row's `time` with its unit, and its `frame` if the table counts those too."""
    time, frame = _filled_column(table, form, "time"), _filled_column(table, form, "frame")
    if frame and frame.unit in units.MINUTES:  # as in "Time point (min)"
        time, frame = time or frame, None
    if time is None:
        if frame is None:
            raise ReadError(
                f"has no times in its columns ({listing(table.columns)}); "
                "it needs one such as time_min, Time (s) or frame"
            )
        return pd.DataFrame({"time": table.complete_numbers(frame)}), {"time": units.FRAME}

    times = table.complete_numbers(time)
    if frame is None:
        return pd.DataFrame({"time": times}), {"time": time.unit}
    frames = table.complete_numbers(frame)
    stopped = times.min() == times.max() and frames.min() < frames.max()
    # TrackMate gives a movie without a frame interval one of a second.
    default = form is formats.TRACKMATE and time.unit in ("s", None) and (times == frames).all()
    if stopped or default:
        return pd.DataFrame({"time": frames}), {"time": units.FRAME}
    if form is formats.MTRACKJ:  # its PID counts a track's points, and is a last resort
        return pd.DataFrame({"time": times}), {"time": time.unit}
    return pd.DataFrame({"time": times, "frame": frames}), {"time": time.unit}


def _unit_in_cells(table: Table, form: Format) -> str | None:
    column = _filled_column(table, form, "unit")
    if column is None:
        return None
    typed = table.labels(column)
    meant = {text: units.known_unit(str(text)) or str(text) for text in typed.dropna().unique()}
    first = next(iter(meant.values()), None)
    other = typed.isin([text for text, unit in meant.items() if unit != first]).to_numpy()
    table.refuse(other, column, f"changes from {first!r}; give all positions in one unit")
    return first


def _add_labels(spots: pd.DataFrame, table: Table, form: Format) -> None:
    if track := _filled_column(table, form, "track"):
        spots["track"] = table.labels(track)
        if cluster := _filled_column(table, form, "cluster"):
            within = table.labels(cluster).astype("string")
            spots["track"] = within.str.cat(spots["track"].astype("string"), sep="_")
    if stretch := _filled_column(table, form, "stretch"):
        spots["stretch"] = table.labels(stretch)
    for role in labels.ROLES:
        if (names := labels.read_labels(table, role)) is not None:
            spots[role] = names
    if visible := _filled_column(table, form, "visible"):
        hidden = table.labels(visible).isin([0, "False", "FALSE", "false"])
        if hidden.any():
            spots["visible"] = ~hidden
