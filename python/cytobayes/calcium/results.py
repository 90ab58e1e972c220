"""What `deconvolve` and `fit` return."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import listing
from cytobayes._runtime.arguments import Floats, Integers, number
from cytobayes._runtime.results import Block, PrintedTable, Reportable, as_arviz
from cytobayes.calcium.budget import Budget
from cytobayes.calcium.calls import call_spikes
from cytobayes.calcium.diagnostics import Diagnostics
from cytobayes.calcium.priors import Priors

if TYPE_CHECKING:
    import pandas as pd

BAND = 0.9  # the posterior probability within a firing curve's band
FALSE_DISCOVERY_RATE, TOLERANCE_S, LEAST_SIZE = 0.05, 0.06, 0.5
_LISTED = 12  # rows in a printed table
_REMEDIES = {
    "glitches": "Blank, dimmed, flashed, saturated or repeated frames were left out of",
    "clipped": "Frames clipped at a floor were filled with noise in",
    "breaks": "The baseline was free to jump at some frames of",
}


@dataclass(frozen=True, repr=False, eq=False)
class Deconvolution(Reportable):
    """Spikes and denoised calcium. Arrays over time are (neurons, frames), in the traces' units."""

    traces: Floats  # with NaN for glitches
    rate_hz: float
    names: tuple[str, ...]
    first_frame: int  # in the whole recording, if this is a window
    status: tuple[str, ...]  # "ok", or "constant" or "empty" for a neuron that was left out
    spike_probability: Floats
    activity: Floats  # the mean of spike times amplitude
    calcium: Floats  # its posterior mean, above the baseline
    calcium_sd: Floats
    baseline: Floats
    traits: dict[str, Floats]  # each (neurons,): noise, decay_s, rise_s and more
    latency_s: float  # by which spikes are reported before their calcium rises
    diagnostics: Diagnostics
    priors: Priors
    budget: Budget
    pieces: int  # into which each trace was cut
    seed: int
    version: str

    _report = "cytobayes.calcium.report:report"

    @property
    def converged(self) -> bool:
        return self.diagnostics.converged

    @property
    def times(self) -> Floats:
        """Of each frame, in seconds since the recording began."""
        return (self.first_frame + np.arange(self.traces.shape[1])) / self.rate_hz

    def calcium_band(self, level: float = BAND) -> tuple[Floats, Floats]:
        """The low and high ends of a band for the calcium, from its posterior mean and s.d."""
        width = NormalDist().inv_cdf((1 + number("level", level, above=0, most=0.999999)) / 2)
        return self.calcium - width * self.calcium_sd, self.calcium + width * self.calcium_sd

    def spikes(
        self,
        fdr: float = FALSE_DISCOVERY_RATE,
        tolerance_s: float = TOLERANCE_S,
        least_size: float = LEAST_SIZE,
    ) -> NDArray[np.bool_]:
        """The frames that can be called spikes with an expected false share of at most `fdr`.

        A call is true if there is a spike within `tolerance_s` of it, rounded up to whole frames:
        a sure spike is seldom sure to be in any one frame. With 0, each frame is judged alone.
        Events below `least_size` times the neuron's median call are left out as likely artefacts.
        """
        return self._calls(fdr, tolerance_s, least_size) > 0

    def _calls(self, fdr: float, tolerance_s: float, least_size: float) -> Floats:
        return call_spikes(
            self._seen_chances(),
            self.activity,
            number("fdr", fdr, least=0, most=1),
            math.ceil(number("tolerance_s", tolerance_s, least=0, most=10) * self.rate_hz),
            number("least_size", least_size, least=0, most=1),
            self.traits["noise"] * np.sqrt(-np.expm1(-2 / (self.traits["decay_s"] * self.rate_hz))),
        )

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each neuron."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def spike_table(
        self,
        fdr: float = FALSE_DISCOVERY_RATE,
        tolerance_s: float = TOLERANCE_S,
        least_size: float = LEAST_SIZE,
    ) -> "pd.DataFrame":
        """A row for each called spike."""
        import pandas as pd

        calls = self._calls(fdr, tolerance_s, least_size)
        neurons, frames = called = np.nonzero(calls)
        return pd.DataFrame(
            {
                "neuron": np.array(self.names, object)[neurons],
                "frame": self.first_frame + frames,
                "time_s": self.times[frames],
                "probability": calls[called],
                "amplitude": self.activity[called] / self.spike_probability[called],
            }
        )

    def to_arviz(self) -> Any:
        """The monitored quantities' draws, as InferenceData, or as a DataTree from ArviZ 1."""
        return as_arviz(self.diagnostics.draws)

    def _seen_chances(self) -> Floats:
        """Without the prior's guesses for gaps, but for a gap's end, which the next frame shows."""
        missing = np.isnan(self.traces)
        missing[:, :-1] &= missing[:, 1:]
        return np.where(missing, 0, self.spike_probability)

    def _firing_rates(self) -> Floats:
        return np.asarray(self.spike_probability.mean(axis=1, dtype=float) * self.rate_hz)

    def _columns(self) -> dict[str, Any]:
        return {
            "neuron": self.names,
            "status": self.status,
            "events_per_s": self._firing_rates(),
            **self.traits,
        }

    def _opening(self) -> str:
        (neurons, frames), calls = self.traces.shape, self.spikes().sum()
        text = (
            f"{counted(neurons, 'neuron')} over {frames:,} frames at {self.rate_hz:.4g} Hz: about "
            f"{self._seen_chances().sum(dtype=float):,.0f} spike events, and "
            f"{calls:,} calls at a false discovery rate of "
            f"{FALSE_DISCOVERY_RATE:.0%}."
        )
        if not calls:
            text += " No event stands out from the noise, so that count may be only the prior's."
        if smoothed := int(np.sum(self.traits["frame_step"] > 1)):
            text += f" Frames were skipped in {counted(smoothed, 'trace')} with smoothed noise."
        for fault, remedy in _REMEDIES.items():
            if (counts := self.traits[fault]).any():
                traces = counted(int(np.sum(counts > 0)), "trace")
                text += f" {remedy} {traces}, at most {counts.max():,} in each."
        for reason in ("constant", "empty"):
            if left := [n for n, s in zip(self.names, self.status, strict=True) if s == reason]:
                text += f" Left out as {reason}: {listing(left, 5)}."
        return text

    def _summary(self) -> list[Block]:
        columns = self._columns()
        header = ("neuron", "events_per_s", "noise", "decay_s", "rise_s")
        rows = list(zip(*(columns[name] for name in header), strict=True))
        return [self._opening(), shortened(header, rows), self.diagnostics.verdict]


