"""From a user's traces and priors to the sampler's model."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._arguments import Floats, Integers
from cytobayes.calcium.priors import TIME_KERNELS, Priors
from cytobayes.calcium.space import spatial_basis
from cytobayes.kernels.calcium_model import TRAITS, CalciumModel

LANES = 16  # of the widest vector; fixed, so that every CPU cuts traces alike
MOST_FRAME_STEP = 4
MARGIN_S, SHORTEST_PIECE_S = 0.4, 8.0

_MEDIAN_STEP = 0.6745 * math.sqrt(2)  # between successive frames of unit white noise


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

    def cut(self, traces: Floats) -> Floats:
        length = self._stride + 2 * self.margin
        starts = self._stride * np.arange(self.count)
        padded = np.pad(
            traces, ((0, 0), (0, starts[-1] + length - self.frames)), constant_values=np.nan
        )
        return np.stack([padded[:, start : start + length] for start in starts], 1).reshape(
            -1, length
        )

    def join(self, rows: Floats) -> Floats:
        """Each frame from the piece in which it is farthest from a cut."""
        if self.count == 1:
            return rows
        frames = np.arange(self.frames)
        piece = ((frames - self.margin) // self._stride).clip(0, self.count - 1)
        return rows.reshape(-1, self.count, rows.shape[1])[:, piece, frames - piece * self._stride]


@dataclass(frozen=True, eq=False)
class Problem:
    """One window's usable neurons, scaled."""

    model: CalciumModel
    atoms: int
    status: list[str]  # of every neuron: "ok", "constant" or "empty"
    offsets: Floats  # of the usable ones
    scales: Floats
    frame_steps: Integers  # above 1 for a smoothed trace
    pieces: Pieces

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([status == "ok" for status in self.status])


def make_problem(
    traces: Floats,
    locations: Floats | None,
    proximity: Floats | None,
    rate_hz: float,
    priors: Priors,
    *,
    ensembles: bool,
    cut: bool = False,
) -> Problem:
    lowest, highest = np.fmin.reduce(traces, axis=1), np.fmax.reduce(traces, axis=1)
    usable = lowest < highest
    status = np.where(usable, "ok", np.where(np.isnan(lowest), "empty", "constant")).tolist()
    if not usable.any():
        raise ValueError("traces has no neuron that varies: each is constant or missing")
    traces = traces[usable]
    steps = np.ones(len(traces), int)
    if isinstance(priors.scale, str):
        steps[:] = [_frame_step(trace) for trace in traces]
        traces[np.arange(traces.shape[1]) % steps[:, None] > 0] = np.nan
    offsets, scales = _scaling(traces, priors)
    with np.errstate(over="ignore"):
        scaled = ((traces - offsets[:, None]) / scales[:, None]).astype(np.float32)
    if np.nanmax(np.abs(scaled)) > 1e6:
        raise ValueError("traces passes a million times its scale: check priors' scale and offset")
    neurons, frames = scaled.shape
    pieces = Pieces.for_lanes(neurons, frames, rate_hz) if cut else Pieces(1, frames, 0)
    model: dict[str, Any] = {
        "traces": pieces.cut(scaled),
        "pieces": pieces.count,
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
        "prior_silences": 1 / priors.spike_chance - 1,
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
    return Problem(
        CalciumModel(**model), priors.amplitude_atoms, status, offsets, scales, steps, pieces
    )


def _frame_step(trace: Floats) -> int:
    """How far apart frames must be for their noise to be independent.

    A smoothed or interpolated trace would have its noise taken for spikes. Its second differences
    are small beside its first: the ratio is 1.73 for white noise, and 1.41 for a random walk. They
    are small in a noiseless decay too, but that seldom rises.
    """
    for step in range(1, MOST_FRAME_STEP):
        first = np.diff(trace[::step])
        second = np.diff(first)
        first, second = first[~np.isnan(first)], second[~np.isnan(second)]
        if second.size < 100 or np.mean(first > 0) < 0.4:
            return step
        if np.quantile(np.abs(second), 0.75) >= 1.15 * np.quantile(np.abs(first), 0.75):
            return step
    return MOST_FRAME_STEP


def _scaling(traces: Floats, priors: Priors) -> tuple[Floats, Floats]:
    """Each neuron's rough baseline and noise. The model refines both."""
    offsets, scales = np.empty((2, len(traces)))
    for i, trace in enumerate(traces):
        seen = trace[~np.isnan(trace)]
        offsets[i] = np.partition(seen, seen.size // 5)[seen.size // 5]
        steps = np.abs(np.diff(seen))
        # Counts can be so coarse, or a trace so clean, that most steps are zero.
        noise = np.median(steps) / _MEDIAN_STEP
        scales[i] = max(noise, steps.mean() / 4, np.ptp(seen) / 1000)
    if priors.scale == "shared":
        scales[:] = max(np.median(scales), scales.max() / 100)
    elif priors.scale != "neuron":
        scales[:] = priors.scale
    if priors.offset is not None:
        offsets[:] = priors.offset
    return offsets, scales
