"""The tracks of one or more animals, as arrays of steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.migration import wounds
from cytobayes.migration.observations import Observations


@dataclass(frozen=True, eq=False)
class Arena:
    """The space that one animal's cells are modelled in."""

    places: Floats  # (sightings, axes), from `origin`
    origin: Floats
    geometry: "_core.tracks.Geometry"
    unseen_axes: int | None  # if the one axis is a distance, how many others it is measured over


def arena_of(animal: Observations, by_distance: bool) -> Arena:
    wound, normal = animal.wound, np.zeros(3)

    def geometry(shape: str) -> "_core.tracks.Geometry":
        return _core.tracks.Geometry(
            shape, normal, wounds.in_core(wound if shape == "outline" else None)
        )

    if by_distance:
        # A cell inside an outline has not crossed the wound, as one beyond a line has.
        normal[0], crosses = -1, not isinstance(wound, wounds.Outline)
        unseen = wound.axes - 1 if isinstance(wound, wounds.Point) else 0
        shape = geometry("plane" if crosses else "direction")
        return Arena(animal.distances[:, None], np.zeros(1), shape, unseen)
    positions = np.asarray(animal.positions)
    match wound:
        case wounds.Line():
            shape_name, origin, normal[: wound.axes] = "plane", wound.points[0], wound.normal
        case wounds.Direction():
            origin = positions[animal.distances.argmin()]
            shape_name, normal[: wound.axes] = "direction", wound.vector
        case wounds.Point() | wounds.Outline():
            shape_name, origin = type(wound).__name__.lower(), wound.centre
        case None:
            shape_name, origin = "none", positions.mean(axis=0)
    return Arena(positions - origin, origin, geometry(shape_name), None)


class AnimalPaths:
    """One animal's steps, track after track. A track that was seen only once has none."""

    def __init__(self, animal: Observations, by_distance: bool) -> None:
        self.animal, self.arena = animal, arena_of(animal, by_distance)
        self.starts, self.ends = animal.steps()
        tracks = np.asarray(animal.tracks)[self.starts]
        self.firsts = np.flatnonzero(np.append(True, tracks[1:] != tracks[:-1]))
        self.lengths = np.diff(self.firsts, append=self.starts.size)


class Paths:
    """Steps are in space if every animal has positions in the same axes, and else in distance."""

    def __init__(self, animals: Sequence[Observations], by_distance: bool = False) -> None:
        if len({animal.has_wound for animal in animals}) > 1:
            raise ValueError("cells must have a wound or a direction in every animal, or in none")
        self.has_wound = animals[0].has_wound
        axes = {_known_axes(animal) for animal in animals}
        self.by_distance = by_distance or len(axes) > 1 or axes == {0}
        if self.by_distance and not self.has_wound:
            raise ValueError(f"with no wound, all animals need the same axes, not {sorted(axes)}")
        self.animals = [AnimalPaths(animal, self.by_distance) for animal in animals]
        self.lengths = np.concatenate([own.lengths for own in self.animals])
        self.firsts = np.cumsum(self.lengths) - self.lengths
        self.track = np.repeat(np.arange(self.lengths.size), self.lengths)

        each = [(own.animal, own.arena, own.starts, own.ends) for own in self.animals]
        self.times = np.concatenate([a.times[start] for a, _, start, _ in each])
        self.minutes = np.concatenate([a.times[end] for a, _, _, end in each]) - self.times
        self.distances = np.concatenate([a.distances[start] for a, _, start, _ in each])
        self.places = np.concatenate([arena.places[start] for _, arena, start, _ in each])
        self.moves = np.concatenate([arena.places[end] for _, arena, _, end in each]) - self.places
        bearings = [arena.geometry.locate(arena.places[start])[1] for _, arena, start, _ in each]
        self.bearings = np.concatenate(bearings)
        self.interval = float(np.median(self.minutes))

    @property
    def axes(self) -> int:
        return int(self.moves.shape[1])

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """Whether each step has one before it."""
        return np.append(False, self.track[1:] == self.track[:-1])

    @cached_property
    def speed(self) -> float:
        """The root mean square over time."""
        squares = np.einsum("ij,ij,i", self.moves, self.moves, 1 / self.minutes)
        return max(float(np.sqrt(squares / self.minutes.sum())), 1e-6)

    def of_each(self) -> list["Paths"]:
        """Each animal's own."""
        if len(self.animals) == 1:
            return [self]
        return [Paths([own.animal], self.by_distance) for own in self.animals]

    def distances_at(self, places: Floats) -> Floats:
        """Of a place for each step: its distance from the wound or, with none, its x."""
        if self.by_distance or not self.has_wound:
            return places[:, 0]
        each = zip(self.animals, self.split(places), strict=True)
        return np.concatenate([own.arena.geometry.locate(part)[0] for own, part in each])

    def split(self, values: Floats) -> list[Floats]:
        """Each animal's part of an array over the steps."""
        return np.split(values, np.cumsum([own.starts.size for own in self.animals])[:-1])

    def by_track(self, values: Floats | Integers | NDArray[np.bool_]) -> Floats:
        return np.add.reduceat(values, self.firsts, dtype=float)

    def of_each_animal(self, values: Sequence[float]) -> Floats:
        """For each step, its animal's value."""
        return np.repeat(values, [own.starts.size for own in self.animals])


def _known_axes(animal: Observations) -> int:
    """0 unless both the cells and their wound have a known place."""
    if animal.positions is None or (animal.has_wound and animal.wound is None):
        return 0
    return int(animal.positions.shape[1])
