"""Puts each trace on the sampler's scale: at rest near 0, with even, independent noise near 1."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.calcium.prepare.noise import RESTING, noise, packed, parts, quantile, total
from cytobayes.calcium.priors import Priors

MOST_FRAME_STEP = 4
LEAST_KEPT = 0.33  # of a peak, three frames later, for shot noise to be measured
MOST_STRETCHES, SHORTEST_STRETCH = 8, 1000  # in which the level at rest is followed as it bleaches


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
        may_even = priors.adapts and priors.shot_noise
        found = [_measure(part, priors.adapts, may_even) for part in parts(traces)]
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


def _measure(traces: Floats, may_thin: bool, may_even: bool) -> tuple[Any, ...]:
    steps = _frame_steps(traces) if may_thin else np.ones((len(traces), 1), int)
    traces = _thinned(traces, steps)
    offsets, scales = quantile(traces, RESTING), noise(traces)
    frames = traces.shape[1]
    stretches = np.array_split(traces, min(max(frames // SHORTEST_STRETCH, 1), MOST_STRETCHES), 1)
    rests = np.hstack([quantile(stretch, RESTING) for stretch in stretches])
    rests, growths = np.where(np.isnan(rests), offsets, rests), np.zeros_like(scales)
    if may_even and frames >= 50:
        growths = _noise_growths(packed(traces - _over_frames(rests, frames)) / scales) / scales
    return steps, offsets, scales, rests, growths


def _frame_steps(traces: Floats) -> Integers:
    """How far apart frames must be for their noise to be independent.

    A smoothed or interpolated trace would have its noise taken for spikes. Its second differences
    are small beside its first: the ratio is 1.73 for white noise, and 1.41 for a random walk. They
    are small in a clean decay too, but that seldom bends downwards, or else zigzags with its noise.
    """
    steps = np.ones((len(traces), 1), int)
    for step in range(1, MOST_FRAME_STEP):
        first = np.diff(traces[:, ::step])
        second = np.diff(first)
        if second.size == 0 or (steps < step).all():
            break
        seen = total(~np.isnan(second))
        zigzags = total(np.diff(np.sign(second)) ** 2 == 4)  # 73% of white noise's
        wiggles = (total(second < 0) >= 0.4 * seen) & (zigzags < 0.6 * seen)
        smooth = quantile(np.abs(second), 0.75) < 1.15 * quantile(np.abs(first), 0.75)
        steps += (steps == step) & (seen >= 100) & wiggles & smooth
    return steps


def _noise_growths(traces: Floats) -> Floats:
    """Shot noise: how the variance of second differences rises with the level, while it decays.

    A growth counts as far as it stands out from its standard error, so even noise is left alone.
    """
    before, now, after = traces[:, :-2], traces[:, 1:-1], traces[:, 2:]
    levels, falls = ((before + now + after) / 3).clip(0), before - after
    high = levels > quantile(levels, 0.9)
    # Only a fall about as fast as the calcium's own is free of spikes, which would pass for noise.
    rates = quantile(np.divide(falls, levels, np.full_like(falls, np.nan), where=high), 0.6)
    used = falls > rates.clip(0) * levels
    bends = before - 2 * now + after - rates**2 / 4 * levels  # less the decay's own
    levels, squares = np.where(used, levels, 0), np.where(used, bends**2 / 6, 0)
    at_rest, slope = np.ones((len(traces), 1)), np.zeros((len(traces), 1))
    for _ in range(6):  # Gamma regression, with outliers cut off
        expected = at_rest + slope * levels
        weights, cut = used / expected**2, np.minimum(squares, 4 * expected)
        weight = total(weights) + 1e-30
        centre, mean = total(weights * levels) / weight, total(weights * cut) / weight
        spread = total(weights * (levels - centre) ** 2) + 1e-30
        slope = (total(weights * (levels - centre) * cut) / spread).clip(0)
        at_rest = (mean - slope * centre).clip(0.1)
    squared_z = slope**2 * spread / 2
    belief = (1 - 4 / squared_z.clip(4)) * _decays_slowly(traces) * _zigzags_when_high(traces)
    return np.asarray(slope / at_rest * belief)


def _zigzags_when_high(traces: Floats) -> Floats:
    """From 0 to 1. Noise turns back in 2 frames of 3, and a thicket of spikes in 1 of 2 at most."""
    levels, jumps = traces[:, :-2] + traces[:, 1:-1] + traces[:, 2:], np.diff(traces)
    high = levels > quantile(levels, 0.8)
    rises = jumps > quantile(np.where(high, jumps[:, 1:], np.nan), 0.5)
    turns = total(high & (rises[:, 1:] != rises[:, :-1])) / total(high).clip(1)
    return np.asarray(np.interp(turns, [0.5, 0.55], [0, 1]))


def _decays_slowly(traces: Floats) -> NDArray[np.bool_]:
    """A transient that is over in a few frames cannot be told from noise that has grown."""
    now, later = traces[:, :-4], (traces[:, 2:-2] + traces[:, 3:-1] + traces[:, 4:]) / 3
    peaks = now > quantile(now, 0.98).clip(0)
    return quantile(np.divide(later, now, np.full_like(now, np.nan), where=peaks), 0.3) > LEAST_KEPT


def _thinned(traces: Floats, steps: Integers) -> Floats:
    skipped = np.arange(traces.shape[1]) % steps > 0 if steps.max() > 1 else False
    return np.where(skipped, np.nan, traces)


def _over_frames(knots: Floats, frames: int) -> Floats:
    """Straight lines between the middles of equal stretches."""
    if (count := knots.shape[1]) == 1:
        return knots
    middles = (np.arange(count) + 0.5) * frames / count
    return np.array([np.interp(np.arange(frames), middles, row) for row in knots])
