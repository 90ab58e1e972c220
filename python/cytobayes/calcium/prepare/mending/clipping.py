"""Traces that were cut off at a ceiling or a floor, and so have no noise there."""

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.noise import HARMLESS, PILE, extremes, noise, total

FEWEST_IN_TAIL = 20


def saturated(traces: Floats) -> NDArray[np.bool_]:
    """The frames at a ceiling."""
    tops = traces == extremes(traces)[1]
    tops &= total(tops) > PILE
    for row in np.flatnonzero(tops.any(axis=1)):
        others = traces[row, ~tops[row] & ~np.isnan(traces[row])]
        tops[row] &= others.size > 1 and tops[row].sum() > PILE * np.sum(others == others.max())
    return np.asarray(tops)


def with_floors_filled(traces: Floats) -> Floats:
    """With noise of the trace's own size in place of the frames at a floor.

    What is left of the noise at rest points only upwards, and would be taken for spikes.
    """
    floors, filled, rng = saturated(-traces), traces.copy(), np.random.default_rng(0)
    for row in np.flatnonzero(floors.mean(axis=1) > HARMLESS):
        filled[row, floors[row]] -= _depths(traces[row], floors[row], rng)
    return filled


def _depths(trace: Floats, at_floor: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
    """Draws from the normal noise at rest, of which the frames between clipped ones show a tail."""
    from scipy.special import ndtri

    heights = trace[1:-1][at_floor[:-2] & at_floor[2:]] - trace[at_floor][0]
    share, tail = (np.sum(heights == 0) + 1) / (heights.size + 2), heights[heights > 0]
    if tail.size >= FEWEST_IN_TAIL:
        sd = np.median(tail) / (ndtri((1 + share) / 2) - ndtri(share))
    else:
        sd = noise(trace[None, ~at_floor]).item()
    return np.asarray(sd * (ndtri(share) - ndtri(share * rng.uniform(1e-4, 1, at_floor.sum()))))
