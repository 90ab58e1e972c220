"""Checks tracks that are simulated from a fit against the real ones."""

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.running import Run
from cytobayes._runtime.threads import resolve_threads
from cytobayes.migration.binning import POOLED_AGES, age_pools
from cytobayes.migration.checks import TrackCheck
from cytobayes.migration.movement.cells import CellModel
from cytobayes.migration.movement.likeness import Measures
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.tracks.plan import TrackPlan

SIMULATED_STEPS = 200_000  # in all, which sets the number of simulations
FEWEST_SIMULATIONS, MOST_SIMULATIONS = 4, 39


def check_tracks(plan: TrackPlan, paths: Paths, model: CellModel, run: Run) -> TrackCheck:
    count = int(np.clip(SIMULATED_STEPS // paths.track.size, FEWEST_SIMULATIONS, MOST_SIMULATIONS))
    each = paths.of_each()
    seeds = np.random.default_rng(run.seed).integers(2**63, size=(len(each), count)).tolist()
    threads = resolve_threads(run.threads)
    simulations = [
        model.simulate(own, plan.own_models, own_seeds, threads)
        for own, own_seeds in zip(each, seeds, strict=True)
    ]
    measures, histograms, measured = Measures(paths), _Histograms(paths, plan.edges), []
    shares = [histograms.of(paths.places + paths.moves)]
    run.progress.stage("checking", count)
    for parts in zip(*simulations, strict=True):
        ends = np.concatenate(parts, dtype=float)
        starts = np.where(paths.follows[:, None], np.roll(ends, 1, axis=0), paths.places)
        measured.append(measures.of(ends - starts))
        shares.append(histograms.of(ends))
        run.progress.reach(len(measured))
    likeness, band = measures.likeness(measured), np.quantile(shares[1:], [0.05, 0.5, 0.95], axis=0)
    return TrackCheck(likeness.p_value, plan.edges, histograms.ages, shares[0], band, likeness)


class _Histograms:
    """Of the change in distance since a track began, or with no wound in x, by the track's age."""

    def __init__(self, paths: Paths, edges: Floats) -> None:
        self._paths, self._edges = paths, edges
        ages = (paths.times + paths.minutes - paths.times[paths.firsts][paths.track]).round(6)
        self._rows = np.unique(age_pools(ages, POOLED_AGES), return_inverse=True)[1]
        self._counts = np.bincount(self._rows)
        ordered, last = np.sort(ages), np.cumsum(self._counts)
        self.ages = np.column_stack([ordered[last - self._counts], ordered[last - 1]])
        self._first = paths.distances_at(paths.places)[paths.firsts][paths.track]

    def of(self, ends: Floats) -> Floats:
        bins = self._edges[1:-1].searchsorted(self._paths.distances_at(ends) - self._first, "right")
        size = self._edges.size - 1
        counts = np.bincount(self._rows * size + bins, minlength=self._counts.size * size)
        return counts.reshape(-1, size) / self._counts[:, None]
