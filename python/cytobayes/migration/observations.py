"""What was seen in one animal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cytobayes._runtime.arguments import Floats, Integers, number, real_array
from cytobayes._runtime.results import Block, Result
from cytobayes.kernels.migration import LARGEST
from cytobayes.migration.wounds import Direction, Outline, Wound, as_wound, describe

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Observations(Result):
    """One entry for each sighting of a cell: minutes, µm from the wound and, if known, its track.

    Entries may come in any order. A distance of NaN, which may mark an empty snapshot, is no
    sighting. Where there are tracks, sightings without one are left out, and counted in `left_out`.
    `wound` tells what the distances are to; without it, they are to a straight line. Where there
    is no wound, `distances` is None and `positions` are given; the distances are then NaN.
    """

    times: Floats
    distances: Floats
    tracks: NDArray[Any] | None
    wound: Wound | None
    positions: Floats | None  # (sightings, axes), which an outline needs
    left_out: int

    def __init__(
        self,
        times: ArrayLike,
        distances: ArrayLike | None,
        tracks: ArrayLike | None = None,
        *,
        wound: Any = None,
        positions: ArrayLike | None = None,
        left_out: int = 0,
    ) -> None:
        wound = None if wound is None else as_wound(wound)
        if isinstance(wound, Outline) and positions is None:
            raise ValueError("a wound's outline needs positions: use Observations.from_positions")
        least = -LARGEST if isinstance(wound, Outline) else 0
        where = None if positions is None else _positions(positions, wound, distances is not None)
        if distances is None and where is not None and wound is None:
            away, seen = np.full(len(where), np.nan), ~np.isnan(where).any(axis=1)
        else:
            away = real_array(
                "distances", distances, ndim=1, least=least, most=LARGEST, missing=True
            )
            seen = ~np.isnan(away)
        # Rounding joins times that differ only by how they were computed.
        when = real_array("times", times, ndim=1, least=-LARGEST, most=LARGEST).round(9)
        ids, tracked = (None, None) if tracks is None else _track_ids(tracks)
        for name, column in (("positions", where), ("distances", away), ("tracks", ids)):
            if column is not None and len(column) != when.size:
                raise ValueError(f"{name} has {len(column)} entries but times has {when.size}")

        if tracked is not None and (seen & tracked).any():
            left_out += int((seen & ~tracked).sum())
            seen &= tracked
        else:
            ids = None
        keys = [*(() if where is None else where.T), *(() if ids is None else [ids]), away, when]
        order = np.flatnonzero(seen)[np.lexsort([key[seen] for key in keys])]
        columns = {"times": when, "distances": away, "tracks": ids, "positions": where}
        fields = {name: None if c is None else c[order] for name, c in columns.items()}
        vars(self).update(fields, wound=wound, left_out=left_out)
        self._check_snapshots()

    @classmethod
    def from_positions(
        cls, times: ArrayLike, positions: ArrayLike, wound: Any, tracks: ArrayLike | None = None
    ) -> Self:
        """From each sighting's x, (x, y) or (x, y, z), in µm. `wound` is None if there is none."""
        if wound is None:
            return cls(times, None, tracks, positions=positions)
        shape = as_wound(wound)
        where = _positions(positions, shape, True)
        return cls(times, shape.distances(where), tracks, wound=shape, positions=where)

    @property
    def has_wound(self) -> bool:
        """Whether there is a wound, or a known direction, for cells to move towards."""
        return not np.isnan(self.distances[0])

    def between(self, start: float, stop: float) -> Self:
        """The sightings from `start` to `stop` minutes, with both included."""
        first = number("the window's start", start)
        last = number("the window's stop", stop, above=first)
        kept = (self.times >= first - 1e-9) & (self.times <= last + 1e-9)
        if np.unique(self.times[kept]).size < 2:
            raise ValueError(
                f"the window from {first:g} to {last:g} min holds under 2 snapshots: these cells "
                f"were seen from {self.times[0]:g} to {self.times[-1]:g} min"
            )
        return type(self)(
            self.times[kept],
            self.distances[kept] if self.has_wound else None,
            None if self.tracks is None else self.tracks[kept],
            wound=self.wound,
            positions=None if self.positions is None else self.positions[kept],
        )

    def snapshots(self) -> tuple[Floats, Integers, Integers]:
        """The distinct times, the snapshot of each sighting, and the cells in each snapshot."""
        return np.unique(self.times, return_inverse=True, return_counts=True)

    def track_starts(self) -> tuple[Integers, Integers]:
        """The first sighting of each track, and the track of each sighting, numbered from 0."""
        _, first, track = np.unique(np.asarray(self.tracks), return_index=True, return_inverse=True)
        order = np.argsort(first)  # by appearance, so that the tracks' names do not matter
        return first[order], np.argsort(order)[track]

    def steps(self) -> tuple[Integers, Integers]:
        """The sightings at which each step starts and ends, track after track."""
        track = self.track_starts()[1]
        order = np.argsort(track, kind="stable")
        within = np.diff(track[order]) == 0
        return order[:-1][within], order[1:][within]

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        columns: dict[str, Any] = {"time_min": self.times}
        if self.has_wound:
            columns["distance_um"] = self.distances
        if self.positions is not None:
            columns |= zip(("x_um", "y_um", "z_um"), self.positions.T, strict=False)
        return pd.DataFrame(columns if self.tracks is None else columns | {"track_id": self.tracks})

    def describe(self) -> str:
        times, _, counts = self.snapshots()
        cells = f"{counts.min()} to {counts.max()}" if np.ptp(counts) else f"{counts[0]}"
        kind = "untracked cells" if self.tracks is None else "cells"
        text = f"{times.size} snapshots of {cells} {kind} over {np.ptp(times):.4g} min"
        if self.tracks is not None:
            text += f", in {self.track_starts()[0].size} tracks"
        if self.left_out:
            text += f" ({self.left_out} sightings with no track of their own are left out)"
        if isinstance(self.wound, Direction):
            return f"{text}; drift is measured along {describe(self.wound)}"
        place = f"the wound is {describe(self.wound)}" if self.has_wound else "there is no wound"
        return f"{text}; {place}"

    def _summary(self) -> list[Block]:
        return [f"{self.describe()}."]

    def _check_snapshots(self) -> None:
        times, snapshot, _ = self.snapshots()
        if times.size < 2:
            raise ValueError(f"times must hold at least 2 snapshots with cells, not {times.size}")
        if self.tracks is None:
            return
        first, track = self.track_starts()
        if first.size == track.size:
            raise ValueError("no track in tracks is seen twice: leave tracks out")
        _, where, copies = np.unique(
            track * times.size + snapshot, return_index=True, return_counts=True
        )
        if (twice := where[copies > 1]).size:
            raise ValueError(
                f"tracks has {self.tracks[twice[0]]} twice at {self.times[twice[0]]:g} min: "
                "give each cell its own track, and each animal its own Observations"
            )


