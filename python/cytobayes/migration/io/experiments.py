"""From a table or a sample sheet to the observations of each animal in each group."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cytobayes._io.errors import ReadError, listing
from cytobayes.migration.io import each_animal, labels
from cytobayes.migration.io.observations import observations_of
from cytobayes.migration.io.positions import Source, name_of
from cytobayes.migration.io.sheets import Sample, read_sheet
from cytobayes.migration.io.sightings import read_sightings
from cytobayes.migration.observations import Observations


@dataclass(frozen=True)
class _Movie:
    """The sightings of one animal in one group."""

    group: str | None
    animal: str
    rows: pd.DataFrame
    label: str  # what messages call it
    settings: dict[str, Any] = field(default_factory=dict)  # from its row of a sheet

    @property
    def key(self) -> each_animal.Key:
        return self.group, self.animal


def read(
    source: Any,
    *,
    wound: Any = None,
    direction: Any = None,
    frame_interval: float | None = None,
    pixel_size: float | None = None,
    tracks: bool = True,
    group: str | None = None,
) -> Observations | list[Observations]:
    """Observations from a tracker's export, a plain table, a DataFrame or a sample sheet.

    Several animals give a list, which `fit` also takes. For several groups, use `read_groups`.

    Args:
        wound: In µm: a point, two points on a line, or an outline's vertices; or a dict of those
            by animal. Leave it out if the file has a distance column, or if there is no wound and
            the cells are tracked.
        direction: In place of a wound, the known direction of a cue, such as (1, 0) for along x.
        frame_interval: Minutes between frames. Needed where time is only a frame number.
        pixel_size: µm for each pixel. Needed where lengths are in pixels.
        tracks: Whether to use the file's track ids.
        group: The one to read, if the file has several.
    """
    scales = {"frame_interval": frame_interval, "pixel_size": pixel_size}
    named = read_animals(source, group, wound=wound, direction=direction, tracks=tracks, **scales)
    animals = list(named.values())
    return animals if len(animals) > 1 else animals[0]


def read_animals(
    source: Source, group: str | None, *, wound: Any, direction: Any, tracks: bool, **scales: Any
) -> dict[str, Observations]:
    """As `read`, by the animals' names. One without a name is called after its file."""
    movies = _movies(source, scales)
    groups = list(dict.fromkeys(movie.group for movie in movies))
    if group is None and len(groups) > 1:
        raise ReadError(
            f"{name_of(source)}: has {len(groups)} groups ({listing(groups)}), which are not to be "
            "pooled: pick one with group= (--group in the command), or take them all with "
            "migration.read_groups (cytobayes migration compare)"
        )
    wanted = [movie for movie in movies if group is None or movie.group == str(group)]
    if not wanted:
        has = "no group column" if groups == [None] else f"only {listing(groups)}"
        raise ReadError(f"{name_of(source)}: group is {group!r}, but it has {has}")
    found = _observe(source, movies, wanted, wound, direction, tracks)
    return {movie.animal: cells for movie, cells in zip(wanted, found, strict=True)}


def read_groups(
    source: Any,
    *,
    wound: Any = None,
    direction: Any = None,
    frame_interval: float | None = None,
    pixel_size: float | None = None,
    tracks: bool = True,
) -> dict[str, dict[str, Observations]]:
    """A whole experiment for `compare`: by group, in the file's order, and then by animal.

    `source` is one table with `animal` and `group` columns, or a sample sheet with a row for each
    file: its `file`, `animal` and `group`, and any of `wound`, `direction`, `frame_interval` and
    `pixel_size`. The other arguments are those of `read`. A dict of wounds may have
    (group, animal) as a key, where groups use one name for different animals.
    """
    movies = _movies(source, {"frame_interval": frame_interval, "pixel_size": pixel_size})
    if ungrouped := [movie.label for movie in movies if movie.group is None]:
        raise ReadError(
            f"{ungrouped[0]}: has no group; add a column called group, condition or treatment"
        )
    _refuse_misspelt(source, "animals", (movie.animal for movie in movies))
    groups: dict[str, dict[str, Observations]] = {}
    found = _observe(source, movies, movies, wound, direction, tracks)
    for movie, cells in zip(movies, found, strict=True):
        groups.setdefault(str(movie.group), {})[movie.animal] = cells
    return groups


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ReadError(f"{place}: {error}") from None


def _movies(source: Source, scales: dict[str, Any]) -> list[_Movie]:
    samples = read_sheet(source)
    if samples is None:
        movies = _split(read_sightings(source, **scales), source)
    else:
        movies = _from_sheet(samples, scales)
    _refuse_misspelt(source, "groups", (str(movie.group) for movie in movies))
    return movies


