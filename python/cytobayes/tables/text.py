"""Parse delimited text with pandas."""

import io
import re
from collections.abc import Collection
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cytobayes._reading import ReadError, listing
from cytobayes.tables import cells
from cytobayes.tables.layout import HeaderTest, Layout, find_layout, split
from cytobayes.tables.table import Table

_BLANK = ' \t,;"`\x1a'
_OPEN_QUOTE = re.compile(r'(^|[,;\t ])"([^"]|"")*$')
_TOO_WIDE = "quote any cell that holds the separator, and name every column"


def filled_lines(text: str) -> tuple[list[str], NDArray[np.intp]]:
    """The lines that hold more than separators, and their line numbers."""
    lines = text.split("\n")
    if '"' in text:
        _join_wrapped_cells(lines)
    filled = [bool(line.strip(_BLANK)) for line in lines]
    return list(compress(lines, filled)), np.flatnonzero(filled) + 1


def parse_text(text: str, is_header: HeaderTest, labels: str, row_word: str = "line") -> Table:
    """The table in `text`. Columns whose name matches one of `labels` are kept as typed."""
    if "\0" in text:
        raise ReadError("is not UTF-8 text, or is damaged; save it as CSV (UTF-8)")
    lines, numbers = filled_lines(text)
    if not lines:
        raise ReadError("holds no rows of data")
    layout = find_layout(lines, is_header)
    lines, numbers = lines[layout.first_row :], numbers[layout.first_row :]
    if not lines:
        raise ReadError(f"holds no rows of numbers under its header ({listing(layout.columns)})")
    if not text.endswith("\n") and _is_cut_short(lines, layout.separator):
        raise ReadError(f"line {numbers[-1]} stops short, as if the file were cut off")

    pattern = re.compile("|".join(labels.split()))
    as_typed = [c.index for c in layout.columns if c.name and pattern.fullmatch(c.name)]
    rows = _read_rows(lines, numbers, layout, as_typed)
    table = Table(layout.columns, rows.set_axis(numbers[: len(rows)]), row_word, layout.decimal)
    if layout.header_width:
        beyond = rows.iloc[:, layout.header_width :].notna().to_numpy().any(axis=1)
        if beyond.any():
            raise ReadError(
                f"{table.place(beyond.argmax())} has more fields than the header's "
                f"{layout.header_width}; {_TOO_WIDE}"
            )
    return table


def _join_wrapped_cells(lines: list[str]) -> None:
    """Put a row whose quoted cell holds line breaks on its first line, and blank the others."""
    start = None
    for index in [i for i, line in enumerate(lines) if line.count('"') % 2]:
        if start is not None:
            lines[start : index + 1] = [" ".join(lines[start : index + 1]), *[""] * (index - start)]
            start = None
        elif _OPEN_QUOTE.search(lines[index]):
            start = index


def _is_cut_short(lines: list[str], separator: str) -> bool:
    *before, last = [len(split(line, separator)) for line in lines[-20:]]
    return last < min(before, default=0)


def _read_rows(
    lines: list[str], numbers: NDArray[np.intp], layout: Layout, as_typed: Collection[int]
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            io.BytesIO("\n".join(lines).encode()),
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal or ".",
            names=range(len(layout.columns)),
            dtype=dict.fromkeys(as_typed, object),
            na_values=cells.MISSING,
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        # pandas counts only the lines that it was given.
        if wide := re.search(r"line (\d+), saw (\d+)", str(error)):
            raise ReadError(
                f"line {numbers[int(wide[1]) - 1]} has {wide[2]} fields, and the table "
                f"{len(layout.columns)}; {_TOO_WIDE}"
            ) from error
        if unclosed := re.search(r"starting at row (\d+)", str(error)):
            raise ReadError(
                f"line {numbers[int(unclosed[1])]} opens a quote that is never closed"
            ) from error
        raise
