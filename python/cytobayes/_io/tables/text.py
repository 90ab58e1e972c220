"""Read a text table, line by line if it is short or irregular."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, check_size, explain, listing
from cytobayes._io.tables.direct import read_directly
from cytobayes._io.tables.layout import HeaderTest, Layout, find_layout, split
from cytobayes._io.tables.lines import filled_lines
from cytobayes._io.tables.rows import TOO_WIDE, checked_table, decode, label_columns, read_rows
from cytobayes._io.tables.table import Table


def read_text(path: Path, is_header: HeaderTest, labels: str) -> Table:
    """The table in a text file."""
    check_size(path.stat().st_size, copies=7)
    content = path.read_bytes()
    if b"\0" in content:
        raise ReadError("is not UTF-8 text, or is damaged; save it as CSV (UTF-8)")
    return read_directly(path, content, is_header, labels) or parse_text(
        decode(content), is_header, labels
    )


def parse_text(text: str, is_header: HeaderTest, labels: str, row_word: str = "line") -> Table:
    """The table in `text`. Columns whose name matches one of `labels` are kept as typed."""
    lines, numbers = filled_lines(text)
    if not lines:
        raise ReadError("holds no rows of data")
    layout = find_layout(lines, is_header)
    lines, numbers = lines[layout.first_row :], numbers[layout.first_row :]
    if not lines:
        raise ReadError(f"holds no rows of numbers under its header ({listing(layout.columns)})")
    if not text.endswith(("\n", "\r")) and _is_cut_short(lines, layout.separator):
        raise ReadError(f"line {numbers[-1]} stops short, as if the file were cut off")
    try:
        rows = read_rows(
            io.BytesIO("\n".join(lines).encode()),
            layout,
            dtype=dict.fromkeys(label_columns(layout, labels), object),
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise _in_line_numbers(error, numbers, layout) from error
    return checked_table(rows.set_axis(numbers[: len(rows)]), layout, row_word)


def _is_cut_short(lines: list[str], separator: str) -> bool:
    *before, last = [len(split(line, separator)) for line in lines[-20:]]
    return last < min(before, default=0)


def _in_line_numbers(error: Exception, numbers: NDArray[np.intp], layout: Layout) -> ReadError:
    """pandas's complaint, which counts only the lines that it was given."""
    if wide := re.search(r"line (\d+), saw (\d+)", str(error)):
        return ReadError(
            f"line {numbers[int(wide[1]) - 1]} has {wide[2]} fields, and the table "
            f"{len(layout.columns)}; {TOO_WIDE}"
        )
    if unclosed := re.search(r"starting at row (\d+)", str(error)):
        return ReadError(f"line {numbers[int(unclosed[1])]} opens a quote that is never closed")
    return explain(error)
