"""Runs the chains of every window until they agree or time is up."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cytobayes._runtime.checkpoints import Owner
from cytobayes._runtime.running import Run
from cytobayes._runtime.threads import resolve_threads
from cytobayes.calcium.budget import Budget
from cytobayes.calcium.diagnostics import Diagnostics
from cytobayes.calcium.prepare.window import Window
from cytobayes.calcium.sampling.chain import Chain, ChainKey, advance
from cytobayes.calcium.sampling.convergence import agreed, diagnose
from cytobayes.calcium.sampling.start import first_state

CHECKPOINTS = 12  # from one look at the diagnostics to the next
UNSETTLED_RHAT = 1.3  # above this, an early stretch counts as more warm-up
STUCK_RHAT = 1.6  # above this, chains that disagree on the partition are in separate modes
STUCK_SWEEPS = 500  # if they have had this long to leave them


@dataclass(frozen=True, eq=False)
class WindowChains:
    """One window's chains."""

    chains: list[Chain]
    look: int = 0  # the next one that they are to reach
    diagnostics: Diagnostics | None = None  # once it has finished


OWNER = Owner("calcium 1", {"calcium.Chain": Chain, "calcium.Run": WindowChains})


class Runner:
    def __init__(self, windows: Sequence[Window], budget: Budget, run: Run) -> None:
        self._windows, self._budget, self._run = windows, budget, run
        self._models = [window.model.checked() for window in windows]
        self._looks = budget.looks()
        self._states: list[WindowChains] = list(run.checkpoint.steps.get("runs", ())) or [
            WindowChains(self._new_chains(window, range(budget.chains), budget.warmup))
            for window in range(len(windows))
        ]

    def finish(self) -> list[WindowChains]:
        while due := [window for window, each in enumerate(self._states) if not each.diagnostics]:
            self._reach_next_look(due)
            for window in due:
                self._states[window] = self._judged(window)
        return self._states

    def _new_chains(self, window: int, indices: range, counted_from: int) -> list[Chain]:
        generators = (np.random.default_rng([self._run.seed, window, i]) for i in indices)
        starts = (first_state(self._windows[window], rng) for rng in generators)
        return [Chain(start.checked(), counted_from) for start in starts]

    def _reach_next_look(self, windows: list[int]) -> None:
        spans = {
            (window, index): range(chain.sweep, self._looks[self._states[window].look])
            for window in windows
            for index, chain in enumerate(self._states[window].chains)
        }
        self._run.progress.stage("sweeps", sum(map(len, spans.values())))
        # Stopping on the way changes no result, and only a checkpoint or a remote run gains by it.
        stops = CHECKPOINTS if self._run.checkpoint.path or self._run.executor else 1
        for stop in range(1, stops + 1):
            self._advance({p: span.start + len(span) * stop // stops for p, span in spans.items()})

    def _advance(self, goals: dict[ChainKey, int]) -> None:
        chains = {key: self._states[key[0]].chains[key[1]] for key in goals}
        sweeps = {key: goal - chains[key].sweep for key, goal in goals.items()}
        tasks = {
            key: (self._models[key[0]], chains[key], goal, self._run.seed, key)
            for key, goal in goals.items()
            if sweeps[key] > 0
        }
        if tasks:
            try:
                self._run.spread(advance, tasks, self._keep, sweeps.__getitem__)
            finally:
                self._run.checkpoint.put("runs", list(self._states))

    def _keep(self, key: ChainKey, chain: Chain) -> None:
        window, index = key
        chains = list(self._states[window].chains)
        chains[index] = chain
        self._states[window] = replace(self._states[window], chains=chains)

    def _judged(self, window: int) -> WindowChains:
        """The run, finished or with what it should do next."""
        chains, look = self._states[window].chains, self._states[window].look
        sweep, counted_from = self._looks[look], chains[0].counted_from
        tallies = [chain.tally for chain in chains if chain.tally]
        found = diagnose(
            tallies, counted_from, sweep - counted_from, resolve_threads(self._run.threads)
        )
        if found.converged or look + 1 == len(self._looks) or len(chains) > self._budget.chains:
            return WindowChains(chains, look, found)
        widest = self._budget.widest(sweep, sum(model["traces"].size for model in self._models))
        # Longer runs would stay in those modes, while many short ones give a repeatable average.
        stuck = (
            found.worst_rhat > STUCK_RHAT
            and not agreed(found.agreement)
            and found.sweeps >= STUCK_SWEEPS
        )
        if stuck and widest >= 2 * len(chains):
            return WindowChains(
                chains + self._new_chains(window, range(len(chains), widest), counted_from), look
            )
        if found.worst_rhat > UNSETTLED_RHAT and 3 * sweep <= self._looks[-1]:
            later = bisect.bisect_left(self._looks, sweep + self._budget.min_sweeps)
            return WindowChains([Chain(chain.state, sweep) for chain in chains], later)
        return WindowChains(chains, look + 1)
