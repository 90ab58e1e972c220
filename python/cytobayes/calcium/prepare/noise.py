"""Rough measures of each row of traces that may have gaps: its level at rest, and its noise."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats

RESTING = 0.2  # the quantile of a trace that is taken for its level at rest
PILE = 3  # a value this many times as common as the next one is no accident
HARMLESS = 0.05  # the share of frames that may lack their noise
VALUES_AT_ONCE = 200_000  # so that temporary arrays stay small

_MEDIAN_STEP = 0.6745 * math.sqrt(2)  # between successive frames of unit white noise


def in_noise_units(traces: Floats) -> Floats:
    """Heights above rest. A constant trace gives NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        heights = [(part - quantile(part, RESTING)) / noise(part) for part in parts(traces)]
    return np.concatenate(heights, dtype=np.float32)


def parts(traces: Floats) -> list[Floats]:
    return np.array_split(traces, min(math.ceil(traces.size / VALUES_AT_ONCE), len(traces)))


def noise(traces: Floats) -> Floats:
    """From the jumps between frames, most of which are 0 in coarse counts or a clean trace."""
    jumps, (lowest, highest) = np.abs(np.diff(packed(traces))), extremes(traces)
    mean_jump = np.nansum(jumps, axis=1, keepdims=True) / total(jumps >= 0).clip(1)
    count = np.fmin.reduce(jumps, 1, keepdims=True, where=jumps > 0, initial=np.nan)
    floors = [mean_jump / 4, (highest - lowest) / 1000, np.nan_to_num(count) / 3]
    return np.asarray(np.max([quantile(jumps, 0.5) / _MEDIAN_STEP, *floors], axis=0))


def packed(traces: Floats) -> Floats:
    """With the gaps moved to the end."""
    if not (missing := np.isnan(traces)).any():
        return traces
    return np.take_along_axis(traces, missing.argsort(axis=1, kind="stable"), axis=1)


def held(levels: Floats) -> Floats:
    """With the last level seen in each gap."""
    if (seen := ~np.isnan(levels)).all():
        return levels
    frames = np.where(seen, np.arange(seen.shape[1]), seen.argmax(axis=1, keepdims=True))
    return np.nan_to_num(np.take_along_axis(levels, np.maximum.accumulate(frames, axis=1), axis=1))


def extremes(traces: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(traces, -1, keepdims=True), np.fmax.reduce(traces, -1, keepdims=True)


def total(values: NDArray[Any]) -> Floats:
    return np.asarray(values.sum(axis=1, keepdims=True))


def quantile(values: Floats, share: float) -> Floats:
    """`np.nanquantile` would loop over the rows in Python."""
    places = (share * total(~np.isnan(values))).astype(int)
    return np.take_along_axis(np.sort(values), places, axis=1)
