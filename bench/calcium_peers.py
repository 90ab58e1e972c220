"""The calcium peers: plain FFBS-Gibbs in numba, OASIS, and two-stage clustering."""

import warnings
from pathlib import Path

import numba
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.stats import zscore
from sklearn.cluster import AgglomerativeClustering, KMeans

REAL_DATA = Path(__file__).parents[2] / "shared/data/calcium"


@numba.njit(fastmath=True)
def plain_gibbs(rng, traces, spikes, decay, noise, state_noise, chance, sweeps, thinning):
    """Draws the calcium given the spikes, then the spikes given the calcium. Amplitudes are 1."""
    neurons, frames = traces.shape
    draws = np.empty((sweeps // thinning, neurons, frames), np.bool_)
    means, variances = np.empty(frames), np.empty(frames)
    kick, prior_log_odds = state_noise**2, np.log(chance / (1 - chance))
    for sweep in range(sweeps):
        for i in range(neurons):
            mean, variance = 0.0, 0.0
            for t in range(frames):
                mean, variance = decay * mean + spikes[i, t], decay**2 * variance + kick
                weight = variance / (variance + noise**2)
                mean, variance = mean + weight * (traces[i, t] - mean), (1 - weight) * variance
                means[t], variances[t] = mean, variance
            later = mean + np.sqrt(variance) * rng.standard_normal()
            for t in range(frames - 1, -1, -1):
                earlier = 0.0
                if t > 0:
                    precision = 1 / variances[t - 1] + decay**2 / kick
                    pull = means[t - 1] / variances[t - 1] + decay * (later - spikes[i, t]) / kick
                    earlier = pull / precision + rng.standard_normal() / np.sqrt(precision)
                log_odds = prior_log_odds + (later - decay * earlier - 0.5) / kick
                spikes[i, t] = rng.random() * (1 + np.exp(min(-log_odds, 50.0))) < 1
                later = earlier
        draws[sweep // thinning] = spikes
    return draws


def oasis(trace, order=2):
    from oasis.functions import deconvolve

    with warnings.catch_warnings(action="ignore"):
        return np.nan_to_num(deconvolve(trace, g=(None,) * order, penalty=1)[1])


def two_stage(traces, count):
    """The labels from k-means and Ward, on raw and on deconvolved traces, told the true count."""
    methods = KMeans(count, n_init=10, random_state=0), AgglomerativeClustering(count)
    for signal in (traces, np.sqrt([oasis(trace, order=1).clip(0) for trace in traces])):
        smooth = np.nan_to_num(zscore(gaussian_filter1d(signal, 2.5), axis=1))
        yield from (method.fit_predict(smooth) for method in methods)


def recorded_neurons():
    """Traces with electrically recorded spikes, if they are beside the project."""
    found = [dict(np.load(path)) for path in sorted(REAL_DATA.glob("ground_truth/*.npz"))]
    if not found:
        print(f"\nSkipped the recorded neurons: {REAL_DATA} is absent.")
    return found


def spike_correlation(activity, neuron):
    """With the true spike counts, both smoothed by a Gaussian of 0.1 s."""
    rate = float(neuron["rate_hz"])
    counts = np.histogram(neuron["spike_times_s"] * rate, np.arange(activity.size + 1) - 0.5)[0]
    return np.corrcoef(gaussian_filter1d([activity, counts], 0.1 * rate))[0, 1]
