"""Find the separator, the header and the first row of data in the top lines of a table."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from cytobayes._io.tables import cells
from cytobayes._io.tables.columns import Column

HeaderTest = Callable[[list[Column]], bool]

TOP_LINES = 200
_MAX_NOTES = 3  # TrackMate writes three rows under its header
_SAMPLED_CELLS = 40
_SAMPLED_CHARACTERS = 500


@dataclass(frozen=True)
class Layout:
    """How a table is laid out."""

    separator: str
    decimal: str | None
    columns: list[Column]
    header_width: int
    """The number of fields in the header, or 0 if there is none."""
    first_row: int
    """The index of the first line of data."""
    recognised: bool


def split(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]


def find_layout(lines: Sequence[str], is_header: HeaderTest) -> Layout:
    """Lay out `lines`, none of them blank. Rows above the header are titles, and are skipped."""
    top = [line.removeprefix("# ") for line in lines[:TOP_LINES]]
    separator = _separator(top)
    rows = [split(line, separator) for line in top]
    recognised = _recognised_header(rows, is_header)
    header = _likeliest_header(rows) if recognised is None else recognised
    if header is None:
        names, notes, first_row = [], [], _first_numeric_row(rows)
    else:
        names = rows[header]
        notes = list(takewhile(_is_note, rows[header + 1 :][:_MAX_NOTES]))
        first_row = header + 1 + len(notes)
    data = rows[first_row:]
    columns = [
        Column.parse(index, _cell(names, index), [_cell(note, index) for note in notes])
        for index in range(max(map(len, [names, *data])))
    ]
    sample = (cell for row in data for cell in row[:_SAMPLED_CELLS])
    decimal = cells.decimal_mark(sample, separator)
    return Layout(separator, decimal, columns, len(names), first_row, recognised is not None)


def _cell(row: list[str], index: int) -> str:
    return row[index] if index < len(row) else ""


def _separator(lines: list[str]) -> str:
    """The separator that sets most numbers free."""
    starts = [line[:_SAMPLED_CHARACTERS] for line in lines]

    def numbers(separator: str) -> int:
        return sum(cells.is_value(cell) for line in starts for cell in split(line, separator))

    # Commas beside tabs or semicolons are decimal, so those win a tie. Spaces also occur in
    # labels, so they count only in lines that have nothing else.
    last = starts[-5:]
    marks = [mark for mark in "\t;," if 2 * sum(mark in line for line in last) > len(last)]
    return max(marks or ",;\t ", key=numbers)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _recognised_header(rows: list[list[str]], is_header: HeaderTest) -> int | None:
    width = _filled(rows[-1])
    for index, row in enumerate(rows):
        words = [(at, cell) for at, cell in enumerate(row) if cell and not cells.is_value(cell)]
        # A line such as "Time,12:30" above a wide table is not its header.
        if words and 2 * _filled(row) > width and is_header([Column.parse(*w) for w in words]):
            return index
        if not words and _filled(row) >= width:
            break  # the data have begun
    return None


def _first_numeric_row(rows: list[list[str]]) -> int:
    counts = [sum(map(cells.is_value, row[:_SAMPLED_CELLS])) for row in rows]
    return next((i for i, count in enumerate(counts) if count and 2 * count >= max(counts)), 0)


def _likeliest_header(rows: list[list[str]]) -> int | None:
    """The row above the numbers that gives most columns a name of their own."""
    first = _first_numeric_row(rows)
    if _numbers_columns(*rows[first : first + 3]) and not any(
        _filled(row) > 1 for row in rows[:first]
    ):
        return first
    if not any(map(cells.is_value, rows[first])):
        return 0
    width = len(rows[first])
    if _filled(rows[first]) == 1 and first:
        return first - 1
    # The first column is left out: titles fill it, and row numbers have no name.
    names = [len(set(row[1:width]) - {""}) for row in rows[:first]]
    return names.index(max(names)) if any(names) else None


def _numbers_columns(row: list[str], *below: list[str]) -> bool:
    """Whether the row is 0, 1, 2... as pandas writes it, or rising ids above decimal numbers."""
    names = [cell for cell in row if cell]
    if len(names) < 2 or not all(map(str.isdecimal, names)):
        return False
    steps = {int(right) - int(left) for left, right in pairwise(names)}
    if steps == {1} and int(names[0]) <= 1:
        return True
    decimals = cells.decimal_mark((cell for line in below for cell in line[1:]), ";")
    return len(names) > 2 and min(steps) > 0 and decimals is not None


def _is_note(row: list[str]) -> bool:
    """Whether a row under the header describes the columns, with units for instance."""
    return not any(cells.is_value(cell) or cell.startswith("#") for cell in row)
