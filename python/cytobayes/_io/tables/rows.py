"""What both ways of reading text share: the call to pandas, and checks on its rows."""

import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from cytobayes._io.errors import ReadError
from cytobayes._io.tables import cells
from cytobayes._io.tables.layout import Layout
from cytobayes._io.tables.table import Table

_STRAY_BYTES = "backslashreplace"  # labels that differ only in such a byte stay apart
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):? *", re.IGNORECASE)
_SUMMARY_ROWS = 6  # ImageJ adds four
TOO_WIDE = "quote any cell that holds the separator, and name every column"


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors=_STRAY_BYTES)


def label_columns(layout: Layout, labels: str) -> list[int]:
    pattern = re.compile("|".join(labels.split()))
    return [c.index for c in layout.columns if c.name and pattern.fullmatch(c.name)]


def read_rows(source: Path | io.BytesIO, layout: Layout, **options: Any) -> pd.DataFrame:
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


def checked_table(rows: pd.DataFrame, layout: Layout, row_word: str) -> Table:
    table = Table(layout.columns, rows, row_word, layout.decimal)
    for column in layout.columns[layout.header_width or len(layout.columns) :]:
        if not table.is_empty(column):
            raise ReadError(
                f"{table.place(table.missing(column).argmin())} has more fields than the "
                f"header's {layout.header_width}; {TOO_WIDE}"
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
