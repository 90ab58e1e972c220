"""A quick, linear estimate of each neuron's firing that knows nothing of the other neurons."""

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats

BINS_PER_LENGTH = 3
LEAST_SIGNAL = 0.05  # the variance granted to a trace's calcium, as a share of its noise's


def wiener_firing(traces: Floats, length: float, decay: float) -> Floats:
    """(neurons, bins), with mean 0 and s.d. 1 unless flat, from traces in units of their noise.

    `length` is the time over which firing changes, and `decay` the calcium's, both in frames.
    """
    step = max(1, min(round(length / BINS_PER_LENGTH), traces.shape[1] // 2))
    seen = ~np.isnan(traces)
    starts = np.arange(0, traces.shape[1] // step * step, step)
    sums, counts = (
        np.add.reduceat(x, starts, axis=1, dtype=float) for x in (np.where(seen, traces, 0), seen)
    )
    # Frames that were dropped from most traces would tie them together.
    shared = (counts > 0).mean(axis=0) >= 0.5 * (counts > 0).mean(axis=0).max()
    sums, counts = sums[:, shared], counts[:, shared]
    if shared.sum() < 2:
        return np.zeros((len(traces), 1))
    levels = _centred(sums / np.maximum(counts, 1), counts > 0)
    kept, known = np.exp(-step / decay), (counts[:, 1:] > 0) & (counts[:, :-1] > 0)
    influx = _centred(levels[:, 1:] - kept * levels[:, :-1], known)

    # The Wiener filter for that influx, given that firing is smooth.
    bins = influx.shape[1]
    angles = 2 * np.pi * np.fft.rfftfreq(2 * bins)
    signal = (step * levels.var(axis=1, keepdims=True) - 1).clip(LEAST_SIGNAL) * (1 - kept**2)
    noise = 1 - 2 * kept * np.cos(angles) + kept**2
    gain = 1 / ((signal + noise + 1e-12) * (1 + angles**2))
    smooth = _centred(np.fft.irfft(np.fft.rfft(influx, 2 * bins) * gain)[:, :bins], known)
    return np.asarray(smooth / (smooth.std(axis=1, keepdims=True) + 1e-30))


def _centred(values: Floats, known: NDArray[np.bool_]) -> Floats:
    """Less each row's mean, and 0 where they are not known."""
    total = (values * known).sum(axis=1, keepdims=True)
    return np.asarray((values - total / known.sum(axis=1, keepdims=True).clip(1)) * known)
