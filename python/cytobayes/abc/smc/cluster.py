"""Spreads a stage's proposals over any concurrent.futures.Executor."""

import functools
import math
import queue
import time
from concurrent.futures import Executor, Future
from contextlib import suppress

import cloudpickle

from cytobayes import _core
from cytobayes._runtime.progress import SLICE_SECONDS, Progress
from cytobayes._runtime.threads import resolve_threads
from cytobayes.abc.models import Problem
from cytobayes.abc.smc.quota import Quota
from cytobayes.abc.smc.stage import Accepted, Stage, Worker

SHORTEST_TASK, LONGEST_TASK = 0.04, 0.4  # seconds
FEWEST_TASKS, MOST_PENDING = 1024, 4096

Outcome = tuple[Accepted, float]  # and the seconds that it took


class Cluster:
    """An executor does not tell its size, so tasks are sized by time and kept plentiful."""

    def __init__(self, executor: Executor, threads: int | None, problem: Problem) -> None:
        self._executor, self._threads = executor, threads
        self._problem = cloudpickle.dumps(problem)  # which, unlike pickle, can send a lambda
        self._speed: float | None = None  # proposals a second, in one task
        self._rate = 1.0  # of acceptance, in the last stage

    def gather(self, stage: Stage, quota: Quota, block: int, progress: Progress) -> None:
        job = self._problem, cloudpickle.dumps(stage), self._threads
        finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        pending: dict[Future[Outcome], int] = {}
        early: dict[int, Accepted] = {}  # that wait for the shares before them
        submitted = tried = quota.end
        found, rate = quota.found, self._rate
        try:
            while not quota.over:
                # Aim a little high: a second round of tasks would cost more than the surplus.
                lacking = quota.wanted - found + 2 * math.sqrt(quota.wanted * (1 - rate))
                goal = min(tried + lacking / rate, quota.allowance(quota.wanted))
                size = self._task_size(quota.wanted / rate, block)
                most = MOST_PENDING if self._speed else 2
                while not pending or (submitted < goal and len(pending) < most):
                    future = self._executor.submit(_work, *job, submitted, submitted + size)
                    future.add_done_callback(finished.put)
                    pending[future] = submitted
                    submitted += size
                with suppress(queue.Empty):
                    future = finished.get(timeout=SLICE_SECONDS)
                    begin = pending.pop(future)
                    early[begin], seconds = future.result()
                    self._speed = (early[begin].end - begin) / max(seconds, 1e-6)
                    tried += early[begin].end - begin
                    found += len(early[begin].indices)
                    rate = (found + 1) / (tried + 1 / self._rate)
                while quota.end in early and not quota.over:
                    quota.add(early.pop(quota.end))
                progress.reach(min(found, quota.wanted))
        finally:
            for future in pending:
                future.cancel()
        self._rate = rate

    def _task_size(self, proposals: float, block: int) -> int:
        if self._speed is None:
            return block
        seconds = min(max(proposals / FEWEST_TASKS / self._speed, SHORTEST_TASK), LONGEST_TASK)
        return math.ceil(seconds * self._speed / block) * block


def _work(problem: bytes, stage: bytes, threads: int | None, begin: int, end: int) -> Outcome:
    threads = resolve_threads(threads)
    worker = Worker(*_built(problem, threads, _core.target), cloudpickle.loads(stage), threads)
    began = time.perf_counter()
    return worker.run(begin, end, end - begin, math.inf), time.perf_counter() - began


@functools.lru_cache(maxsize=4)
def _built(pickled: bytes, threads: int, target: str) -> tuple[Problem, list["_core.abc.Model"]]:
    problem = cloudpickle.loads(pickled)
    return problem, problem.build(threads)
