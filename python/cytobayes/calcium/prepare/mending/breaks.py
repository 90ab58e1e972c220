"""Frames at which a trace jumps as no spike could make it: joined trials, or a shift in focus.

A smoothly drifting baseline cannot follow a step, and the model would fill the difference with
spikes. A break only permits a jump, and the likelihood decides on it, so a needless one is cheap.
"""

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.mending.glitches import FEWEST_FOR_FIELD
from cytobayes.calcium.prepare.noise import held
from cytobayes.kernels.calcium_model import MOST_JUMP

LEAST_STEP, LEAST_FALL = 4, 6  # in units of the noise
FIELD_SHARE, FEWEST_IN_FIELD = 0.05, 3  # of the neurons, for a break to hold for all of them
TRIALS_IN_LASTING = 5  # a step of the whole field need last only one part in this many
NO_BREAKS = np.zeros((0, 4))


def find_breaks(levels: Floats, lasting: int) -> Floats:
    """(count, 4): a neuron, a frame, and the s.d. of a jump in its calcium and in its baseline.

    `levels` are in units of the noise, and a step in one trace must outlast `lasting` frames.
    """
    levels = held(levels)
    jumps = np.diff(levels, prepend=levels[:, :1])
    falls = _falls(jumps)
    steps = _with_field(falls | _steps(levels, jumps, lasting))
    if len(levels) >= FEWEST_FOR_FIELD:
        field, moves = (np.median(each, axis=0, keepdims=True) for each in (levels, jumps))
        steps |= _steps(field, moves, lasting // TRIALS_IN_LASTING)
    # Calcium that may jump could hide a spike, so only a fall is a sign of that.
    sizes, resets = np.minimum(np.abs(jumps[steps]) + 2, MOST_JUMP), _with_field(falls)[steps]
    return np.column_stack([*np.nonzero(steps), sizes * resets, sizes])


def breaks_within(breaks: Floats, start: int, stop: int) -> Floats:
    """With frames counted from `start`."""
    return np.asarray(breaks[(start < breaks[:, 1]) & (breaks[:, 1] < stop)] - [0, start, 0, 0])


def _falls(jumps: Floats) -> NDArray[np.bool_]:
    """Calcium falls over several frames, and never in one alone."""
    from scipy.ndimage import maximum_filter

    around = maximum_filter(np.abs(jumps), footprint=[[1, 1, 1, 0, 1, 1, 1]], mode="constant")
    return np.asarray(-jumps > np.maximum(2.5 * around, LEAST_FALL))


def _steps(levels: Floats, jumps: Floats, lasting: int) -> NDArray[np.bool_]:
    """Jumps that the floor under the transients also makes. Steady firing lifts it more slowly."""
    from scipy.ndimage import grey_opening

    floors = grey_opening(levels, (1, min(lasting, 2 * levels.shape[1]) | 1))
    floors = np.pad(floors, ((0, 0), (3, 2)), mode="edge")
    shifts, sizes = (floors[:, 5:] - floors[:, :-5]) * np.sign(jumps), np.abs(jumps)
    return np.asarray((sizes > LEAST_STEP) & (shifts > 0.5 * sizes) & (shifts < 1.5 * sizes))


def _with_field(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return np.asarray(marks | (marks.sum(axis=0) >= max(FIELD_SHARE * len(marks), FEWEST_IN_FIELD)))
