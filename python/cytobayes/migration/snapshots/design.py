"""An experiment as the core simulates it, and how its sightings are binned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.abc.simulators import Setting, Simulator
from cytobayes.kernels.migration import cut_gaps
from cytobayes.migration import wounds
from cytobayes.migration.binning import POOLED_AGES, POOLED_SNAPSHOTS, age_pools
from cytobayes.migration.models import AnyModel
from cytobayes.migration.observations import Observations
from cytobayes.migration.snapshots.animals import lay_out

MOST_CELL_STEPS = 100_000_000  # in one simulation


class Design:
    """An experiment's summary: rows of cumulative histograms.

    The paper has a row for each snapshot. A `pooled` design has a few rows, each for sightings of
    about the same age, and adds each row's mean and spread.
    """

    def __init__(
        self,
        animals: Sequence[Observations],
        total_cells: Sequence[int | None],
        edges: Floats,
        dt: float,
        pooled: bool,
        reflecting: bool = False,
    ) -> None:
        parts = [lay_out(a, total) for a, total in zip(animals, total_cells, strict=True)]
        snapshots_before = np.cumsum([0, *(part.times.size for part in parts)])
        cells_before = np.cumsum([0, *(part.origins.size for part in parts)])

        def joined(field: str, offsets: Any = 0 * cells_before) -> Any:
            return np.concatenate([getattr(p, field) + offsets[i] for i, p in enumerate(parts)])

        snapshots, ages = joined("snapshots", snapshots_before), joined("ages")
        most = POOLED_SNAPSHOTS if animals[0].tracks is None else POOLED_AGES
        rows = np.unique(age_pools(ages, most) if pooled else snapshots, return_inverse=True)[1]
        by_row, sizes = np.argsort(rows, kind="stable"), np.bincount(rows)
        starts = np.cumsum(sizes) - sizes
        self.observed = _summarise(joined("values")[by_row], starts, sizes, edges, pooled)
        extremes = [extreme.reduceat(ages[by_row], starts) for extreme in (np.minimum, np.maximum)]
        self.ages = np.column_stack(extremes)

        steps, lengths = map(
            np.concatenate, zip(*(cut_gaps(p.times, dt) for p in parts), strict=True)
        )
        lifetimes = joined("lifetimes", snapshots_before)
        work = np.diff(np.cumsum(steps)[lifetimes]).sum()
        if work > MOST_CELL_STEPS:
            raise ValueError(
                f"one simulation would take {work:,} steps of cells, past the limit of "
                f"{MOST_CELL_STEPS:,}: raise dt, or fit fewer cells"
            )
        sightings = np.column_stack([snapshots, rows, joined("cells", cells_before)])
        self._wounds = [(animal.wound, reflecting) for animal in animals]
        self._arguments = (
            np.repeat(np.arange(len(parts)), np.diff(snapshots_before)),
            steps,
            lengths,
            joined("places"),
            joined("origins"),
            joined("choices"),
            lifetimes,
            sightings[np.lexsort(sightings.T[::-1])].astype(np.int32),
            animals[0].tracks is not None,
            edges[1:-1],
            sizes.size,
            pooled,
        )

    @cached_property
    def in_core(self) -> "_core.migration.Design":
        return _core.migration.Design(list(starmap(wounds.in_core, self._wounds)), *self._arguments)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "in_core"}


@dataclass(frozen=True)
class Experiment(Simulator):
    """A model's cells, seen as the design sees them."""

    model: AnyModel
    design: Design

    def in_core(self, setting: Setting) -> "_core.abc.Simulator":
        return _core.migration.simulator(self.model.in_core(), self.design.in_core)


def _summarise(
    values: Floats, starts: Integers, sizes: Integers, edges: Floats, moments: bool
) -> Floats:
    shares = np.empty((sizes.size, edges.size - 1))
    for row, start, size in zip(shares, starts.tolist(), sizes.tolist(), strict=True):
        _core.migration.histograms(values[None, start : start + size], edges[1:-1], row, 1)
    columns = [shares.cumsum(axis=1)[:, :-1]]
    if moments:
        mean = np.add.reduceat(values, starts) / sizes
        squares = np.add.reduceat((values - np.repeat(mean, sizes)) ** 2, starts)
        columns += [mean, np.sqrt(squares / sizes)]
    return np.column_stack(columns).ravel()