def _split(table: pd.DataFrame, source: Source) -> list[_Movie]:
    """Groups in the table's order, and the animals of each by name."""
    stem = "cells" if isinstance(source, pd.DataFrame) else Path(source).stem
    movies = []
    for group, members in _parts(table, "group", sort=False):
        for animal, rows in _parts(members, "animal", sort=True):
            names = {"group": group, "animal": animal}
            label = [name_of(source), *(f"{role} {name}" for role, name in names.items() if name)]
            alone = group if group and len(members) < len(table) else stem
            movies.append(_Movie(group, animal or alone, rows, ", ".join(label)))
    return movies


def _parts(table: pd.DataFrame, role: str, sort: bool) -> list[tuple[str | None, pd.DataFrame]]:
    if role not in table:
        return [(None, table)]
    return [(str(name), rows) for name, rows in table.groupby(role, sort=sort)]


def _from_sheet(samples: list[Sample], scales: dict[str, Any]) -> list[_Movie]:
    movies: dict[each_animal.Key, _Movie] = {}
    tables: dict[Any, pd.DataFrame] = {}  # several rows may each take a part of one file
    taken = set()
    for sample in samples:
        with _at(sample.place):
            own = {name: _either(name, sample.settings, value) for name, value in scales.items()}
            file = sample.file.resolve()
            if (reading := (file, *own.values())) not in tables:
                tables[reading] = read_sightings(sample.file, **own)
            for found in _split(_rows_of(sample, tables[reading]), sample.file):
                label = f"{sample.place}: {found.label}"
                names: dict[str, Any] = sample.labels
                movie = replace(found, label=label, settings=sample.settings, **names)
                if movie.key in movies:
                    within = f" in group {movie.group}" if movie.group else ", with no group"
                    raise ReadError(
                        f"animal {movie.animal} comes twice{within}; "
                        "give each file an animal's name of its own"
                    )
                if (part := (file, found.rows.index[0])) in taken:
                    raise ReadError(f"{sample.file} is listed twice, so its cells would be too")
                taken.add(part)
                movies[movie.key] = movie
    return list(movies.values())


def _rows_of(sample: Sample, table: pd.DataFrame) -> pd.DataFrame:
    """Of a file with several groups or animals, those that the sheet's row names."""
    for role in reversed(labels.ROLES):
        if role in sample.labels and role in table and table[role].nunique() > 1:
            names = table[role].astype(str)
            if not (chosen := names == sample.labels[role]).any():
                raise ReadError(
                    f"the {role} is {sample.labels[role]}, but {sample.file} holds several others "
                    f"({listing(names.unique())}); give a row to each, or split the file"
                )
            table = table.loc[chosen]
    return table


def _either(name: str, in_sheet: dict[str, Any], argument: Any) -> Any:
    if name in in_sheet and argument is not None:
        raise ReadError(f"{name} is given both in the sheet and as an argument; leave one out")
    return in_sheet.get(name, argument)


def _refuse_misspelt(source: Source, kind: str, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        bare = unicodedata.normalize("NFKC", name).casefold().replace(" ", "").rstrip(".")
        if (first := seen.setdefault(bare, name)) != name:
            raise ReadError(
                f"{name_of(source)}: the {kind} {first!r} and {name!r} differ only in how "
                "they are typed; spell them alike if they are one, and further apart if not"
            )


def _observe(
    source: Source,
    movies: list[_Movie],
    wanted: list[_Movie],
    wound: Any,
    direction: Any,
    tracks: bool,
) -> list[Observations]:
    keys = [movie.key for movie in movies], [movie.key for movie in wanted]
    with _at(name_of(source)):
        wounds = each_animal.wounds_of(wound, *keys, in_order=_in_file_order(wanted))
        directions = each_animal.by_name("direction", direction, *keys)
    found = []
    for movie, own_wound, own_direction in zip(wanted, wounds, directions, strict=True):
        rows = movie.rows if tracks else movie.rows.drop(columns="track", errors="ignore")
        with _at(movie.label):
            found.append(
                observations_of(
                    rows,
                    _either("wound", movie.settings, own_wound),
                    _either("direction", movie.settings, own_direction),
                    movie.label,
                )
            )
    return found


def _in_file_order(movies: list[_Movie]) -> bool:
    starts = [movie.rows.index[0] for movie in movies]
    return starts == sorted(starts)
