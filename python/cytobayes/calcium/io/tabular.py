"""Tables with a row for each frame and a column for each neuron."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cytobayes._io.errors import ReadError, caution, listing
from cytobayes._io.tables import Column, Table, read_table, units
from cytobayes.calcium.io import imagej, inscopix
from cytobayes.calcium.io.clock import Clock
from cytobayes.calcium.io.contents import Contents

_TIME = re.compile(r"t|(elapsed)?time|timestamps?|(milli)?seconds|secs?|minutes")
_FRAME = re.compile(r"frames?|frame(number|no|nr|index|id)|time(point|index)|slice|index|unnamed0")
_RISING_ROWS = 20  # no neuron's fluorescence rises in each of so many frames, and never falls


def read_tabular(path: Path) -> Contents:
    """Read an Inscopix export, an ImageJ Multi Measure table or a plain table."""
    table = read_table(path, _is_header)
    columns = [inscopix.with_time_named(column) for column in table.columns]
    columns = [column for column in columns if column.header or not table.is_empty(column)]
    clocks = _clocks(table, columns)
    others = [column for column in columns if column not in clocks]
    clock, rate_hz = _timing(table, clocks, path)

    if imagej.is_results(others):
        contents = imagej.read_results(table, others, path)
    else:
        neurons = _neurons(table, others, bool(clocks), path)
        names = [column.header or str(index) for index, column in enumerate(neurons)]
        traces = np.array([table.numbers(column) for column in neurons])
        accepted, locations = inscopix.cell_details(neurons, path)
        contents = Contents(traces, locations, names=names, accepted=accepted)
    return replace(contents, rate_hz=rate_hz, clock=clock)


def _is_clock(column: Column) -> bool:
    return bool(_TIME.fullmatch(column.name) or _FRAME.fullmatch(column.name))


def _is_header(columns: Sequence[Column]) -> bool:
    return any(map(_is_clock, columns)) or imagej.is_results(columns)


def _clocks(table: Table, columns: list[Column]) -> list[Column]:
    """The columns that count time or frames, whether or not their header says so."""
    clocks = [column for column in columns if _is_clock(column)]
    first = columns[0]
    if first in clocks or len(columns) == 1 or table.is_text(first):
        return clocks
    unnamed = not first.header and bool(columns[1].header)
    rising = len(table.rows) >= _RISING_ROWS and (np.diff(table.numbers(first)) > 0).all()
    return [*clocks, first] if unnamed or rising else clocks


def _timing(table: Table, clocks: list[Column], path: Path) -> tuple[Clock | None, float | None]:
    """Check that the rows are frames in order. Only times with a unit give a rate."""
    unit_of = {clock: clock.unit or units.known_unit(clock.name) or "" for clock in clocks}
    usable = [
        clock
        for clock in clocks
        if not table.is_empty(clock) and (unit_of[clock] or not table.is_text(clock))
    ]
    if not usable:
        if (skips := np.diff(table.rows.index) > 1).any():
            caution(
                path,
                f"empty rows are skipped, first after {table.place(skips.argmax())}; "
                "write NaN in those that are dropped frames",
            )
        return None, None
    best = max(usable, key=lambda column: unit_of[column] in units.MINUTES)
    times = table.complete_numbers(best)
    table.refuse(
        np.diff(times, prepend=-np.inf) <= 0,
        best,
        "does not increase; the table needs one row for each frame, and a column for each neuron",
    )
    clock, minutes = Clock.from_times(times), units.MINUTES.get(unit_of[best])
    return clock, clock.rate / (60 * minutes) if clock.rate and minutes else None


def _neurons(table: Table, columns: list[Column], has_clock: bool, path: Path) -> list[Column]:
    words = [column for column in columns if table.is_text(column)]
    neurons = [column for column in columns if column not in words]
    if not neurons:
        raise ReadError(
            f"has no column of fluorescence among {listing(table.columns)}; "
            "each neuron needs one, of plain numbers"
        )
    named = not words and any(not column.name.isdigit() for column in neurons if column.name)
    if len(neurons) > len(table.rows) and not has_clock and not named:
        raise ReadError(
            f"has {len(table.rows)} rows and {len(neurons)} columns, and either could be frames; "
            "give each frame a row, and add a column headed frame or time_s"
        )
    if words:
        caution(path, f"{listing(words)} holds no plain numbers, and is left out")
    return neurons
