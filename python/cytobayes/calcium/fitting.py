"""`fit` and `deconvolve`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, cast

from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath
from cytobayes._runtime.running import Run, drive
from cytobayes._runtime.threads import resolve_threads
from cytobayes.calcium.budget import Budget
from cytobayes.calcium.posterior.ensembles import ensemble_summaries, join_windows
from cytobayes.calcium.posterior.spikes import spike_summaries
from cytobayes.calcium.prepare.inputs import Data, Windows, check_data, check_size, frame_ranges
from cytobayes.calcium.prepare.mending.mended import Mended
from cytobayes.calcium.prepare.window import Window, prepare_window
from cytobayes.calcium.priors import Priors, resolve_priors
from cytobayes.calcium.recording import Recording
from cytobayes.calcium.results import Deconvolution, EnsembleFit, WindowedFit
from cytobayes.calcium.sampling.schedule import OWNER, Runner, WindowChains

FIT_BUDGET = Budget(chains=4, warmup=250, min_sweeps=600, max_sweeps=6000)
# Frames times sweeps. The longer a trace, the less its spikes depend on what is left to mix.
DECONVOLUTION_FRAMES = 1_500_000


def fit(
    traces: ArrayLike | Recording,
    locations: ArrayLike | None = None,
    *,
    rate_hz: float | None = None,
    window: Windows | None = None,
    names: Sequence[str] | None = None,
    proximity: ArrayLike | None = None,
    priors: Priors | Mapping[str, Any] | None = None,
    chains: int | None = None,
    warmup: int | None = None,
    min_sweeps: int | None = None,
    max_sweeps: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
) -> EnsembleFit | WindowedFit:
    """Infer spikes, and the ensembles of neurons that fire together.

    Args:
        traces: Fluorescence in any units, (neurons, frames), with NaN for a missing frame. A
            `Recording` also supplies the locations, the frame rate and the names.
        locations: (neurons, 1 to 3), in any units. Neighbours are likelier to share an ensemble.
        rate_hz: Frames per second.
        window: A number of frames, or a list of (start, stop). Each window is fitted by itself,
            and the result is a `WindowedFit`. Without it, the result is an `EnsembleFit`.
        names: One for each neuron, kept in every output.
        proximity: A (neurons, neurons) correlation matrix to use instead of locations.
        priors: A `Priors`, or a dict of changes to the defaults.
        chains: How many to run (4).
        warmup: Sweeps of each that are left out (250).
        min_sweeps: Sweeps of each before the first look at the diagnostics (600).
        max_sweeps: Sweeps of each after which it stops, converged or not (6,000). If the chains
            are stuck in different partitions, that work goes to more chains instead.
        seed: Gives the same result on any threads or executor. By default, a fresh one.
        threads: For this process, and for each of an executor's tasks.
        executor: Gets a task for each chain of each window, several times over.
        checkpoint: A file in which work is kept, and from which the same call resumes.
        progress: Whether to show a bar. By default, on a terminal or in a notebook.
    """
    data = check_data(traces, rate_hz, names, locations, proximity)
    budget = FIT_BUDGET.changed(chains, warmup, min_sweeps, max_sweeps)
    ranges = frame_ranges(window, data.traces.shape[1])
    kind = "ensembles" if window is None else "windows"
    analysis = _Analysis(kind, data, ranges, resolve_priors(priors), budget)
    options = seed, threads, executor, checkpoint, progress
    found = drive(analysis.compute, OWNER, analysis.inputs(), *options)
    return cast(EnsembleFit | WindowedFit, found)


def deconvolve(
    traces: ArrayLike | Recording,
    *,
    rate_hz: float | None = None,
    names: Sequence[str] | None = None,
    priors: Priors | Mapping[str, Any] | None = None,
    cut: bool = True,
    chains: int | None = None,
    warmup: int | None = None,
    min_sweeps: int | None = None,
    max_sweeps: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
) -> Deconvolution:
    """Infer spikes with the sampler of `fit`, but with each neuron bursting by itself.

    The arguments are those of `fit`. By default, 2 chains warm up for 60 sweeps and then make at
    least 40; `max_sweeps` is 1.5 million over the frames, between 100 and 3,000. With `cut`, up
    to eight long traces are each cut into overlapping pieces that share the neuron's parameters,
    which is up to 16 times faster.
    """
    data = replace(check_data(traces, rate_hz, names), locations=None)
    most = min(max(DECONVOLUTION_FRAMES // data.traces.shape[1], 100), 3000)
    budget = Budget(2, 60, 40, most).changed(chains, warmup, min_sweeps, max_sweeps)
    ranges = frame_ranges(None, data.traces.shape[1])
    analysis = _Analysis("spikes", data, ranges, resolve_priors(priors), budget, bool(cut))
    options = seed, threads, executor, checkpoint, progress
    return cast(Deconvolution, drive(analysis.compute, OWNER, analysis.inputs(), *options))


@dataclass(frozen=True, eq=False)
class _Analysis:
    """Everything but the seed that a result depends on."""

    kind: str  # "spikes", "ensembles" or "windows"
    data: Data
    ranges: list[tuple[int, int]]
    priors: Priors
    budget: Budget
    cut: bool = False

    def __post_init__(self) -> None:
        check_size(len(self.data.traces), self.ranges, self.budget.chains, self.kind != "spikes")

    def inputs(self) -> dict[str, Any]:
        """By the names of their arguments."""
        given = {"analysis": self.kind, **vars(self.data), "window": self.ranges}
        return given | {"priors": self.priors, **vars(self.budget), "cut": self.cut}

    def compute(self, run: Run) -> Deconvolution | WindowedFit:
        data = self.data
        whole = Mended.of(data.traces, data.rate_hz, self.priors)
        mended = [whole.window(*frames) for frames in self.ranges]
        windows = list(map(self._prepared, mended))
        finished = Runner(windows, self.budget, run).finish()
        spikes = [
            self._spikes(*each, run.seed) for each in zip(mended, windows, finished, strict=True)
        ]
        if self.kind == "spikes":
            return spikes[0]
        places: dict[str, Any] = {"locations": data.locations, "proximity": data.proximity}
        threads = resolve_threads(run.threads)
        fits = [
            EnsembleFit(**vars(found) | places | ensemble_summaries(found, chains, threads))
            for found, chains in zip(spikes, finished, strict=True)
        ]
        return join_windows(fits) if self.kind == "windows" else fits[0]

    def _prepared(self, mended: Mended) -> Window:
        data, ensembles = self.data, self.kind != "spikes"
        try:
            return prepare_window(
                mended.traces,
                data.locations,
                data.proximity,
                data.rate_hz,
                self.priors,
                ensembles=ensembles,
                cut=self.cut,
                breaks=mended.breaks,
                clipped=mended.clipped > 0,
            )
        except ValueError as fault:
            if self.kind == "windows":
                first, last = mended.first_frame, mended.first_frame + mended.traces.shape[1] - 1
                raise ValueError(f"in frames {first} to {last}, {fault}") from None
            raise

    def _spikes(
        self, mended: Mended, window: Window, chains: WindowChains, seed: int
    ) -> Deconvolution:
        data, traces = self.data, mended.used
        found = spike_summaries(window, chains, traces, data.rate_hz, self.priors.latency_s)
        found["traits"] |= mended.counts()
        return Deconvolution(
            **found,
            traces=traces,
            rate_hz=data.rate_hz,
            names=data.names,
            first_frame=mended.first_frame,
            priors=self.priors,
            budget=self.budget,
            seed=seed,
            version=_core.version,
        )
