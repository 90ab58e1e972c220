"""Blank frames and flashes of light. The noise is Gaussian, so a single one would ruin a fit."""

import numpy as np
from numpy.typing import NDArray

from cytobayes._arguments import Floats
from cytobayes.calcium.scaling import RESTING, in_noise_units

LEAST_DEPTH = 6  # in units of the noise
RECOVERY = 0.9  # the share of the depth that one frame must make up, as no calcium could
RECENT = 100  # frames
FEWEST_FOR_FIELD = 4  # neurons, to tell what befell the whole field of view
MOST_TOWERING = 3  # frames of one trace
FLASHED = 0.8  # the share of neurons that a flash reaches


def without_glitches(traces: Floats) -> Floats:
    """A copy with NaN where a trace leaps far from its level, stays flat, and leaps back."""
    levels = in_noise_units(traces)
    glitches = np.zeros(traces.shape, bool)
    for row in np.flatnonzero((levels < -LEAST_DEPTH).any(axis=1)):
        glitches[row] = _dips(levels[row])
    # In one trace, a flash could be a quick transient, unless it towers over all the others.
    ordinary = _highest(levels, min(MOST_TOWERING, levels.shape[1] - 1)).clip(LEAST_DEPTH)
    towering = levels > 2 * ordinary
    for row in np.flatnonzero(towering.any(axis=1)):
        glitches[row] |= _dips(-levels[row]) & towering[row]
    levels = levels[~np.isnan(levels).all(axis=1)]
    if len(levels) >= FEWEST_FOR_FIELD:
        rank = int((1 - FLASHED) * len(levels))
        flashes = _dips(-np.partition(levels, rank, axis=0)[rank])
        glitches[:, flashes | (glitches.sum(axis=0) > len(levels) / 2)] = True
    return np.where(glitches, np.nan, traces)


def _highest(levels: Floats, skipped: int) -> Floats:
    return -np.partition(-levels, skipped, axis=1)[:, [skipped]]


def _dips(levels: Floats) -> NDArray[np.bool_]:
    """Marks each flat stretch far below 0 that begins and ends abruptly."""
    dips, frames = np.zeros(levels.shape, bool), np.flatnonzero(~np.isnan(levels))
    padded, end = np.concatenate([[0, 0], levels[frames], [0]]), 0
    for start in (1 + np.flatnonzero(padded[:-1].clip(max=0) - padded[1:] > LEAST_DEPTH)).tolist():
        if start < end:
            continue
        earlier, before, floor = padded[start - 2 : start + 1]
        rest, usual = np.quantile(padded[max(start - RECENT, 0) : start], [RESTING, 0.5])
        depth = min(max(usual, 0), before) - floor
        # The level at rest may have bleached, and a quick transient may be under way.
        if min(rest, before) - floor <= LEAST_DEPTH or abs(before - earlier) > depth / 3:
            continue
        end = start + 1
        while end + 1 < padded.size and abs(padded[end] - floor) < depth / 3:
            end += 1
        if padded[end] > floor + RECOVERY * depth:
            dips[frames[start - 2 : end - 2]], padded[start:end] = True, before
    return dips
