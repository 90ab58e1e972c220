"""Runs stages, on this machine or on a cluster, and keeps each one's result in the checkpoint."""

import math
from dataclasses import replace

import numpy as np

from cytobayes import _core
from cytobayes._runtime.checkpoints import digest
from cytobayes._runtime.progress import SLICE_SECONDS
from cytobayes._runtime.running import Run
from cytobayes._runtime.threads import resolve_threads
from cytobayes.abc.models import Problem
from cytobayes.abc.smc.cluster import Cluster
from cytobayes.abc.smc.metric import Metric
from cytobayes.abc.smc.population import Population
from cytobayes.abc.smc.proposals import Proposal
from cytobayes.abc.smc.quota import HOPELESS_RATE, Quota
from cytobayes.abc.smc.stage import Accepted, Stage, Worker
from cytobayes.stats.weights import capped, effective_size

HEAVIEST_SCOUT = 0.05  # of its generation's weight
REPLAYED_SHARE, FEWEST_REPLAYED, MOST_REPLAYED = 1 / 16, 16, 256  # of a stage's particles


class StalledError(Exception):
    """A generation could not be filled. The message says why."""


class Sampler:
    """The generations of one problem, with at most `budget` simulations in all."""

    def __init__(
        self, problem: Problem, run: Run, budget: float = math.inf, replayable: bool = False
    ) -> None:
        self.problem, self.run, self.budget = problem, run, budget
        self._replayable = replayable
        self.history: list[Population] = []
        self.spent = 0
        self._threads = resolve_threads(run.threads)
        self._models = problem.build(self._threads)
        self._block = _core.abc.block_size(self._models)
        self._cluster = None if run.executor is None else Cluster(run, problem)

    def generation(
        self,
        proposal: Proposal,
        metric: Metric,
        tolerance: float,
        particles: int,
        scouting: bool = False,
    ) -> Population:
        """A `scouting` one only guides the next, so no particle is allowed to dominate it."""

        def compute(number: int) -> Population | str:
            return self.populate(number, proposal, metric, tolerance, particles, scouting=scouting)

        return self.record(self.run.step(compute))

    def record(self, outcome: Population | str) -> Population:
        """Add a generation to the history, or raise the reason why there is none."""
        if isinstance(outcome, str):
            raise StalledError(outcome)
        self.history.append(outcome)
        self.spent += outcome.simulations
        return outcome

    def populate(
        self,
        number: int,
        proposal: Proposal,
        metric: Metric,
        tolerance: float,
        particles: int,
        recycled: Accepted | None = None,
        scouting: bool = False,
    ) -> Population | str:
        quota = Quota(particles, self.budget - self.spent)
        if recycled is not None:
            quota.add(recycled.take(np.flatnonzero(recycled.results <= tolerance)))
        label = f"generation {len(self.history) + 1}"
        self._gather(Stage(self.run.seed, number, proposal, metric, tolerance), quota, label)
        if quota.gave_up_at is not None:
            if quota.gave_up_at >= quota.budget:
                return f"the {self.budget:,.0f} simulations ran out at tolerance {tolerance:.4g}"
            return (
                f"tolerance {tolerance:.4g} is out of reach: fewer than 1 simulation in "
                f"{1 / HOPELESS_RATE:,.0f} came within it"
            )
        found = quota.accepted
        distances = found.results[:, 0]
        # The Epanechnikov kernel enters the weight, and only the weight.
        closeness = 1 - (distances / tolerance) ** 2 if 0 < tolerance < np.inf else 1
        weights = closeness * np.exp(found.log_weights - found.log_weights.max())
        if scouting:
            weights = capped(weights, max(HEAVIEST_SCOUT, 4 / particles))
        if effective_size(weights) < min(10, particles / 4):
            return f"the population collapsed onto a few particles at tolerance {tolerance:.4g}"
        tried = int(found.indices[-1]) + 1
        return Population(
            tolerance, tried, found.models, found.points, distances, weights / weights.sum()
        )

    def unfiltered(
        self, number: int, proposal: Proposal, metric: Metric, count: int, label: str, table: bool
    ) -> Accepted:
        """`count` proposals, with their distances or, as a `table`, with their outputs."""
        quota = Quota(count, math.inf)
        tolerance = None if table else math.inf
        self._gather(Stage(self.run.seed, number, proposal, metric, tolerance), quota, label)
        found = quota.accepted
        return replace(found, end=self._whole_blocks(int(found.indices[-1]) + 1))

    def repeats_its_replays(self) -> bool:
        """Whether the user's code still gives what it gave in the checkpoint's run."""
        for stage, count, tried, expected in self.run.checkpoint.replays.values():
            quota = Quota(count, tried)
            self._gather(stage, quota, "checking the checkpoint")
            if _outcome(quota.accepted, count) != expected:
                return False
        return True

    def _keep_replay(self, stage: Stage, found: Accepted) -> None:
        """The first stage tries the code over the whole prior, and the latest near the answer."""
        size, replays = len(found.indices), self.run.checkpoint.replays
        count = min(max(int(REPLAYED_SHARE * size), FEWEST_REPLAYED), MOST_REPLAYED, size)
        tried = int(found.indices[count - 1]) + 1
        replays["latest" if replays else "first"] = stage, count, tried, _outcome(found, count)

    def _whole_blocks(self, count: int) -> int:
        return -(-count // self._block) * self._block

    def _gather(self, stage: Stage, quota: Quota, label: str) -> None:
        self.run.progress.stage(label, quota.wanted)
        if self._cluster is not None:
            self._cluster.gather(stage, quota, self._block)
        else:
            self._gather_here(stage, quota)
        if self._replayable and quota.gave_up_at is None:
            self._keep_replay(stage, quota.accepted)

    def _gather_here(self, stage: Stage, quota: Quota) -> None:
        worker = Worker(self.problem, self._models, stage, self._threads)
        while not quota.over:
            end, wanted = quota.allowance(quota.found), quota.wanted - quota.found
            if stage.tolerance is None:  # a table's rows are wide, so take few at once
                rows = max(2**20 // stage.metric.observed.size, self._threads * self._block)
                end = quota.end + min(wanted, rows)
            quota.add(worker.run(quota.end, self._whole_blocks(end), wanted, SLICE_SECONDS))
            self.run.progress.reach(quota.found)


def _outcome(found: Accepted, count: int) -> str:
    """In single precision, since another CPU may round the same code's last bits another way."""
    with np.errstate(over="ignore"):
        return digest([found.indices[:count], found.results[:count].astype(np.float32)])
