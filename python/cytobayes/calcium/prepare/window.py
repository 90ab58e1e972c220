"""From a user's traces and priors to the sampler's model."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.mending.breaks import NO_BREAKS, breaks_within
from cytobayes.calcium.prepare.noise import extremes, quantile
from cytobayes.calcium.prepare.proximity import spatial_basis
from cytobayes.calcium.prepare.scaling import Scaling
from cytobayes.calcium.priors import TIME_KERNELS, Priors
from cytobayes.kernels.calcium_model import TRAITS, CalciumModel

LANES = 16  # of the widest vector; fixed, so that every CPU cuts traces alike
MARGIN_S, SHORTEST_PIECE_S = 0.4, 8.0


@dataclass(frozen=True)
class Pieces:
    """Overlapping pieces of each trace, which let a few long traces fill the vector lanes."""

    count: int
    frames: int
    margin: int

    @classmethod
    def for_lanes(cls, neurons: int, frames: int, rate_hz: float) -> "Pieces":
        margin = max(4, math.ceil(MARGIN_S * rate_hz))
        count = min(LANES // neurons, frames // max(round(SHORTEST_PIECE_S * rate_hz), 20 * margin))
        return cls(count, frames, margin) if count > 1 else cls(1, frames, 0)

    @property
    def _stride(self) -> int:
        return math.ceil((self.frames - 2 * self.margin) / self.count)

    @property
    def _spans(self) -> list[tuple[int, int]]:
        length = self._stride + 2 * self.margin
        return [(k * self._stride, k * self._stride + length) for k in range(self.count)]

    def cut(self, traces: Floats) -> Floats:
        padding = (0, 0), (0, self._spans[-1][1] - self.frames)
        padded = np.pad(traces, padding, constant_values=np.nan)
        pieces = [padded[:, start:stop] for start, stop in self._spans]
        return np.stack(pieces, axis=1).reshape(-1, pieces[0].shape[1])

    def cut_breaks(self, breaks: Floats) -> Floats:
        by_piece = enumerate(breaks_within(breaks, *span) for span in self._spans)
        return np.vstack([own * [self.count, 1, 1, 1] + [k, 0, 0, 0] for k, own in by_piece])

    def join(self, rows: Floats) -> Floats:
        """Each frame from the piece in which it is farthest from a cut."""
        if self.count == 1:
            return rows
        frames = np.arange(self.frames)
        piece = ((frames - self.margin) // self._stride).clip(0, self.count - 1)
        return rows.reshape(-1, self.count, rows.shape[1])[:, piece, frames - piece * self._stride]


@dataclass(frozen=True, eq=False)
class Window:
    """One window's usable neurons, scaled."""

    model: CalciumModel
    atoms: int
    status: list[str]  # of every neuron: "ok", "constant" or "empty"
    scaling: Scaling  # of the usable ones
    pieces: Pieces

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([status == "ok" for status in self.status])

    @cached_property
    def peaks(self) -> Floats:
        """How high each usable neuron's scaled trace goes. Every chain's start asks."""
        return quantile(np.reshape(self.model.traces, (len(self.scaling.scales), -1)), 0.99)[:, 0]


def prepare_window(
    traces: Floats,
    locations: Floats | None,
    proximity: Floats | None,
    rate_hz: float,
    priors: Priors,
    *,
    ensembles: bool,
    cut: bool = False,
    breaks: Floats = NO_BREAKS,
    clipped: NDArray[np.bool_] | None = None,
) -> Window:
    lowest, highest = np.squeeze(extremes(traces), axis=2)
    usable = lowest < highest
    status = np.where(usable, "ok", np.where(np.isnan(lowest), "empty", "constant")).tolist()
    if not usable.any():
        raise ValueError("traces has no neuron that varies: each is constant or missing")
    traces, breaks = traces[usable], breaks[usable[breaks[:, 0].astype(int)]]
    breaks[:, 0] = np.flatnonzero(usable).searchsorted(breaks[:, 0])
    scaling = Scaling.of(traces, priors)
    if clipped is not None:  # their noise at rest is made up, so its growth cannot be measured
        scaling.growths[clipped[usable]] = 0
    scaled = scaling.apply(traces)
    neurons, frames = scaled.shape
    pieces = Pieces.for_lanes(neurons, frames, rate_hz) if cut else Pieces(1, frames, 0)
    # Smoothing makes one spike look like a short burst, so there bursts get no higher rate.
    smoothed = np.median(scaling.frame_steps) > 1
    model: dict[str, Any] = {
        "traces": pieces.cut(scaled),
        "pieces": pieces.count,
        "breaks": pieces.cut_breaks(breaks),
        "centre_priors": [
            priors.normal("noise"),
            priors.normal("gain"),
            priors.normal("decay_s", rate_hz),
            priors.normal("rise_s", rate_hz),
            priors.normal("state_noise"),
            priors.normal("drift", rate_hz**-0.5),
        ],
        "spread_priors": [priors.normal(f"{trait}_spread") for trait in TRAITS],
        "start_sd": priors.start_sd,
        "baseline_sd": priors.baseline_sd,
        "amplitude_shape": priors.amplitude_shape,
        "concentration": priors.amplitude_concentration,
        "in_burst": _chance((priors.pause_rate_hz if smoothed else priors.burst_rate_hz) / rate_hz),
        "stop": _chance(1 / (priors.burst_s * rate_hz)),
        "rate_priors": [
            (1, 1 / _chance(x / rate_hz)) for x in (priors.pause_rate_hz, 1 / priors.pause_s)
        ],
    }
    # A trait that is switched off takes a value too small to matter.
    model["centre_priors"] = np.maximum(model["centre_priors"], -30)
    if ensembles:
        basis = spatial_basis(
            neurons,
            None if locations is None else locations[usable],
            None if proximity is None else proximity[np.ix_(usable, usable)],
            priors,
        )
        model |= {
            "most_ensembles": priors.max_ensembles,
            "hyper_priors": [
                priors.normal("level"),
                priors.normal("common_sd"),
                priors.normal("ensemble_sd"),
                priors.normal("length_s", rate_hz),
                priors.normal("spatial_sd"),
            ],
            "smoothness": 1 + TIME_KERNELS.index(priors.time_kernel),
            "stick_prior": priors.normal("stick"),
            "basis": basis,
        }
    return Window(CalciumModel(**model), priors.amplitude_atoms, status, scaling, pieces)


def _chance(events_per_frame: float) -> float:
    """Of an event in a frame, kept from certainty at the slowest and fastest frame rates."""
    return min(max(events_per_frame / (1 + events_per_frame), 1e-6), 0.999)
