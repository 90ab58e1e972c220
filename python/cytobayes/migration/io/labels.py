"""Find the columns that say which animal and which group a row belongs to."""

import re
from typing import Any

import pandas as pd

from cytobayes._io.errors import ReadError
from cytobayes._io.tables import Column, Table
from cytobayes._io.tables.columns import find

_ID = "(id|no|nr|number|name)?"
# The words for each role, and those that stand in for them where a table has none of the first.
_HEADERS = {
    "animal": (
        f"animal{_ID} (embryo|larva|fish|mouse){_ID}",
        f"(donor|patient|subject|well|dish|replicate){_ID}",
    ),
    "group": ("group(id|name)?", "(condition|treatment|genotype)(id|name|group)?"),
}
ROLES = tuple(_HEADERS)
NAMES = " ".join(names for both in _HEADERS.values() for names in both)


def read_labels(table: Table, role: str) -> "pd.Series[Any] | None":
    """Each row's animal or group, if the table says."""
    column = _column(table, role)
    if column is None:
        return None
    labels = table.labels(column)
    table.refuse(
        labels.isna().to_numpy(),
        column,
        f"has no value; fill in every row with its {role}'s name, which may not be None or NA",
    )
    return labels


def _column(table: Table, role: str) -> Column | None:
    usual, others = _HEADERS[role]
    named = [c for c in table.columns if re.fullmatch("|".join([*usual.split(), others]), c.name)]
    filled = [column for column in named if not table.is_empty(column)]
    if column := find(filled, usual):
        return column
    parts = {column: pd.factorize(table.labels(column))[0] for column in filled}
    varied = [column for column in filled if parts[column].any()]
    for other in varied[1:]:
        if (parts[other] != parts[varied[0]]).any():
            raise ReadError(
                f"{varied[0]} and {other} could each be the {role}; "
                f"name the right one {role!r}, or add a column of that name"
            )
    return next(iter(varied or filled), None)