@dataclass(frozen=True, repr=False, eq=False)
class EnsembleFit(Deconvolution):
    """Spikes, and the ensembles of neurons that fire together."""

    locations: Floats | None
    proximity: Floats | None  # if the user gave one
    clusters: Integers  # (neurons,): a lone neuron has a label of its own; -1 if left out
    confidence: Floats  # (neurons,): the probability that each is in that ensemble, or alone
    similarity: Floats  # (neurons, neurons): the probability that two are in one ensemble
    ensemble_count: Floats  # entry k is the probability that there are k ensembles
    correlation: Floats  # (ensembles,): the mean over pairs of members, of their smoothed firing
    firing: Floats  # (ensembles, frames): a member's chance of a spike
    firing_band: Floats  # (2, ensembles, frames): its central 90%

    @property
    def ensembles(self) -> Integers:
        """The labels that neurons share, in the order of the arrays over ensembles."""
        return np.flatnonzero(np.bincount(self.clusters[self.clusters >= 0]) > 1)

    @property
    def alone(self) -> NDArray[np.bool_]:
        """(neurons,): whether each was fitted, but is in no ensemble."""
        return (self.clusters >= 0) & ~np.isin(self.clusters, self.ensembles)

    def _columns(self) -> dict[str, Any]:
        places = {} if self.locations is None else dict(zip("xyz", self.locations.T, strict=False))
        membership = {"ensemble": self.clusters, "alone": self.alone, "confidence": self.confidence}
        return {"neuron": self.names, **membership, **places} | super()._columns()

    def _ensemble_table(self) -> Block:
        rates, names, rows = self._firing_rates(), np.array(self.names, object), []
        for label, correlation in zip(self.ensembles, self.correlation, strict=True):
            inside = self.clusters == label
            sure, members = f"{self.confidence[inside].mean():.0%}", listing(names[inside], 3)
            rows.append(
                (label, inside.sum(), sure, f"{correlation:.2f}", rates[inside].mean(), members)
            )
        header = ("ensemble", "neurons", "confidence", "correlation", "events_per_s", "members")
        return shortened(header, sorted(rows, key=lambda row: -row[1]))

    def _finding(self) -> str:
        if not self.ensembles.size:
            return "No neurons fire together more than chance would have them."
        low, high = np.searchsorted(np.cumsum(self.ensemble_count), [0.05, 0.95])
        span = low if low == high else f"{low} to {high}"
        text = f"The best partition has {counted(self.ensembles.size, 'ensemble')}"
        if alone := int(self.alone.sum()):
            text += f", and leaves {counted(alone, 'neuron')} alone as unlike the rest or unsure"
        return f"{text}. The 90% interval for the number of ensembles is {span}."

    def _summary(self) -> list[Block]:
        opening = f"{self._opening()} {self._finding()}"
        tables = [self._ensemble_table()] if self.ensembles.size else []
        return [opening, *tables, self.diagnostics.verdict]


