"""Each tracker's table, as a description of its columns.

Names are in the form of `Column.name`. Where there are several, the first found is taken.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cytobayes._io.tables import Column, units
from cytobayes._io.tables.columns import find
from cytobayes.migration.io import labels


def _axis(axis: str) -> str:
    place = "(pos|position|coord|coordinate|centroid|center|centre|location)"
    return f"{axis} {place}{axis} {axis}{place}"


@dataclass(frozen=True)
class Format:
    """The names under which a program writes each quantity. The defaults suit a plain table."""

    name: str
    signature: str = ""
    """Columns that together mark a table as this program's."""
    time: str = "time t elapsed(time)?"
    frame: str = "frame frame(number|no|nr|index|id) time(point|index|step) slice"
    x: str = _axis("x")
    y: str = _axis("y")
    z: str = _axis("z")
    distance: str = ""
    track: str = "track(id|no|nr|number)? trajectory(id)? particle(id)? cell(id|no|nr|number)?"
    cluster: str = ""
    """Within which tracks are numbered."""
    stretch: str = ""
    """Numbers the parts of a track between its splits and merges."""
    visible: str = ""
    unit: str = "units?"
    """A column that holds the unit of length."""
    length_unit: str | None = None

    def column(self, role: str, columns: Sequence[Column]) -> Column | None:
        """The column that holds `role`. `x_min`, a bound and not a position, is passed over."""
        foreign = units.TIME_UNITS if role in LENGTHS else units.LENGTH_UNITS
        return find((c for c in columns if c.unit not in foreign), getattr(self, role))


LENGTHS = ("distance", "x", "y", "z")

TRACKMATE = Format(
    "TrackMate",
    signature="positionx positiont frame",
    time="positiont",
    stretch="stretch",
    visible="visibility",
)
IMARIS = Format(
    "Imaris",
    signature="positionx category|collection",
    time="birth",
    frame="time timeindex",
    track="trackid parent",
)
MANUAL_TRACKING = Format(
    "Manual Tracking",
    signature="trackno? sliceno?",
    frame="sliceno?",
    track="trackno?",
    length_unit=units.PIXEL,
)
MTRACKJ = Format("MTrackJ", signature="tid pid", frame="pid", track="tid", cluster="cid")
MOSAIC = Format("Mosaic", signature="trajectory frame m0", length_unit=units.PIXEL)
CELLPROFILER = Format(
    "CellProfiler",
    signature="imagenumber .*objectnumber",
    frame="imagenumber",
    x=".*locationcenterx .*areashapecenterx",
    y=".*locationcentery .*areashapecentery",
    z=".*locationcenterz .*areashapecenterz",
    track=r".*trackobjectslabel\d*",
    length_unit=units.PIXEL,
)
PLAIN = Format(
    "plain table",
    distance="dist(ance)?(to|from)(the)?wound wounddist(ance)? dist(ance)?",
    visible="visible",
)
FORMATS = (TRACKMATE, IMARIS, MANUAL_TRACKING, MTRACKJ, MOSAIC, CELLPROFILER, PLAIN)

LABELS = " ".join([*(form.track for form in FORMATS), labels.NAMES])


def identify(columns: Sequence[Column]) -> Format:
    """The first format whose signature the columns bear."""
    return next(form for form in FORMATS if all(_has(columns, n) for n in form.signature.split()))


def is_header(columns: Sequence[Column]) -> bool:
    """Whether a row names a position."""
    form = identify(columns)
    return any(_has(columns, name) for name in f"{form.x} {form.distance}".split())


def _has(columns: Sequence[Column], name: str) -> bool:
    return any(re.fullmatch(name, column.name) for column in columns)
