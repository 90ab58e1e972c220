"""Read a sample sheet, which has a row for each file of an experiment."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cytobayes._io.errors import ReadError, blaming
from cytobayes._io.tables import Column, Table, units
from cytobayes._io.tables.columns import find
from cytobayes._io.tables.words import read_words
from cytobayes.migration.io import formats, labels
from cytobayes.migration.io.outlines import wound_from_text
from cytobayes.migration.io.positions import Source, name_of
from cytobayes.migration.wounds import direction_from_text

_FILE = "(data|tracks?|csv)?file(name|path)? path"
_SETTINGS = {
    "wound": "wound(points?|position|centre|center|outline|file)?",
    "direction": "direction",
    "frame_interval": "(frame|time)?interval timestep dt",
    "pixel_size": "(pixel|px)(size|width) (um|microns?)per",
}


@dataclass(frozen=True)
class Sample:
    """One row of a sheet."""

    place: str
    file: Path
    labels: dict[str, str]  # its animal and group, where the sheet has them
    settings: dict[str, Any]  # the arguments of `read` that the row fills in


def read_sheet(source: Source) -> list[Sample] | None:
    """The rows of a sample sheet, or None if `source` is not one."""
    with blaming(name_of(source)):
        table = _open(source)
        if table is None:
            return None
        folder = Path() if isinstance(source, pd.DataFrame) else Path(source).parent
        file = find(table.columns, _FILE)
        assert file is not None
        files = table.texts(file)
        table.refuse(np.equal(files, ""), file, "has no value; fill it in or delete the row")
        found = {role: labels.read_labels(table, role) for role in labels.ROLES}
        settings = _settings(table, folder)
    return [
        Sample(
            f"{name_of(source)}: {table.place(row)}",
            folder / name.replace("\\", "/"),
            {role: str(names.iloc[row]) for role, names in found.items() if names is not None},
            {key: values[row] for key, values in settings.items() if values[row] is not None},
        )
        for row, name in enumerate(files)
    ]


def _open(source: Source) -> Table | None:
    if isinstance(source, pd.DataFrame):
        columns = [Column.parse(*pair) for pair in enumerate(map(str, source.columns))]
        is_sheet = _is_header(columns) and not formats.is_header(columns)
        return Table.from_frame(source, {}) if is_sheet else None
    path = Path(source)
    if path.suffix.lower() == ".xml":
        return None
    return read_words(path, _is_header, unless=formats.is_header)


def _is_header(columns: Sequence[Column]) -> bool:
    def has(names: str) -> bool:
        return any(re.fullmatch("|".join(names.split()), column.name) for column in columns)

    return has(_FILE) and has(" ".join([labels.NAMES, *_SETTINGS.values()]))


def _settings(table: Table, folder: Path) -> dict[str, list[Any]]:
    """Each setting's value in each row, or None."""
    if apart := find(table.columns, "(wound|direction)x"):
        raise ReadError(f"{apart} holds one coordinate; put them all in one column, as in 285,302")
    settings: dict[str, list[Any]] = {}
    if column := find(table.columns, _SETTINGS["wound"]):
        if column.unit not in (None, "µm"):
            raise ReadError(f"{column} is in {column.unit}; give wounds in µm")
        settings["wound"] = _parsed(table, column, lambda text: wound_from_text(text, folder))
    if column := find(table.columns, _SETTINGS["direction"]):
        settings["direction"] = _parsed(table, column, direction_from_text)
    if column := find(table.columns, _SETTINGS["frame_interval"]):
        settings["frame_interval"] = _scaled(table, column, units.MINUTES)
    if column := find(table.columns, _SETTINGS["pixel_size"]):
        settings["pixel_size"] = _scaled(table, column, units.MICRONS)
    return settings


def _parsed(table: Table, column: Column, parse: Callable[[str], Any]) -> list[Any]:
    values = []
    for row, text in enumerate(table.texts(column)):
        try:
            values.append(parse(text) if text else None)
        except ValueError as error:
            raise ReadError(f"{table.place(row)}: {error}") from None
    return values


def _scaled(table: Table, column: Column, scales: dict[str, float]) -> list[float | None]:
    """The numbers in minutes or µm, which is also what a header without a unit means."""
    scale = 1.0
    if column.unit and not column.name.endswith("per"):  # "µm per pixel" has its unit in its name
        unit = units.known_unit(re.split("/| per ", column.unit)[0])
        if unit not in scales:
            raise ReadError(f"{column} must be in one of {', '.join(scales)}")
        scale = scales[unit]
    return [None if np.isnan(value) else value * scale for value in table.numbers(column)]
