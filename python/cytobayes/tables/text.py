"""Parse delimited text with pandas."""

import csv
import io
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cytobayes._reading import ReadError, check_size, explain, listing
from cytobayes.tables import cells
from cytobayes.tables.layout import TOP_LINES, HeaderTest, Layout, find_layout, split
from cytobayes.tables.lines import filled_lines, is_blank
from cytobayes.tables.table import Table

_STRAY_BYTES = "backslashreplace"  # labels that differ only in such a byte stay apart
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):? *", re.IGNORECASE)
_SUMMARY_ROWS = 6  # ImageJ adds four
_TOO_WIDE = "quote any cell that holds the separator, and name every column"


def read_text(path: Path, is_header: HeaderTest, labels: str) -> Table:
    """The table in a text file."""
    check_size(path.stat().st_size, copies=7)
    content = path.read_bytes()
    if b"\0" in content:
        raise ReadError("is not UTF-8 text, or is damaged; save it as CSV (UTF-8)")
    return _read_directly(path, content, is_header, labels) or parse_text(
        _decode(content), is_header, labels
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
        rows = _read_csv(
            io.BytesIO("\n".join(lines).encode()),
            layout,
            dtype=dict.fromkeys(_label_columns(layout, labels), object),
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise _in_line_numbers(error, numbers, layout) from error
    return _table(rows.set_axis(numbers[: len(rows)]), layout, row_word)


def _read_directly(path: Path, content: bytes, is_header: HeaderTest, labels: str) -> Table | None:
    """What `parse_text` would give for a long file, several times sooner, or None if in doubt.

    pandas reads fastest from the path. That is sound as long as its rows can be matched to lines.
    """
    ends = _places(content, "\n")
    if len(ends) <= 2 * TOP_LINES:
        return None
    top, numbers = filled_lines(_decode(content[: ends[2 * TOP_LINES]]))
    if len(top) < TOP_LINES:
        return None
    layout = find_layout(top, is_header)
    first, ended = int(numbers[layout.first_row]), content.endswith(b"\n")
    # Line n is content[bounds[n - 1] : bounds[n]].
    bounds = np.concatenate([[-1], ends[:-1] if ended else ends, [len(content) - 1]])
    bounds += 1
    above = io.StringIO(_decode(content[: bounds[first - 1]]), newline="")
    skipped = len(list(csv.reader(above, delimiter=layout.separator)))
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            rows = _read_csv(path, layout, skiprows=skipped, skip_blank_lines=False)
    except pd.errors.ParserError:
        return None

    lines: pd.Index[int] = pd.RangeIndex(first, len(bounds))
    if len(rows) < len(lines):
        lines = lines[_outside_quotes(content, bounds[first - 1 : -1])]
    if (
        len(rows) != len(lines)
        or (not ended and rows.iloc[-1].isna().any())
        or any("mixed" in pd.api.types.infer_dtype(rows[index]) for index in rows)
        or any(_has_fractions(rows[index]) for index in _label_columns(layout, labels))
    ):
        return None
    rows.index = lines

    # A row of NaN is a dropped frame and stays, so only its text tells that a row is blank.
    blank = rows.iloc[:, min(1, len(layout.columns) - 1)].isna().to_numpy(copy=True)
    blank[blank] = [is_blank(_decode(content[bounds[n - 1] : bounds[n]])) for n in lines[blank]]
    return _table(rows.loc[~blank] if blank.any() else rows, layout, "line")


def _outside_quotes(content: bytes, starts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of the lines at `starts` begin a row, and do not carry on a quoted cell."""
    quotes_before = np.searchsorted(_places(content, '"'), starts)
    return np.asarray((quotes_before - quotes_before[0]) & 1 == 0)


def _places(content: bytes, character: str) -> NDArray[np.intp]:
    return np.flatnonzero(np.frombuffer(content, np.uint8) == ord(character))


def _decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors=_STRAY_BYTES)


def _label_columns(layout: Layout, labels: str) -> list[int]:
    pattern = re.compile("|".join(labels.split()))
    return [c.index for c in layout.columns if c.name and pattern.fullmatch(c.name)]


def _has_fractions(column: "pd.Series[Any]") -> bool:
    return column.dtype.kind == "f" and bool((np.floor(column.to_numpy()) < column).any())


def _is_cut_short(lines: list[str], separator: str) -> bool:
    *before, last = [len(split(line, separator)) for line in lines[-20:]]
    return last < min(before, default=0)


def _read_csv(source: Path | io.BytesIO, layout: Layout, **options: Any) -> pd.DataFrame:
    rows: pd.DataFrame = pd.read_csv(
        source,
        sep=r"\s+" if layout.separator == " " else layout.separator,
        decimal=layout.decimal or ".",
        names=range(len(layout.columns)),
        na_values=cells.MISSING,
        keep_default_na=False,
        skipinitialspace=True,
        encoding_errors=_STRAY_BYTES,
        **options,
    )
    return rows


def _in_line_numbers(error: Exception, numbers: NDArray[np.intp], layout: Layout) -> ReadError:
    """pandas's complaint, which counts only the lines that it was given."""
    if wide := re.search(r"line (\d+), saw (\d+)", str(error)):
        return ReadError(
            f"line {numbers[int(wide[1]) - 1]} has {wide[2]} fields, and the table "
            f"{len(layout.columns)}; {_TOO_WIDE}"
        )
    if unclosed := re.search(r"starting at row (\d+)", str(error)):
        return ReadError(f"line {numbers[int(unclosed[1])]} opens a quote that is never closed")
    return explain(error)


def _table(rows: pd.DataFrame, layout: Layout, row_word: str) -> Table:
    table = Table(layout.columns, rows, row_word, layout.decimal)
    for column in layout.columns[layout.header_width or len(layout.columns) :]:
        if not table.is_empty(column):
            raise ReadError(
                f"{table.place(table.missing(column).argmin())} has more fields than the "
                f"header's {layout.header_width}; {_TOO_WIDE}"
            )
    _refuse_summary_rows(table)
    return table


def _refuse_summary_rows(table: Table) -> None:
    """A row of totals under the data would pass for one more frame, cell or animal."""
    for index, foot in table.rows.tail(_SUMMARY_ROWS).select_dtypes(exclude="number").items():
        for line, cell in foot.items():
            if _SUMMARY.fullmatch(str(cell)) and (table.rows[index] == cell).sum() == 1:
                raise ReadError(
                    f"{table.row_word} {line} is headed {cell!r}, as a summary of the rows above "
                    "it; delete the summary"
                )
