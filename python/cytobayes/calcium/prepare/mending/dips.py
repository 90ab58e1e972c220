"""Traces that sink below their rest. The model would take each recovery for spikes.

`levels` are in units of the noise, and each swing is judged within `lasting` frames.
"""

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.mending.breaks import TRIALS_IN_LASTING
from cytobayes.calcium.prepare.mending.glitches import FEWEST_FOR_FIELD, RECOVERY
from cytobayes.calcium.prepare.noise import extremes, held, quantile, total

LEAST_SWING = 4  # in units of the noise
LOPSIDED = 2  # a swing must be this many times any nearby one the other way
USUAL = 0.4  # the quantile that a dip falls from. With the median, one would flank each step.
DIPS_PER_PEAK = 8  # and the fewest dips, in a recording that is upside down


def check_polarity(levels: Floats, lasting: int) -> None:
    """Raise if traces dip far more often than they peak, apart from what the whole field does."""
    dips, peaks = _swings(levels, lasting)
    enough = DIPS_PER_PEAK * max(peaks.sum(), 1)
    if dips.sum() < enough:
        return
    heights = levels - quantile(levels, 0.5)
    field = _field(heights)
    gains = np.nansum(heights * field, axis=1, keepdims=True) / max(np.sum(field**2), 1)
    own_dips, _ = _swings(heights - gains * field, lasting)
    if np.sum(dips & own_dips) >= enough:
        raise ValueError(
            f"the traces look upside down, with {dips.sum():,} dips to {peaks.sum():,} peaks. "
            "Multiply them by -1 if the indicator dims as calcium rises, or leave out the dips"
        )


def dimmed(levels: Floats, lasting: int) -> NDArray[np.bool_]:
    """The frames in which most neurons sink and soon recover, as the focus or the light wavers."""
    from scipy import ndimage

    if len(levels) < FEWEST_FOR_FIELD:
        return np.zeros(levels.shape[1], bool)
    span = min(2 * lasting, levels.shape[1]) | 1
    rank = int(USUAL * span)
    # Row by row, since SciPy's quick filter takes only one dimension.
    usual = [ndimage.rank_filter(row, rank, span, mode="nearest") for row in held(levels)]
    depths = _field(np.array(usual) - levels)
    deepest = _stands_out(depths, ndimage.maximum_filter1d(-depths, span // 2))
    dips = ndimage.binary_propagation(deepest, mask=depths > 0.5)
    # A long one that begins within a frame is a trial of its own, which the baseline can follow.
    nearby = ndimage.maximum_filter1d(depths, 5)
    sudden = np.diff(depths, prepend=0) > np.fmax(RECOVERY * nearby, LEAST_SWING)
    long = ndimage.grey_opening(dips, (min(lasting // TRIALS_IN_LASTING, span),))
    return np.asarray(dips & ~ndimage.binary_propagation(sudden & long, mask=dips))


def _field(values: Floats) -> Floats:
    """Each frame's median over neurons, or 0 where they are too few to show the whole field."""
    enough = total(~np.isnan(values.T)) >= FEWEST_FOR_FIELD
    return np.where(enough, quantile(values.T, 0.5), 0)[:, 0]


def _swings(levels: Floats, lasting: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which stretches of each trace dip, and which peak."""
    length = min(lasting, levels.shape[1])
    stretches = levels[:, : levels.shape[1] // length * length].reshape(-1, length)
    (lowest, highest), middle = extremes(stretches), quantile(stretches, 0.5)
    depths, heights = middle - lowest, highest - middle
    return _stands_out(depths, heights), _stands_out(heights, depths)


def _stands_out(swings: Floats, opposite: Floats) -> NDArray[np.bool_]:
    return np.asarray(swings > np.fmax(LOPSIDED * opposite, LEAST_SWING))
