"""Read a short table that may hold no numbers at all, such as a list of files."""

from pathlib import Path

import pandas as pd

from cytobayes._io.errors import ReadError, listing
from cytobayes._io.tables import cells
from cytobayes._io.tables.columns import Column
from cytobayes._io.tables.files import first_text
from cytobayes._io.tables.layout import TOP_LINES, HeaderTest, split
from cytobayes._io.tables.lines import filled_lines
from cytobayes._io.tables.rows import TOO_WIDE
from cytobayes._io.tables.table import Table


def read_words(path: Path, is_header: HeaderTest, unless: HeaderTest) -> Table | None:
    """The table under the first row that `is_header`, with every cell as text.

    None if there is no such row, or if a row passes `unless`, which marks another kind of table.
    """
    top = filled_lines(first_text(path, TOP_LINES))[0][:TOP_LINES]
    found = _find_header(top, is_header)
    if found is None or _find_header(top, unless):
        return None
    header, separator = found
    lines, numbers = filled_lines(first_text(path))
    names = split(lines[header].removeprefix("# "), separator)
    columns = [Column.parse(index, name) for index, name in enumerate(names)]
    rows = {}
    for number, line in zip(numbers[header + 1 :], lines[header + 1 :], strict=True):
        row = split(line, separator)
        if any(row[len(names) :]):
            raise ReadError(
                f"line {number} has more fields than the header's {len(names)}; {TOO_WIDE}"
            )
        rows[number] = [cell or None for cell in (row + [""] * len(names))[: len(names)]]
    if not rows:
        raise ReadError(f"holds no rows under its header ({listing(columns)})")
    return Table(columns, pd.DataFrame(list(rows.values()), list(rows), dtype="string"))


def _find_header(lines: list[str], is_header: HeaderTest) -> tuple[int, str] | None:
    """The header's place among the lines, and the separator."""
    for index, line in enumerate(lines):
        for separator in [mark for mark in "\t;," if mark in line] or " ":
            row = split(line.removeprefix("# "), separator)
            words = [(at, cell) for at, cell in enumerate(row) if cell and not cells.is_value(cell)]
            if words and is_header([Column.parse(*word) for word in words]):
                return index, separator
    return None
