"""Tables as CSV files that a spreadsheet opens safely."""

from typing import IO

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: pd.DataFrame, file: IO[bytes]) -> None:
    """Write the columns but not the index. The byte order mark tells Excel that it is UTF-8."""
    safe = table.rename(columns=_inert)
    for place, (_, column) in enumerate(table.items()):  # by place, as names may repeat
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(place, column.map(_inert).array)
    safe.to_csv(file, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def _inert(cell: object) -> object:
    """The cell, with a quote before any text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