Animals = Observations | Sequence[Observations] | Mapping[Any, Observations]


def as_animals(name: str, given: Animals) -> tuple[Observations, ...]:
    listed = [*given.values()] if isinstance(given, Mapping) else given
    animals = tuple(listed) if isinstance(listed, list | tuple) else (listed,)
    if not animals or not all(isinstance(animal, Observations) for animal in animals):
        raise ValueError(
            f"{name} must be Observations, or a list or dict of them with one for each animal"
        )
    return animals


def animal_names(given: Animals) -> list[str]:
    """Their keys, or else their numbers from 1."""
    if not isinstance(given, Mapping):
        return [str(index + 1) for index in range(len(as_animals("cells", given)))]
    if len(names := dict.fromkeys(map(str, given))) < len(given):
        raise ValueError(f"the animals' names must differ as text, but are {[*given]}")
    return [*names]


def in_window(animals: tuple[Observations, ...], window: Any) -> tuple[Observations, ...]:
    if window is None:
        return animals
    if np.shape(window) != (2,):
        raise ValueError(f"window must be a start and a stop, in minutes, not {window!r}")
    return tuple(animal.between(*window) for animal in animals)


def _positions(positions: ArrayLike, wound: Wound | None, has_wound: bool) -> Floats:
    """The axes that the wound has or, with no wound, all of them."""
    where = real_array(
        "positions", positions, ndim=(1, 2), least=-LARGEST, most=LARGEST, missing=True
    )
    where = where[:, None] if where.ndim == 1 else where
    if not has_wound and not 1 <= where.shape[1] <= 3:
        raise ValueError(f"positions has {where.shape[1]} columns, but must have 1, 2 or 3")
    if not has_wound:  # trackers give flat data a depth that never changes
        flat = where.shape[1] == 3 and np.unique(where[:, 2]).size == 1
        return where[:, :2] if flat else where
    axes = 2 if wound is None else wound.axes
    if not axes <= where.shape[1] <= 3:
        raise ValueError(f"positions has {where.shape[1]} columns, but the wound has {axes} axes")
    return where[:, :axes]


def _track_ids(tracks: ArrayLike) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The ids as numbers or text, and which of them are not missing."""
    try:
        ids = np.asarray(tracks)
    except ValueError:
        raise ValueError("tracks must hold one number or name for each sighting") from None
    if ids.ndim != 1:
        raise ValueError(f"tracks has shape {ids.shape}, but must be 1-dimensional")
    if ids.dtype.kind in "iuf":
        return ids, ~np.isnan(ids)
    import pandas as pd

    text = ids.astype(str)
    return text, ~pd.isna(np.asarray(tracks, dtype=object)) & (text != "")
