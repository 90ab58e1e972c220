"""Puts each trace on the sampler's scale: at rest near 0, with even, independent noise near 1."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cytobayes._arguments import Floats, Integers
from cytobayes.calcium.priors import Priors

MOST_FRAME_STEP = 4
RESTING = 0.2  # the quantile of a trace that is taken for its level at rest
CLIPPED = 0.05  # a trace with this share of its frames at its minimum has been clipped
MOST_STRETCHES, SHORTEST_STRETCH = 8, 1000  # in which that level is followed as it bleaches
VALUES_AT_ONCE = 200_000  # so that temporary arrays stay small

_MEDIAN_STEP = 0.6745 * math.sqrt(2)  # between successive frames of unit white noise


@dataclass(frozen=True, eq=False)
class Scaling:
    """Each has a row for each neuron. They are rough: the model refines baseline and noise."""

    frame_steps: Integers  # above 1 for a smoothed trace
    offsets: Floats
    scales: Floats
    rests: Floats  # the level at rest, in each of a few equal stretches
    growths: Floats  # the noise's variance is 1 + growth × height above rest, times that at rest

    @classmethod
    def of(cls, traces: Floats, priors: Priors) -> Self:
        from_data = isinstance(priors.scale, str)
        may_even = from_data and priors.shot_noise
        found = [_measure(part, from_data, may_even) for part in _parts(traces)]
        steps, offsets, scales, rests, growths = map(np.concatenate, zip(*found, strict=True))
        if priors.scale == "shared":
            scales[:] = max(np.median(scales), scales.max() / 100)
        elif priors.scale != "neuron":
            scales[:] = priors.scale
        if priors.offset is not None:
            offsets[:] = priors.offset
        return cls(steps, offsets, scales, rests, growths)

    def apply(self, traces: Floats) -> Floats:
        """Heights above rest go through Anscombe's square root, which leaves small ones alone."""
        heights = self._heights(traces)
        evened = traces - heights * (1 - 2 / (1 + np.sqrt(1 + self.growths * heights)))
        with np.errstate(over="ignore"):
            scaled = ((evened - self.offsets) / self.scales).astype(np.float32)
        if np.nanmax(np.abs(scaled)) > 1e6:
            raise ValueError(
                "traces passes a million times its scale: check priors' scale and offset"
            )
        return _thinned(scaled, self.frame_steps)

    def undo(self, scaled: Floats) -> tuple[Floats, Floats]:
        """Values in the traces' units, and their slopes in the scaled ones."""
        evened = scaled * self.scales + self.offsets
        heights = self._heights(evened)
        bends = self.growths * heights / 2
        return evened + heights * bends / 2, self.scales * (1 + bends)

    def _heights(self, traces: Floats) -> Floats:
        if not self.growths.any():
            return np.zeros_like(self.growths)
        return np.asarray((traces - _over_frames(self.rests, traces.shape[1])).clip(0))


