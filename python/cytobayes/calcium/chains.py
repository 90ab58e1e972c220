"""Runs the chains of every window, on threads or an executor, until they agree or time is up."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cytobayes import _core
from cytobayes._arguments import Floats, whole_number
from cytobayes._checkpoint import Checkpoint
from cytobayes._progress import SLICE_SECONDS, Progress
from cytobayes._storage import storable
from cytobayes._threads import resolve_threads
from cytobayes.calcium.diagnostics import Diagnostics, diagnose
from cytobayes.calcium.problem import Problem, first_state

THINNING = 5  # sweeps between recorded draws
KEPT_CURVES = 48  # at most, for each chain
CHECKPOINTS = 12  # at least, before the first look at the diagnostics
GROWTH = 1.4  # of the run, from one look to the next
UNSETTLED_RHAT = 1.3  # above this, an early stretch counts as more warm-up


@storable("calcium.Budget")
@dataclass(frozen=True)
class Budget:
    """Sweeps for each chain. It makes at least `min_sweeps` after its warm-up, and then goes on
    until the diagnostics are good or it has made `max_sweeps`."""

    chains: int = 4
    warmup: int = 400
    min_sweeps: int = 1000
    max_sweeps: int = 10_000

    def __post_init__(self) -> None:
        whole_number("chains", self.chains, least=1, most=1024)
        whole_number("warmup", self.warmup, most=10**7)
        whole_number("min_sweeps", self.min_sweeps, least=4 * THINNING, most=10**7)
        whole_number("max_sweeps", self.max_sweeps, least=self.min_sweeps, most=10**7)

    def looks(self) -> Iterator[int]:
        """The sweeps, warm-up included, after which the diagnostics are looked at."""
        sweeps = float(self.min_sweeps)
        while sweeps * math.sqrt(GROWTH) < self.max_sweeps:
            yield self.warmup + int(sweeps) // THINNING * THINNING
            sweeps *= GROWTH
        yield self.warmup + self.max_sweeps // THINNING * THINNING


@storable("calcium.Chain")
@dataclass(frozen=True, eq=False)
class Chain:
    """All that is needed to carry on, wherever a chain was stopped."""

    state: dict[str, Any]
    counted_from: int  # the sweep at which the tally began
    tally: dict[str, Any] | None = None
    curves: list[tuple[int, Floats]] = field(default_factory=list)  # of some draws, by number

    @property
    def sweep(self) -> int:
        return int(self.state["sweep"])


@storable("calcium.Run")
@dataclass(frozen=True, eq=False)
class Run:
    """One window's chains."""

    chains: list[Chain]
    looks: int = 0  # taken so far
    diagnostics: Diagnostics | None = None  # once it has finished


@dataclass
class _Watch:
    """How chains on this process's threads show their progress and hear of Ctrl-C."""

    sweeps: dict[tuple[int, int], int] = field(default_factory=dict)
    stop: bool = False


