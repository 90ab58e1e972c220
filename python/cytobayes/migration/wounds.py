"""The shapes that a wound can have, in µm. One given in x and y extends through every depth."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, number, real_array
from cytobayes.kernels.migration import LARGEST

MOST_VERTICES = 5000
GRID_SIDE = 384  # nodes across the map of an outline's surroundings, ...
GRID_HALFWAY = 2.0  # ... half of them within this many of its radii; the rest cover the plane


def _coordinates(wound: object, field: str, ndim: int) -> Floats:
    array = real_array("wound", getattr(wound, field), ndim=ndim, least=-LARGEST, most=LARGEST)
    object.__setattr__(wound, field, array.copy())
    return array


@dataclass(frozen=True, eq=False)
class Line:
    """A straight wound through two points (x, y), or a flat one through three points (x, y, z)."""

    points: Floats

    def __post_init__(self) -> None:
        if _coordinates(self, "points", 2).shape not in ((2, 2), (3, 3)):
            raise ValueError("a straight wound needs two points (x, y), or three points (x, y, z)")
        if np.linalg.norm(self._normal()) < 1e-9:
            raise ValueError(f"the wound's points {self.points.tolist()} do not span it")

    @property
    def axes(self) -> int:
        return len(self.points)

    def distances(self, positions: Floats) -> Floats:
        normal = self._normal()
        return np.asarray(abs((positions - self.points[0]) @ normal) / np.linalg.norm(normal))

    @property
    def normal(self) -> Floats:
        return np.asarray(self._normal() / np.linalg.norm(self._normal()))

    def _normal(self) -> Floats:
        first, *second = self.points[1:] - self.points[0]
        return np.cross(first, second[0]) if second else np.array([-first[1], first[0]])


@dataclass(frozen=True, eq=False)
class Point:
    """A small wound at (x, y) or (x, y, z), which cells reach from all sides."""

    centre: Floats

    def __post_init__(self) -> None:
        if _coordinates(self, "centre", 1).size not in (2, 3):
            raise ValueError(f"a point wound is (x, y) or (x, y, z), not {self.centre.tolist()}")

    @property
    def axes(self) -> int:
        return self.centre.size

    def distances(self, positions: Floats) -> Floats:
        return np.asarray(np.linalg.norm(positions - self.centre, axis=1))


@dataclass(frozen=True, eq=False)
class Outline:
    """A wound drawn as a polygon, (vertices, 2). Distances inside it are negative."""

    vertices: Floats
    axes = 2

    def __post_init__(self) -> None:
        count, axes = _coordinates(self, "vertices", 2).shape
        number("the number of the wound's vertices", count, least=3, most=MOST_VERTICES)
        if axes != 2 or np.linalg.matrix_rank(self.vertices - self.vertices[0], tol=1e-6) < 2:
            raise ValueError("a wound's outline needs vertices (x, y) that are not all in one line")

    def __getstate__(self) -> dict[str, Floats]:
        return {"vertices": self.vertices}  # the grid is large, and is soon made again

    @property
    def centre(self) -> Floats:
        return np.asarray((self.vertices.min(axis=0) + self.vertices.max(axis=0)) / 2)

    def distances(self, positions: Floats) -> Floats:
        offsets, sign = self._offsets(positions @ np.array([1, 1j]))
        return np.asarray(sign * np.abs(offsets))

    @cached_property
    def grid(self) -> tuple[Floats, float]:
        """The plane tangent to the distance at each node, and the reach of the grid's inner half.

        Nodes thin out with distance from the centre, as the distance's curvature does.
        """
        halfway = GRID_HALFWAY * np.linalg.norm(self.vertices - self.centre, axis=1).max()
        steps = (2 * np.arange(GRID_SIDE) + 1) / GRID_SIDE - 1
        outwards = np.maximum.outer(abs(steps), abs(steps))
        nodes = (steps[:, None] + 1j * steps) * halfway / (1 - outwards)
        offsets, sign = self._offsets(nodes + complex(*self.centre))
        away = sign * np.sign(offsets)
        constant = sign * np.abs(offsets) - (away.conj() * nodes).real
        return np.stack([away.real, away.imag, constant], axis=-1), float(halfway)

    def _offsets(self, places: Any) -> tuple[Any, Floats]:
        """From the nearest point of the outline to each place, as x + iy; and -1 for inside."""
        corners = self.vertices @ np.array([1, 1j])
        nearest, inside = places - corners[0], np.zeros(places.shape, bool)
        for start, end in zip(corners, np.roll(corners, -1), strict=True):
            if abs(edge := end - start) < 1e-100:
                continue
            relative = places - start
            along = relative / edge  # its imaginary part is positive to the left of the edge
            offset = relative - along.real.clip(0, 1) * edge
            nearest = np.where(np.abs(offset) < np.abs(nearest), offset, nearest)
            spans = (places.imag >= start.imag) != (places.imag >= end.imag)
            inside ^= spans & (along.imag * edge.imag > 0)
        return nearest, np.where(inside, -1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Direction:
    """A known direction in 1, 2 or 3 axes, as in a chemotaxis chamber, in place of a wound."""

    vector: Floats

    def __post_init__(self) -> None:
        vector = real_array("direction", self.vector, ndim=(0, 1), least=-LARGEST, most=LARGEST)
        if not 1 <= vector.size <= 3 or np.linalg.norm(vector) < 1e-9:
            raise ValueError(f"direction must be 1 to 3 numbers, not all 0, not {vector.tolist()}")
        object.__setattr__(self, "vector", vector.ravel() / np.linalg.norm(vector))

    @property
    def axes(self) -> int:
        return self.vector.size

    def distances(self, positions: Floats) -> Floats:
        """How far each lies behind the foremost."""
        along = positions @ self.vector
        return np.asarray(np.fmax.reduce(along, initial=-np.inf) - along)


Wound: TypeAlias = Line | Point | Outline | Direction


def as_wound(given: Any) -> Wound:
    """One point is a Point, two (x, y) or three (x, y, z) are a Line, and more are an Outline."""
    if isinstance(given, Wound):
        return given
    points = real_array("wound", given, ndim=(1, 2))
    if points.ndim == 1 or len(points) == 1:
        return Point(points.ravel())
    return Line(points) if len(points) <= points.shape[1] else Outline(points)


def points_from_text(text: str) -> Floats:
    """Points as they are typed, such as "10,20 30,40"."""
    bare = re.sub(r"[)\]]\s*,|[()\[\]]", " ", text)
    points = re.split(r"[\s;]+", re.sub(r"\s*,\s*", ",", bare.strip()))
    with suppress(ValueError):
        array = np.array([point.split(",") for point in points], float)
        if array.shape[1] in (2, 3):
            return array
    raise ValueError(f"wound is {text!r}, but must be points such as '10,20' or '10,20 30,40'")


def direction_from_text(text: str) -> Direction:
    """A direction as it is typed, such as "1,0"."""
    try:
        vector = np.array(text.strip("()[] ").split(","), float)
    except ValueError:
        raise ValueError(f"direction is {text!r}, but must be numbers such as 1,0") from None
    return Direction(vector)


def in_core(wound: Wound | None, reflecting: bool = False) -> "_core.migration.Wound":
    if isinstance(wound, Outline):
        return _core.migration.Wound(*wound.grid)
    return _core.migration.Wound(wound.axes if isinstance(wound, Point) else 1, reflecting)


def describe(wound: Wound | None) -> str:
    if isinstance(wound, Direction):
        return f"the direction ({', '.join(f'{value:.3g}' for value in wound.vector)})"
    if isinstance(wound, Point):
        return f"a point at ({', '.join(f'{value:.4g}' for value in wound.centre)}) µm"
    if isinstance(wound, Outline):
        return f"an outline of {len(wound.vertices)} vertices"
    return "a plane" if wound is not None and wound.axes == 3 else "a straight line"