def in_noise_units(traces: Floats) -> Floats:
    """Heights above rest. A constant trace gives NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = [(part - _quantile(part, RESTING)) / _noise(part) for part in _parts(traces)]
    return np.concatenate(parts, dtype=np.float32)


def _parts(traces: Floats) -> list[Floats]:
    return np.array_split(traces, min(math.ceil(traces.size / VALUES_AT_ONCE), len(traces)))


def _measure(traces: Floats, may_thin: bool, may_even: bool) -> tuple[Any, ...]:
    steps = _frame_steps(traces) if may_thin else np.ones((len(traces), 1), int)
    traces = _thinned(traces, steps)
    offsets, scales = _quantile(traces, RESTING), _noise(traces)
    frames = traces.shape[1]
    stretches = np.array_split(traces, min(max(frames // SHORTEST_STRETCH, 1), MOST_STRETCHES), 1)
    rests = np.hstack([_quantile(stretch, RESTING) for stretch in stretches])
    rests, growths = np.where(np.isnan(rests), offsets, rests), np.zeros_like(scales)
    if may_even and frames >= 50:
        growths = _noise_growths(_packed(traces - _over_frames(rests, frames)) / scales) / scales
        # Clipping at a floor hides the noise at rest, which would then seem to grow.
        growths *= _quantile(traces, CLIPPED) > _quantile(traces, 0)
    return steps, offsets, scales, rests, growths


def _noise(traces: Floats) -> Floats:
    """From the jumps between frames, most of which are 0 in coarse counts or a clean trace."""
    jumps = np.abs(np.diff(_packed(traces)))
    span = (np.fmax.reduce(traces, axis=1) - np.fmin.reduce(traces, axis=1))[:, None]
    floors = np.maximum(
        np.nansum(jumps, axis=1, keepdims=True) / _total(jumps >= 0).clip(1) / 4, span / 1000
    )
    return np.asarray(np.maximum(_quantile(jumps, 0.5) / _MEDIAN_STEP, floors))


def _frame_steps(traces: Floats) -> Integers:
    """How far apart frames must be for their noise to be independent.

    A smoothed or interpolated trace would have its noise taken for spikes. Its second differences
    are small beside its first: the ratio is 1.73 for white noise, and 1.41 for a random walk. They
    are small in a noiseless decay too, but that seldom bends downwards.
    """
    steps = np.ones((len(traces), 1), int)
    for step in range(1, MOST_FRAME_STEP):
        first = np.diff(traces[:, ::step])
        second = np.diff(first)
        if second.size == 0 or (steps < step).all():
            break
        seen = _total(~np.isnan(second))
        wiggles = _total(second < 0) >= 0.4 * seen
        smooth = _quantile(np.abs(second), 0.75) < 1.15 * _quantile(np.abs(first), 0.75)
        steps += (steps == step) & (seen >= 100) & wiggles & smooth
    return steps


def _noise_growths(traces: Floats) -> Floats:
    """Shot noise: how the variance of second differences rises with the level, while it decays.

    A growth counts as far as it stands out from its standard error, so even noise is left alone.
    """
    before, now, after = traces[:, :-2], traces[:, 1:-1], traces[:, 2:]
    levels, falls = ((before + now + after) / 3).clip(0), before - after
    high = levels > _quantile(levels, 0.9)
    # Only a fall about as fast as the calcium's own is free of spikes, which would pass for noise.
    rates = _quantile(np.divide(falls, levels, np.full_like(falls, np.nan), where=high), 0.6)
    used = falls > rates.clip(0) * levels
    bends = before - 2 * now + after - rates**2 / 4 * levels  # less the decay's own
    levels, squares = np.where(used, levels, 0), np.where(used, bends**2 / 6, 0)
    at_rest, slope = np.ones((len(traces), 1)), np.zeros((len(traces), 1))
    for _ in range(6):  # Gamma regression, with outliers cut off
        expected = at_rest + slope * levels
        weights, cut = used / expected**2, np.minimum(squares, 4 * expected)
        total = _total(weights) + 1e-30
        centre, mean = _total(weights * levels) / total, _total(weights * cut) / total
        spread = _total(weights * (levels - centre) ** 2) + 1e-30
        slope = (_total(weights * (levels - centre) * cut) / spread).clip(0)
        at_rest = (mean - slope * centre).clip(0.1)
    squared_z = slope**2 * spread / 2
    return np.asarray(slope / at_rest * (1 - 4 / squared_z.clip(4)))


def _thinned(traces: Floats, steps: Integers) -> Floats:
    skipped = np.arange(traces.shape[1]) % steps > 0 if steps.max() > 1 else False
    return np.where(skipped, np.nan, traces)


def _packed(traces: Floats) -> Floats:
    """With the gaps moved to the end."""
    if not (missing := np.isnan(traces)).any():
        return traces
    return np.take_along_axis(traces, missing.argsort(axis=1, kind="stable"), axis=1)


def _over_frames(knots: Floats, frames: int) -> Floats:
    """Straight lines between the middles of equal stretches."""
    if (count := knots.shape[1]) == 1:
        return knots
    middles = (np.arange(count) + 0.5) * frames / count
    return np.array([np.interp(np.arange(frames), middles, row) for row in knots])


def _total(values: NDArray[Any]) -> Floats:
    return np.asarray(values.sum(axis=1, keepdims=True))


def _quantile(values: Floats, share: float) -> Floats:
    """Of each row, without its NaN. `np.nanquantile` would loop over the rows in Python."""
    places = (share * _total(~np.isnan(values))).astype(int)
    return np.take_along_axis(np.sort(values), places, axis=1)
