"""Runs the chains of every window, on threads or an executor, until they agree or time is up."""

import bisect
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.checkpoints import Checkpoint
from cytobayes._runtime.progress import SLICE_SECONDS, Progress
from cytobayes._runtime.storage import storable
from cytobayes._runtime.threads import resolve_threads
from cytobayes.calcium.budget import THINNING, Budget
from cytobayes.calcium.prepare.window import Window
from cytobayes.calcium.sampling.diagnostics import Diagnostics, diagnose
from cytobayes.calcium.sampling.start import first_state

_Path: TypeAlias = tuple[int, int]  # a window, and one of its chains

KEPT_CURVES = 48  # at most, for each chain
CHECKPOINTS = 12  # from one look at the diagnostics to the next
UNSETTLED_RHAT = 1.3  # above this, an early stretch counts as more warm-up
STUCK_RHAT = 1.6  # above this, chains that disagree on the partition are in separate modes
STUCK_SWEEPS = 500  # if they have had this long to leave them


@storable("calcium.Chain")
@dataclass(frozen=True, eq=False)
class Chain:
    """All that is needed to carry on, wherever a chain was stopped."""

    state: dict[str, Any]
    counted_from: int  # the end of its warm-up, where the tally begins
    tally: dict[str, Any] | None = None
    curves: list[tuple[int, Floats]] = field(default_factory=list)  # of some draws, by number

    @property
    def sweep(self) -> int:
        return int(self.state["sweep"])


@storable("calcium.Run")
@dataclass(frozen=True, eq=False)
class WindowChains:
    """One window's chains."""

    chains: list[Chain]
    look: int = 0  # the next one that they are to reach
    diagnostics: Diagnostics | None = None  # once it has finished


class _Watch:
    """How chains on this process's threads show their progress and hear of Ctrl-C."""

    def __init__(self, sweeps: dict[_Path, int]) -> None:
        self.sweeps, self.stop = sweeps, False
        self._before = sum(sweeps.values())

    def made(self) -> int:
        return sum(self.sweeps.values()) - self._before


def advance(
    model: dict[str, Any],
    chain: Chain,
    until: int,
    seed: int,
    path: _Path,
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
        sweep = sampler.run(chain.counted_from, THINNING, min(until, due), SLICE_SECONDS)
        if sweep == due:
            curves = [kept for kept in curves if kept[0] % stride == 0]
            curves.append((draw, sampler.curves().astype(np.float32)))
        if watch:
            watch.sweeps[path] = sweep
    tally = sampler.tally() if sweep > chain.counted_from else None
    return Chain(sampler.state(), chain.counted_from, tally, curves)


@dataclass
class Runner:
    problems: Sequence[Window]
    budget: Budget
    checkpoint: Checkpoint
    threads: int | None
    executor: Executor | None
    progress: Progress

    def run(self) -> list[WindowChains]:
        self._models = [problem.model.checked() for problem in self.problems]
        self._looks = self.budget.looks()
        self._runs: list[WindowChains] = list(self.checkpoint.steps.get("runs", ())) or [
            WindowChains(self._new_chains(window, range(self.budget.chains), self.budget.warmup))
            for window in range(len(self.problems))
        ]
        with ExitStack() as stack:
            pool = self.executor or stack.enter_context(
                ThreadPoolExecutor(resolve_threads(self.threads))
            )
            while due := [window for window, run in enumerate(self._runs) if not run.diagnostics]:
                self._reach_next_look(pool, due)
                self._runs = [
                    run if run.diagnostics else self._judged(window)
                    for window, run in enumerate(self._runs)
                ]
        return self._runs

    def _new_chains(self, window: int, indices: range, counted_from: int) -> list[Chain]:
        generators = (np.random.default_rng([self.checkpoint.seed, window, i]) for i in indices)
        starts = (first_state(self.problems[window], rng) for rng in generators)
        return [Chain(start.checked(), counted_from) for start in starts]

    def _reach_next_look(self, pool: Executor, windows: list[int]) -> None:
        spans = {
            (window, index): range(chain.sweep, self._looks[self._runs[window].look])
            for window in windows
            for index, chain in enumerate(self._runs[window].chains)
        }
        self.progress.stage("sweeps", sum(map(len, spans.values())))
        watch = _Watch({path: span.start for path, span in spans.items()})
        # Stopping on the way changes no result, and only a checkpoint or a remote run gains by it.
        stops = CHECKPOINTS if self.checkpoint.path or self.executor else 1
        for stop in range(1, stops + 1):
            goals = {path: span.start + len(span) * stop // stops for path, span in spans.items()}
            if goals := {path: goal for path, goal in goals.items() if goal > watch.sweeps[path]}:
                self._advance(pool, goals, watch)

    def _advance(self, pool: Executor, goals: dict[_Path, int], watch: _Watch) -> None:
        local, threads = self.executor is None, self.threads
        if local:
            threads = max(resolve_threads(threads) // len(goals), 1)
        tasks: dict[_Path, Future[Chain]] = {}
        try:
            for path, goal in goals.items():
                model, chain = self._models[path[0]], self._runs[path[0]].chains[path[1]]
                settings = self.checkpoint.seed, path, threads, watch if local else None
                tasks[path] = pool.submit(advance, model, chain, goal, *settings)
            while not _finished(list(tasks.values())):
                self.progress.reach(watch.made())
            watch.sweeps.update(goals)
            self.progress.reach(watch.made())
        except BaseException:
            watch.stop = True
            for task in tasks.values():
                task.cancel()
            raise
        finally:  # after Ctrl-C or a failure too, what is finished is kept
            self._keep(tasks, waiting=local)

    def _keep(self, tasks: dict[_Path, Future[Chain]], *, waiting: bool) -> None:
        for (window, index), task in tasks.items():
            if (waiting or task.done()) and not task.cancelled() and task.exception() is None:
                chains = list(self._runs[window].chains)
                chains[index] = task.result()
                self._runs[window] = replace(self._runs[window], chains=chains)
        self.checkpoint.put("runs", list(self._runs))

    def _judged(self, window: int) -> WindowChains:
        """The run, finished or with what it should do next."""
        chains, look = self._runs[window].chains, self._runs[window].look
        sweep, counted_from = self._looks[look], chains[0].counted_from
        tallies = [chain.tally for chain in chains if chain.tally]
        found = diagnose(tallies, counted_from, sweep - counted_from, resolve_threads(self.threads))
        if found.converged or look + 1 == len(self._looks) or len(chains) > self.budget.chains:
            return WindowChains(chains, look, found)
        widest = self.budget.widest(sweep, sum(model["traces"].size for model in self._models))
        # Longer runs would stay in those modes, while many short ones give a repeatable average.
        stuck = found.worst_rhat > STUCK_RHAT and not found.agreed and found.sweeps >= STUCK_SWEEPS
        if stuck and widest >= 2 * len(chains):
            return WindowChains(
                chains + self._new_chains(window, range(len(chains), widest), counted_from), look
            )
        if found.worst_rhat > UNSETTLED_RHAT and 3 * sweep <= self._looks[-1]:
            later = bisect.bisect_left(self._looks, sweep + self.budget.min_sweeps)
            return WindowChains([Chain(chain.state, sweep) for chain in chains], later)
        return WindowChains(chains, look + 1)


def _finished(tasks: list[Future[Chain]]) -> bool:
    """Waits a moment, and raises a task's failure as soon as there is one."""
    done, waiting = wait(tasks, SLICE_SECONDS)
    for task in done:
        task.result()
    return not waiting
