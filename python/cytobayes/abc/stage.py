"""One stage of sampling, and what a share of its proposals yields."""

import math
from dataclasses import dataclass, field

import numpy as np

from cytobayes import _core
from cytobayes._arguments import Floats, Integers
from cytobayes._storage import storable
from cytobayes.abc.model import Problem
from cytobayes.abc.population import Proposal

HOPELESS_RATE = 1e-4  # a stage gives up when it accepts fewer than this, ...
PATIENCE = 20  # ... by this many particles


@storable("abc.Network")
@dataclass(frozen=True, eq=False)
class Network:
    """Learned summaries, each in units of its own error."""

    centre: Floats
    scale: Floats
    reach: float
    layers: list[tuple[Floats, Floats]]

    def build(self) -> "_core.abc.Network":
        return _core.abc.Network(self.centre, self.scale, self.reach, self.layers)

    def __call__(self, outputs: Floats) -> Floats:
        summaries = np.empty((len(outputs), self.layers[-1][1].size))
        self.build().apply(outputs, summaries, 1)
        return summaries


@dataclass(frozen=True, eq=False)
class Metric:
    observed: Floats
    euclidean: bool = True
    network: Network | None = None

    def build(self) -> "_core.abc.Metric":
        if self.network is None:
            return _core.abc.Metric(self.observed, self.euclidean, None)
        return _core.abc.Metric(self.network(self.observed[None]), True, self.network.build())


@dataclass(frozen=True, eq=False)
class Harvest:
    """The proposals kept, in order, from those numbered below `end`."""

    end: int
    indices: Integers
    models: Integers
    points: Floats
    results: Floats  # a distance, or a simulator's outputs less the observed ones
    log_weights: Floats  # less the acceptance kernel; 0 in a table

    def take(self, rows: slice | Integers) -> "Harvest":
        return Harvest(self.end, *(array[rows] for array in self.arrays()))

    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.indices, self.models, self.points, self.results, self.log_weights


@dataclass(frozen=True, eq=False)
class Stage:
    """A tolerance of None keeps every proposal, with its outputs: a table."""

    seed: int
    number: int
    proposal: Proposal
    metric: Metric
    tolerance: float | None


class Worker:
    """A stage built in the core, ready to run shares of its proposals."""

    def __init__(
        self, problem: Problem, models: list["_core.abc.Model"], stage: Stage, threads: int
    ) -> None:
        self._models, self._stage = models, stage
        self._proposal = stage.proposal.build()
        self._metric = None if stage.tolerance is None else stage.metric.build()
        self._threads = 1 if problem.needs_gil else threads

    def run(self, begin: int, end: int, wanted: int, seconds: float) -> Harvest:
        stage = self._stage
        share = _core.abc.Share(
            stage.seed, stage.number, begin, end, wanted, seconds, self._threads
        )
        end, indices, models, points, results, log_weights = _core.abc.run_share(
            self._models, self._proposal, self._metric, stage.tolerance or 0.0, share
        )
        if self._metric is None:
            # Half the bytes, and no precision lost where it matters: near the data.
            results -= stage.metric.observed
            results = results.clip(-1e30, 1e30, out=results).astype(np.float32)
            log_weights = np.zeros(len(indices))
        return Harvest(end, indices, models, points, results, log_weights)


@dataclass
class Tally:
    """Gathers harvests in order, and says when a stage is over.

    Both ways of ending go by the proposals' numbers alone, and not by how they were shared out.
    """

    wanted: int
    budget: float
    found: int = 0
    end: int = 0
    gave_up_at: int | None = None
    _columns: list[np.ndarray] = field(default_factory=list)

    @property
    def harvest(self) -> Harvest:
        return Harvest(self.end, *self._columns).take(slice(self.found))

    @property
    def over(self) -> bool:
        return self.found >= self.wanted or self.gave_up_at is not None

    def allowance(self, found: int) -> int:
        """The number of the proposal by which one more must have been accepted."""
        return math.ceil(min((found + PATIENCE) / HOPELESS_RATE, self.budget))

    def add(self, harvest: Harvest) -> None:
        harvest = harvest.take(slice(self.wanted - self.found))
        arrivals = harvest.indices
        if self.found + len(arrivals) < self.wanted:
            arrivals = np.append(arrivals, harvest.end)  # the soonest that the next could come
        ranks = self.found + np.arange(len(arrivals))
        late = ranks[arrivals >= np.minimum((ranks + PATIENCE) / HOPELESS_RATE, self.budget)]
        if late.size:
            self.gave_up_at = self.allowance(int(late[0]))
        if not self._columns:  # filled in place, so that a table is never held twice
            self._columns = [
                np.empty((self.wanted, *a.shape[1:]), a.dtype) for a in harvest.arrays()
            ]
        for column, array in zip(self._columns, harvest.arrays(), strict=True):
            column[self.found : self.found + len(array)] = array
        self.found += len(harvest.indices)
        self.end = harvest.end
