"""Which cells are simulated for an animal, and when each is seen."""

from dataclasses import dataclass

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.migration import wounds
from cytobayes.migration.binning import measured
from cytobayes.migration.observations import Observations


@dataclass(frozen=True)
class SimulatedAnimal:
    """One animal's simulated cells, and its sightings after each cell's first."""

    times: Floats  # (snapshots,)
    places: Floats  # (cells, 2)
    origins: Floats  # (cells,)
    choices: Integers  # (cells,): for one that the first snapshot missed, the cells it may start on
    lifetimes: Integers  # (cells, 2): first and last snapshot
    snapshots: Integers  # (sightings,), as are the rest
    cells: Integers  # 0 without tracks
    values: Floats  # a distance or, on a track, its change since the cell appeared
    ages: Floats  # minutes since the cell appeared


def lay_out(animal: Observations, total_cells: int | None) -> SimulatedAnimal:
    times, snapshot, counts = animal.snapshots()
    origins: Floats
    first: Integers
    later: Integers
    cells: Integers
    choices: Integers
    if animal.tracks is None:
        total = total_cells or int(counts.max())
        missed = np.arange(total) >= counts[0]
        first, choices = np.arange(total) * ~missed, np.arange(total) * missed
        origins, lifetimes = np.zeros(total), np.tile([0, times.size - 1], (total, 1))
        later = np.flatnonzero(snapshot)
        cells = np.zeros_like(later)
    else:
        first, track = animal.track_starts()
        origins, lifetimes = animal.distances[first], np.tile(snapshot[first, None], 2)
        np.maximum.at(lifetimes[:, 1], track, snapshot)
        later = np.delete(np.arange(track.size), first)
        cells, choices = track[later], np.zeros_like(first)
    if isinstance(animal.wound, wounds.Outline):
        places = np.asarray(animal.positions)[first] - animal.wound.centre
    else:
        places = np.column_stack([animal.distances[first], np.zeros(first.size)])
    ages = (animal.times[later] - times[lifetimes[cells, 0]]).round(6)
    return SimulatedAnimal(
        times, places, origins, choices, lifetimes, snapshot[later], cells, measured(animal), ages
    )
