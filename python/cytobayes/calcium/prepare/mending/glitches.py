"""Frames that say nothing of the calcium. The noise is Gaussian, so one could ruin a fit."""

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.noise import HARMLESS, PILE, RESTING, extremes, noise, total

LEAST_DEPTH = 6  # in units of the noise
RECOVERY = 0.9  # the share of the depth that one frame must make up, as no calcium could
BRIEF = 5  # frames. A longer dip is a blank only if it has lost its noise.
MOST_BLANK = 0.8  # of a trace
RECENT = 100  # frames
FEWEST_FOR_FIELD = 4  # neurons, to tell what befell the whole field of view
MOST_TOWERING = 3  # frames of one trace
FLASHED = 0.8  # the share of neurons that a flash reaches


def blanks(traces: Floats) -> NDArray[np.bool_]:
    """Frames of nearly one value, far below all others. So many could be mistaken for the rest."""
    found, ordered = np.zeros(traces.shape, bool), np.sort(traces)
    gaps = np.nan_to_num(np.diff(ordered[:, : max(int(MOST_BLANK * traces.shape[1]), 2)]))
    last = gaps.argmax(axis=1)
    for row in np.flatnonzero(last >= BRIEF):
        top, gap = ordered[row, last[row]], gaps[row, last[row]]
        if gap > (reach := 2 * (top - ordered[row, 0])):
            others = traces[[row]][:, traces[row] > top]
            if others.size > BRIEF and reach < LEAST_DEPTH * noise(others).item() < gap:
                found[row] = traces[row] <= top
    return found


def repeats(traces: Floats) -> NDArray[np.bool_]:
    """Copies of the frame before, from resampling or a dropped frame. They hide the noise."""
    jumps, (lowest, highest) = np.abs(np.diff(traces, prepend=np.nan)), extremes(traces)
    found = (jumps == 0) & (lowest < traces) & (traces < highest)
    found &= total(found) > HARMLESS * traces.shape[1]
    for row in np.flatnonzero(found.any(axis=1)):  # coarse counts also repeat, by chance
        moves = jumps[row, jumps[row] > 0]
        least = np.sum(moves < 1.5 * moves.min())
        found[row] &= PILE * least < min(found[row].sum(), moves.size)
    return np.asarray(found)


def glitches(levels: Floats, lasting: int) -> NDArray[np.bool_]:
    """Where a trace leaps far from its level, stays flat, and soon leaps back.

    `levels` are in units of the noise. A leap that lasts is a step in the baseline instead.
    """
    found = np.zeros(levels.shape, bool)
    for row in np.flatnonzero((levels < -LEAST_DEPTH).any(axis=1)):
        found[row] = _dips(levels[row], BRIEF)
    # In one trace, a flash could be a quick transient, unless it towers over all the others.
    ordinary = _highest(levels, min(MOST_TOWERING, levels.shape[1] - 1)).clip(LEAST_DEPTH)
    towering = levels > 2 * ordinary
    for row in np.flatnonzero(towering.any(axis=1)):
        found[row] |= _dips(-levels[row], lasting) & towering[row]
    levels = levels[~np.isnan(levels).all(axis=1)]
    if len(levels) >= FEWEST_FOR_FIELD:
        rank = int((1 - FLASHED) * len(levels))
        flashes = _dips(-np.partition(levels, rank, axis=0)[rank], lasting)
        found[:, flashes | (found.sum(axis=0) > len(levels) / 2)] = True
    return found


def _highest(levels: Floats, skipped: int) -> Floats:
    return -np.partition(-levels, skipped, axis=1)[:, [skipped]]


def _dips(levels: Floats, longest: int) -> NDArray[np.bool_]:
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
        while end < min(start + longest, padded.size - 1) and abs(padded[end] - floor) < depth / 3:
            end += 1
        if padded[end] > floor + RECOVERY * depth:
            dips[frames[start - 2 : end - 2]], padded[start:end] = True, before
    return dips
