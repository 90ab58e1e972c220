"""Spreads a stage's proposals over an executor."""

import functools
import math
import time

from cytobayes import _core
from cytobayes._runtime.running import Run
from cytobayes._runtime.tasks import Job, Shared, Tasks
from cytobayes.abc.models import Problem
from cytobayes.abc.smc.quota import Quota
from cytobayes.abc.smc.stage import Accepted, Stage, Worker

SHORTEST_TASK, LONGEST_TASK = 0.04, 0.4  # seconds
FEWEST_TASKS, MOST_PENDING = 1024, 4096

Outcome = tuple[Accepted, float]  # and the seconds that it took


class Cluster:
    """An executor does not tell its size, so tasks are sized by time and kept plentiful."""

    def __init__(self, run: Run, problem: Problem) -> None:
        self._run, self._problem = run, Shared(problem)
        self._speed: float | None = None  # proposals a second, in one task
        self._rate = 1.0  # of acceptance, in the last stage

    def gather(self, stage: Stage, quota: Quota, block: int) -> None:
        shared = self._problem, Shared(stage)
        early: dict[int, Accepted] = {}  # that wait for the shares before them
        submitted = tried = quota.end
        found, rate = quota.found, self._rate
        with Tasks[int, Outcome](self._run.executor, self._run.threads) as tasks:
            while not quota.over:
                # Aim a little high: a second round of tasks would cost more than the surplus.
                lacking = quota.wanted - found + 2 * math.sqrt(quota.wanted * (1 - rate))
                goal = min(tried + lacking / rate, quota.allowance(quota.wanted))
                size = self._task_size(quota.wanted / rate, block)
                most = MOST_PENDING if self._speed else 2
                while not tasks or (submitted < goal and len(tasks) < most):
                    tasks.submit(submitted, _work, *shared, submitted, submitted + size)
                    submitted += size
                if finished := tasks.wait():
                    begin, (share, seconds) = finished
                    early[begin] = share
                    self._speed = (share.end - begin) / max(seconds, 1e-6)
                    tried += share.end - begin
                    found += len(share.indices)
                    rate = (found + 1) / (tried + 1 / self._rate)
                while quota.end in early and not quota.over:
                    quota.add(early.pop(quota.end))
                self._run.progress.reach(min(found, quota.wanted))
        self._rate = rate

    def _task_size(self, proposals: float, block: int) -> int:
        if self._speed is None:
            return block
        seconds = min(max(proposals / FEWEST_TASKS / self._speed, SHORTEST_TASK), LONGEST_TASK)
        return math.ceil(seconds * self._speed / block) * block


def _work(
    job: Job, problem: Shared[Problem], stage: Shared[Stage], begin: int, end: int
) -> Outcome:
    models = _built(problem.value, job.threads, _core.target)
    worker = Worker(problem.value, models, stage.value, job.threads)
    began = time.perf_counter()
    return worker.run(begin, end, end - begin, math.inf), time.perf_counter() - began


@functools.lru_cache(maxsize=4)
def _built(problem: Problem, threads: int, target: str) -> list["_core.abc.Model"]:
    return problem.build(threads)
