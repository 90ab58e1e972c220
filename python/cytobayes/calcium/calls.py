"""From spike probabilities to a list of spikes."""

import numpy as np

from cytobayes._runtime.arguments import Floats

VISIBLE = 3  # errors. A lower transient is too weak to make a spike sure.


def call_spikes(
    chances: Floats, activity: Floats, fdr: float, reach: int, least_size: float, errors: Floats
) -> Floats:
    """Each call's probability of a spike within `reach` frames, and 0 elsewhere.

    `errors` are the s.d. with which each neuron's trace measures the height of a lone transient.
    """
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    width = 2 * reach + 1
    nearby, sizes = (
        width * uniform_filter1d(x, width, mode="constant") for x in (chances, activity)
    )
    nearby = nearby.clip(0, 1)
    peaks = chances == maximum_filter1d(chances, width)
    peaks[:, 1:] &= chances[:, 1:] > chances[:, :-1]  # a flat top is one peak
    # Chances add up to a sure spike if they are rivals for one event, but not in a burst that the
    # prior alone has put there.
    visible = sizes > VISIBLE * errors[:, None] * nearby
    calls = _within_error_rate(np.where(peaks, nearby, chances) * visible, fdr)
    # Neuropil, motion and flaws of the model leave small events, of which it is wrongly sure.
    for row in np.flatnonzero(calls.any(axis=1)):
        frames = np.flatnonzero(calls[row])
        heights = sizes[row, frames] / nearby[row, frames]
        calls[row, frames[heights < least_size * np.median(heights)]] = 0
    return calls


def _within_error_rate(chances: Floats, fdr: float) -> Floats:
    """The most of them whose expected share of false ones is `fdr`, with 0 for the rest."""
    candidates = np.flatnonzero(chances > 0.01)
    order = candidates[np.argsort(-chances.flat[candidates], kind="stable")]
    called = order[np.cumsum(1 - chances.flat[order]) <= fdr * np.arange(1, order.size + 1)]
    calls = np.zeros(chances.shape)
    calls.flat[called] = chances.flat[called]
    return calls
