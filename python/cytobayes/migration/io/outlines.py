"""Read a wound's points from a table."""

import re
from pathlib import Path

import numpy as np

from cytobayes._io.errors import ReadError, blaming
from cytobayes._io.tables import read_table, units
from cytobayes._runtime.arguments import FilePath, Floats
from cytobayes.migration.io import formats
from cytobayes.migration.wounds import Wound, as_wound, points_from_text


def read_wound(path: FilePath) -> Floats:
    """The points of one wound, in µm, from columns such as x_um and y_um."""
    with blaming(path):
        table = read_table(Path(path), formats.is_header)
        found = [formats.PLAIN.column(axis, table.columns) for axis in "xyz"]
        columns = [column for column in found if column is not None]
        if None in found[:2] or any(column.unit not in units.MICRONS for column in columns):
            raise ReadError("needs columns x and y with their unit, such as x_um and y_um")
        scaled = [table.complete_numbers(c) * units.MICRONS[str(c.unit)] for c in columns]
        points = np.column_stack(scaled)
        for other in (column for column in table.columns if column not in columns):
            if 1 < (kinds := table.labels(other).nunique()) <= len(points) / 2:
                raise ReadError(f"{other} has {kinds} values, as if for several wounds; keep one")
    return points


def wound_from_text(text: str, folder: Path = Path()) -> Wound:
    """A wound as it is typed: its points, or the name of a file of them in `folder`."""
    if re.search(r"[a-df-zA-DF-Z]", text):  # a number's only letter is e
        return as_wound(read_wound(folder / text.replace("\\", "/")))
    return as_wound(points_from_text(text))
