"""Read a long, regular text table straight from its file."""

import csv
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cytobayes._io.tables.layout import TOP_LINES, HeaderTest, find_layout
from cytobayes._io.tables.lines import filled_lines, is_blank
from cytobayes._io.tables.rows import checked_table, decode, label_columns, read_rows
from cytobayes._io.tables.table import Table


def read_directly(path: Path, content: bytes, is_header: HeaderTest, labels: str) -> Table | None:
    """What `parse_text` would give for a long file, several times sooner, or None if in doubt.

    pandas reads fastest from the path. That is sound as long as its rows can be matched to lines.
    """
    ends = _places(content, "\n")
    if len(ends) <= 2 * TOP_LINES:
        return None
    top, numbers = filled_lines(decode(content[: ends[2 * TOP_LINES]]))
    if len(top) < TOP_LINES:
        return None
    layout = find_layout(top, is_header)
    first, ended = int(numbers[layout.first_row]), content.endswith(b"\n")
    # Line n is content[bounds[n - 1] : bounds[n]].
    bounds = np.concatenate([[-1], ends[:-1] if ended else ends, [len(content) - 1]])
    bounds += 1
    above = io.StringIO(decode(content[: bounds[first - 1]]), newline="")
    skipped = len(list(csv.reader(above, delimiter=layout.separator)))
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            rows = read_rows(path, layout, skiprows=skipped, skip_blank_lines=False)
    except pd.errors.ParserError:
        return None

    lines: pd.Index[int] = pd.RangeIndex(first, len(bounds))
    if len(rows) < len(lines):
        lines = lines[_outside_quotes(content, bounds[first - 1 : -1])]
    if (
        len(rows) != len(lines)
        or (not ended and rows.iloc[-1].isna().any())
        or any("mixed" in pd.api.types.infer_dtype(rows[index]) for index in rows)
        or any(_has_fractions(rows[index]) for index in label_columns(layout, labels))
    ):
        return None
    rows.index = lines

    # A row of NaN is a dropped frame and stays, so only its text tells that a row is blank.
    blank = rows.iloc[:, min(1, len(layout.columns) - 1)].isna().to_numpy(copy=True)
    blank[blank] = [is_blank(decode(content[bounds[n - 1] : bounds[n]])) for n in lines[blank]]
    return checked_table(rows.loc[~blank] if blank.any() else rows, layout, "line")


def _outside_quotes(content: bytes, starts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of the lines at `starts` begin a row, and do not carry on a quoted cell."""
    quotes_before = np.searchsorted(_places(content, '"'), starts)
    return np.asarray((quotes_before - quotes_before[0]) & 1 == 0)


def _places(content: bytes, character: str) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(content, np.uint8) == ord(character))


def _has_fractions(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "f" and bool((np.floor(column.to_numpy()) < column).any())
