"""One stage of sampling, and what a share of its proposals yields."""

from dataclasses import dataclass

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.abc.models import Problem
from cytobayes.abc.smc.metric import Metric
from cytobayes.abc.smc.proposals import Proposal


@dataclass(frozen=True, eq=False)
class Accepted:
    """The proposals kept, in order, from those numbered below `end`."""

    end: int
    indices: Integers
    models: Integers
    points: Floats
    results: Floats  # a distance, or a simulator's outputs less the observed ones
    log_weights: Floats  # less the acceptance kernel; 0 in a table

    def take(self, rows: slice | Integers) -> "Accepted":
        return Accepted(self.end, *(array[rows] for array in self.arrays()))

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

    def run(self, begin: int, end: int, wanted: int, seconds: float) -> Accepted:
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
        return Accepted(end, indices, models, points, results, log_weights)
