"""Open a text table or a workbook."""

from pathlib import Path
from typing import Literal

import pandas as pd

from cytobayes._io.errors import ReadError, check_archive, check_file, listing
from cytobayes._io.tables.columns import squash
from cytobayes._io.tables.layout import TOP_LINES, HeaderTest, find_layout
from cytobayes._io.tables.lines import filled_lines
from cytobayes._io.tables.rows import decode
from cytobayes._io.tables.table import Table
from cytobayes._io.tables.text import parse_text, read_text
from cytobayes._runtime.extras import optional

# Told by content, since ImageJ saves tab-separated text as .xls.
_EXCEL_ENGINES: dict[bytes, Literal["openpyxl", "calamine"]] = {
    b"PK\x03\x04": "openpyxl",
    b"\xd0\xcf\x11\xe0": "calamine",
}
_XLS_ROWS = 65_536
_LONG_LINE = 200  # bytes


def read_table(path: Path, is_header: HeaderTest, *, labels: str = "", sheet: str = "") -> Table:
    """Read the table in a text file or an Excel workbook.

    `is_header` tells the header from titles above it. Columns called one of `labels` keep their
    text, so that tracks 1.1 and 1.10 stay apart. Of a workbook, `sheet` is read if it is there,
    or else the one sheet that holds such a table.
    """
    engine = _engine(path)
    if engine is None:
        return read_text(path, is_header, labels)
    with path.open("rb") as file, pd.ExcelFile(file, engine) as book:
        name = _choose_sheet(book, is_header, sheet)
        text = _as_text(book, name)
    if engine == "calamine" and text.count("\n") == _XLS_ROWS:
        raise ReadError(f"sheet {name!r} is full, so rows may be lost; export as .csv or .xlsx")
    return parse_text(text, is_header, labels, f"sheet {name!r}, row")


def first_text(path: Path, rows: int | None = None) -> str:
    """A text file, or a workbook's first filled sheet as text; with `rows`, only its top."""
    engine = _engine(path)
    with path.open("rb") as file:
        if engine is None:
            return decode(file.read(-1 if rows is None else rows * _LONG_LINE))
        with pd.ExcelFile(file, engine) as book:
            texts = (_as_text(book, str(name), rows) for name in book.sheet_names)
            return next((text for text in texts if text.strip()), "")


def _engine(path: Path) -> Literal["openpyxl", "calamine"] | None:
    """What reads a workbook, or None for text."""
    check_file(path)
    with path.open("rb") as file:
        engine = _EXCEL_ENGINES.get(file.read(4))
    if engine is not None:
        optional("openpyxl" if engine == "openpyxl" else "python_calamine", "formats")
    if engine == "openpyxl":
        check_archive(path)
    return engine


def _choose_sheet(book: pd.ExcelFile, is_header: HeaderTest, wanted: str) -> str:
    names = [str(name) for name in book.sheet_names]
    for name in names:
        if wanted and squash(name) == squash(wanted):
            return name
    tops = {name: filled_lines(_as_text(book, name, TOP_LINES))[0] for name in names}
    filled = [name for name in names if tops[name]]
    tables = [name for name in filled if find_layout(tops[name], is_header).recognised] or filled
    if len(tables) > 1:
        raise ReadError(
            f"has several sheets ({listing(tables)}); save the one to read as a file of its own"
        )
    return (tables or names)[0]


def _as_text(book: pd.ExcelFile, name: str, rows: int | None = None) -> str:
    """A sheet as text, a line to a row, so that sheets and text files are read by one rule."""
    sheet = pd.read_excel(book, name, header=None, dtype=str, na_filter=False, nrows=rows)
    return sheet.replace(r"[\r\n]", " ", regex=True).to_csv(
        sep="\t", header=False, index=False, lineterminator="\n"
    )