@dataclass(frozen=True, repr=False, eq=False)
class WindowedFit(Reportable):
    """A fit for each window. An ensemble that lasts keeps its label from window to window."""

    windows: list[EnsembleFit]

    _report = Deconvolution._report

    @property
    def names(self) -> tuple[str, ...]:
        return self.windows[0].names

    @property
    def ranges(self) -> list[tuple[int, int]]:
        """Each window's first frame, and the frame after its last."""
        return [(fit.first_frame, fit.first_frame + fit.traces.shape[1]) for fit in self.windows]

    @property
    def clusters(self) -> Integers:
        """(windows, neurons)."""
        return np.array([fit.clusters for fit in self.windows])

    @property
    def together(self) -> Floats:
        """(neurons, neurons): the share of windows in which two neurons are in one ensemble."""
        count = np.zeros((len(self.names),) * 2, np.float32)
        for labels in self.clusters:
            count += (labels[:, None] == labels) & (labels >= 0)
        return count / len(self.windows)

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.windows)

    @property
    def spike_probability(self) -> Floats:
        """(neurons, frames up to the last window's end). NaN marks frames outside every window."""
        return self._joined("spike_probability")

    @property
    def activity(self) -> Floats:
        """Laid out like `spike_probability`, and likewise averaged where windows overlap."""
        return self._joined("activity")

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each window and neuron."""
        import pandas as pd

        tables = dict(enumerate(fit.to_pandas() for fit in self.windows))
        return pd.concat(tables, names=["window"]).reset_index("window").reset_index(drop=True)

    def to_arviz(self) -> list[Any]:
        """One for each window, since windows run for different lengths."""
        return [fit.to_arviz() for fit in self.windows]

    def _joined(self, name: str) -> Floats:
        frames = max(stop for _, stop in self.ranges)
        total, count = np.zeros((len(self.names), frames)), np.zeros(frames)
        for fit, (start, stop) in zip(self.windows, self.ranges, strict=True):
            total[:, start:stop] += getattr(fit, name)
            count[start:stop] += 1
        return total / np.where(count > 0, count, np.nan)

    def _summary(self) -> list[Block]:
        blocks: list[Block] = []
        for index, (fit, (start, stop)) in enumerate(zip(self.windows, self.ranges, strict=True)):
            opening, *rest = fit._summary()
            blocks += [f"Window {index}, frames {start} to {stop - 1}. {opening}", *rest]
        return blocks


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def shortened(header: tuple[str, ...], rows: list[Any]) -> PrintedTable:
    if len(rows) > _LISTED + 1:
        rows = [*rows[:_LISTED], (f"{len(rows) - _LISTED} more", *[""] * (len(header) - 1))]
    return PrintedTable(header, rows)
