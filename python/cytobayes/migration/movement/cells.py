"""A fitted model of the tracked cells, from which new tracks can be simulated."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.threads import resolve_threads
from cytobayes.migration.models import BUILT_IN, Model, law_in_core
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.steps import Steps, Timing
from cytobayes.migration.observations import Observations

# The fields of the core's Wander and Drift, in order, with their sizes.
_PER_GAIT = "on_last", "on_mean", "log_noise", "log_response", "concentration", "occupancy"
WANDER = dict.fromkeys(_PER_GAIT, _core.tracks.GAITS) | {"refresh": 1}
DRIFT = {"amplitude": 1, "away": 1, "carried": 1, "flow": 3, "carried_flow": 3}
NO_DEPLETION = np.array([0.0, 1.0])  # and any range

_THINNING = 5


@dataclass(frozen=True, eq=False)
class CellModel:
    """A few draws of the posterior, each of every parameter."""

    models: tuple[str, ...]  # (draws,)
    laws: tuple[Floats, ...]  # the parameters of each one's law
    values: dict[str, Floats]  # (draws, size), of all in WANDER and DRIFT, `paused` and `towards`
    least_noise: float
    timing: Timing

    def paused(self, paths: Paths) -> Floats:
        """The chance that the cell was in a paused gait, for each step."""
        steps, threads = Steps.of(paths, self.timing), resolve_threads(None)
        total = np.zeros(paths.minutes.size)
        for draw in range(0, len(self.models), _THINNING):
            gaits = self._cells(steps, draw, None, draw, threads).gaits()
            total += self.values["paused"][draw, gaits]
        return total / math.ceil(len(self.models) / _THINNING)

    def simulate(
        self, paths: Paths, own: Mapping[str, Model], seeds: Sequence[int], threads: int
    ) -> Iterator[Floats]:
        """For each seed, where the steps of one animal's tracks end: (steps, axes)."""
        (animal,), (spreading,) = paths.animals, self.timing.spreading(paths)
        steps, geometry = Steps.of(paths, self.timing), animal.arena.geometry
        for seed in seeds:
            draw = int(np.random.default_rng(seed).integers(len(self.models)))
            cells = self._cells(steps, draw, own, seed, threads)
            ends = cells.simulate(geometry, paths.places[paths.firsts], spreading, seed)
            yield abs(ends) if paths.by_distance and animal.animal.distances.min() >= 0 else ends

    def _cells(
        self, steps: Steps, draw: int, own: Mapping[str, Model] | None, seed: int, threads: int
    ) -> "_core.tracks.Cells":
        """With no `own` laws, a user's law gives way to its mean drift, which needs no code."""
        values = {name: self.values[name][draw] for name in (*WANDER, *DRIFT)}
        model, parameters = self.models[draw], self.laws[draw]
        if own is None and model not in BUILT_IN:
            values["amplitude"], model, parameters = (
                self.values["towards"][draw],
                "inward",
                NO_DEPLETION,
            )
        wander, drift = (np.hstack([values[name] for name in row]) for row in (WANDER, DRIFT))
        law = law_in_core(model, own or {})
        return _core.tracks.Cells(
            steps.in_core, wander, drift, law, parameters, self.least_noise, seed, threads
        )


def with_new_tracks(paths: Paths, ends: Floats) -> Observations:
    """One animal's observations, with each step ending at `ends`."""
    (own,) = paths.animals
    animal, places = own.animal, own.arena.places.copy()
    places[own.ends] = ends
    if not paths.by_distance:
        positions = places + own.arena.origin
        return Observations.from_positions(animal.times, positions, animal.wound, animal.tracks)
    if animal.positions is not None:  # its wound may need them
        return Observations(animal.times, places[:, 0].clip(0), animal.tracks)
    return Observations(animal.times, places[:, 0], animal.tracks, wound=animal.wound)


def paused_gaits(steps: Floats | Integers, speeds: Floats) -> Floats:
    """Near 1 for a gait well under a third of the speed at which cells cover their way."""
    way = (steps * speeds).sum(axis=-1, keepdims=True)
    travelling = (steps * speeds**2).sum(axis=-1, keepdims=True) / np.maximum(way, 1e-300)
    return np.asarray(1 / (1 + (3 * speeds / np.maximum(travelling, 1e-300)) ** 6))