def advance(
    model: dict[str, Any],
    chain: Chain,
    seed: int,
    path: tuple[int, int],
    warmup: int,
    until: int,
    threads: int | None,
    watch: _Watch | None,
) -> Chain:
    """The chain after `until` sweeps. This is the task that an executor runs."""
    sampler = _core.calcium.Sampler(model, chain.state, seed, path, resolve_threads(threads))
    if chain.tally is not None:
        sampler.resume_tally(chain.tally)
    sweep, curves = chain.sweep, chain.curves
    while sweep < until and not (watch and watch.stop):
        # Curves are large, so ever fewer are kept as the run grows.
        draws = max(sweep - chain.counted_from, 0) // THINNING
        stride = 2 << (draws // (2 * KEPT_CURVES)).bit_length()
        draw = (draws // stride + 1) * stride
        due = chain.counted_from + draw * THINNING if model["most_ensembles"] else until + 1
        sweep = sampler.run(warmup, THINNING, min(until, due), SLICE_SECONDS)
        if sweep == due:
            curves = [kept for kept in curves if kept[0] % stride == 0]
            curves.append((draw, sampler.curves().astype(np.float32)))
        if watch:
            watch.sweeps[path] = sweep
    return Chain(
        sampler.state(),
        chain.counted_from,
        sampler.tally() if sweep > chain.counted_from else None,
        curves,
    )


@dataclass
class Runner:
    problems: Sequence[Problem]
    budget: Budget
    checkpoint: Checkpoint
    threads: int | None
    executor: Executor | None
    progress: Progress

    def run(self) -> list[Run]:
        self._models = [problem.model.checked() for problem in self.problems]
        self._runs: list[Run] = list(self.checkpoint.steps.get("runs") or self._start())
        looks = list(self.budget.looks())
        with ExitStack() as stack:
            pool = self.executor or stack.enter_context(
                ThreadPoolExecutor(resolve_threads(self.threads))
            )
            for look, until in enumerate(looks):
                due = [
                    w
                    for w, run in enumerate(self._runs)
                    if run.looks == look and not run.diagnostics
                ]
                if not due:
                    continue
                self.progress.stage("sweeps", until)
                # Stopping on the way changes no result, and only a checkpoint or a bar gains by it.
                stops = self.checkpoint.path is not None or self.executor is not None
                pace = (
                    max(looks[0] // CHECKPOINTS, until // (2 * CHECKPOINTS), 1) if stops else until
                )
                for stop in (*range(pace, until, pace), until):
                    self._advance_all(pool, due, stop)
                for window in due:
                    self._runs[window] = self._judged(self._runs[window], until, looks[-1])
        return self._runs

    def _start(self) -> Iterator[Run]:
        for window, problem in enumerate(self.problems):
            generators = np.random.default_rng([self.checkpoint.seed, window]).spawn(
                self.budget.chains
            )
            yield Run(
                [
                    Chain(first_state(problem, rng).checked(), self.budget.warmup)
                    for rng in generators
                ]
            )

    def _advance_all(self, pool: Executor, windows: list[int], until: int) -> None:
        behind = {
            (window, index): chain
            for window in windows
            for index, chain in enumerate(self._runs[window].chains)
            if chain.sweep < until
        }
        if not behind:
            return
        watch, threads = None, self.threads
        if self.executor is None:
            watch = _Watch({path: chain.sweep for path, chain in behind.items()})
            threads = max(resolve_threads(threads) // len(behind), 1)
        tasks: dict[tuple[int, int], Future[Chain]] = {}
        try:
            for path, chain in behind.items():
                tasks[path] = pool.submit(
                    advance, self._models[path[0]], chain, self.checkpoint.seed, path,
                    self.budget.warmup, until, threads, watch,
                )  # fmt: skip
            while not _finished(list(tasks.values())):
                if watch:
                    self.progress.reach(sum(watch.sweeps.values()) // len(behind))
            self.progress.reach(until)
        finally:  # after Ctrl-C or a failure too, what is finished is kept
            if watch:
                watch.stop = True
            for task in tasks.values():
                task.cancel()
            self._keep(tasks, stopping=watch is not None)

    def _keep(self, tasks: dict[tuple[int, int], Future[Chain]], *, stopping: bool) -> None:
        for (window, index), task in tasks.items():
            if (stopping or task.done()) and not task.cancelled() and task.exception() is None:
                chains = list(self._runs[window].chains)
                chains[index] = task.result()
                self._runs[window] = replace(self._runs[window], chains=chains)
        self.checkpoint.put("runs", list(self._runs))

    def _judged(self, run: Run, sweep: int, last: int) -> Run:
        tallies = [chain.tally for chain in run.chains if chain.tally]
        counted_from = run.chains[0].counted_from
        found = diagnose(tallies, counted_from, sweep - counted_from, resolve_threads(self.threads))
        if found.converged or sweep == last:
            return Run(run.chains, run.looks + 1, found)
        if found.worst_rhat > UNSETTLED_RHAT and 3 * sweep <= last:
            return Run([Chain(chain.state, sweep) for chain in run.chains], run.looks + 1)
        return Run(run.chains, run.looks + 1)


def _finished(tasks: list[Future[Chain]]) -> bool:
    """Waits a moment, and raises a task's failure as soon as there is one."""
    done, waiting = wait(tasks, SLICE_SECONDS)
    for task in done:
        task.result()
    return not waiting
