"""Steps as the likelihood takes them, however long each lasted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.memory import check_memory
from cytobayes.migration.movement.paths import Paths

MOST_CORRELATION = 0.9999
LEAST_HEADING = 0.1  # a correlation
LONG_LAG = 4  # frames
_LANES, _BYTES_PER_CHAIN_STEP = 16, 40


@dataclass(frozen=True, eq=False)
class Steps:
    """The arguments of the core's Steps. cpp/migration/tracks/steps.hpp describes each."""

    lengths: Integers
    velocity: Floats
    bearing: Floats
    distance: Floats
    minutes: Floats
    last_weight: Floats
    precision: Floats
    clear: Floats
    least_fading: Floats
    interval: float

    @classmethod
    def of(cls, paths: Paths, timing: "Timing", turn: Floats | None = None) -> Self:
        """With every step clear. `turn` has the axes to take them in, as rows."""
        moves = paths.moves - timing.spreading_moves(paths)[:, None]
        arrows = [moves / paths.minutes[:, None], paths.bearings]
        if turn is not None:
            arrows = [
                np.einsum("sj,ij->si", each, turn[: paths.axes, : paths.axes]) for each in arrows
            ]
        distances, clear = np.nan_to_num(paths.distances), np.ones_like(paths.minutes)
        (slope, precision), learning = timing.weights(paths), timing.learning(paths)
        precision = np.where(paths.follows, precision * (1 - learning), precision)
        columns = *arrows, distances, paths.minutes, slope, precision, clear, learning
        single = (np.ascontiguousarray(each, np.float32) for each in columns)
        fields: Any = paths.lengths, *single, timing.interval
        return cls(*fields)

    def only(self, for_drift: NDArray[np.bool_], for_gaits: NDArray[np.bool_]) -> Self:
        return replace(
            self, clear=for_drift.astype(np.float32), precision=self.precision * for_gaits
        )

    @cached_property
    def in_core(self) -> "_core.tracks.Steps":
        # Tracks share vectors with others of about their length, and are padded to the longest.
        frames = int(np.sort(self.lengths)[::-_LANES].sum())
        needed = frames * (_core.tracks.FRAME_BYTES + _LANES * _BYTES_PER_CHAIN_STEP)
        check_memory("these tracks", needed, "fit fewer sightings at a time")
        return _core.tracks.Steps(*self.__getstate__().values())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "in_core"}


@dataclass(frozen=True)
class Timing:
    """How a step of any duration compares with a usual one.

    The gaits describe usual frames. Other durations are scaled as they would be for cells whose
    velocity has the data's overall correlation from one frame to the next.
    """

    interval: float
    correlation: float
    lasting: float  # the part of it that is left after LONG_LAG frames
    diffusivity: float  # a rough one, along each axis

    @classmethod
    def of(cls, paths: Paths, brownian: bool) -> Self:
        wander, time = paths.moves, paths.minutes.sum()
        if paths.has_wound:
            towards = np.einsum("ij,ij", wander, paths.bearings) / time
            wander = wander - towards * paths.minutes[:, None] * paths.bearings
        wander = wander - wander.sum(axis=0) / time * paths.minutes[:, None]
        wander /= np.sqrt(paths.minutes)[:, None]
        square = np.einsum("ij,ij", wander, wander) / len(wander)

        def correlation_at(lag: int, most: float) -> float:
            pairs = np.einsum("ij,ij->i", wander[lag:], wander[:-lag])
            pairs = pairs[paths.track[lag:] == paths.track[:-lag]]
            return float(np.clip(pairs.mean() / square, 0, most)) if pairs.size and square else 0.0

        correlation = correlation_at(1, 0 if brownian else MOST_CORRELATION)
        diffusivity = float(square / (2 * paths.axes) * (1 + correlation) / (1 - correlation))
        return cls(paths.interval, correlation, correlation_at(LONG_LAG, correlation), diffusivity)

    @property
    def heading_fades(self) -> bool:
        """Whether cells keep a heading from frame to frame, but not for long."""
        return self.correlation > max(LEAST_HEADING, 2 * self.lasting)

    def learning(self, paths: Paths) -> Floats:
        """Each step's weight in the best guess, so far, of a velocity that its cell keeps.

        A slower running mean would count a cell's own direction again at each early step.
        """
        frames = paths.minutes / self.interval
        known = (paths.times - paths.times[paths.firsts][paths.track]) / self.interval + frames
        return np.asarray(self.lasting * frames / (self.lasting * known + 1 - self.lasting))

    def weights(self, paths: Paths) -> tuple[Floats, Floats]:
        """Each step's slope on the last, and the precision of what is left, over a usual step's."""
        frames, r = paths.minutes / self.interval, max(self.correlation, 1e-9)
        faded = -np.expm1(frames * np.log(r)) / (1 - r)
        variance = (frames * (1 + r) - 2 * r * faded) / (1 - r) / frames**2
        covariance = r * faded * np.roll(faded, 1) / (frames * np.roll(frames, 1)) * paths.follows
        slope = covariance / np.roll(variance, 1)
        return (slope / r).clip(max=1), (1 - r**2) / (variance - slope * covariance)

    def spreading(self, paths: Paths) -> list[float]:
        """For each animal, how fast unseen moves around a point add to the squared distance."""
        return [2 * self.diffusivity * (own.arena.unseen_axes or 0) for own in paths.animals]

    def spreading_moves(self, paths: Paths) -> Floats:
        """What they add to each step, on average."""
        if not any(rates := self.spreading(paths)):
            return np.zeros(1)
        distances = abs(paths.distances)
        squares = distances**2 + paths.of_each_animal(rates) * paths.minutes
        return np.asarray(np.sqrt(squares) - distances)
