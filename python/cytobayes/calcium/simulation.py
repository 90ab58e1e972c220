"""Simulated recordings whose spikes and ensembles are known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Integers, number, resolve_seed, whole_number
from cytobayes.calcium.prepare.inputs import MOST_FRAMES, check_size
from cytobayes.calcium.recording import Recording

FIELD_UM, ENSEMBLE_RADIUS_UM = 500.0, 80.0
BURST_S = 0.35  # the s.d. of the window that smooths the firing curves
SPREAD = 0.15  # of the logarithms of the neurons' gains, noises and decays


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Recording):
    """A simulated `Recording`, with the truth behind it. Locations are in µm."""

    spikes: NDArray[np.bool_]  # (neurons, frames)
    clusters: Integers  # (neurons,)
    seed: int

    def __repr__(self) -> str:
        return f"Simulated {super().__repr__()}"


def simulate(
    neurons: int = 100,
    frames: int = 600,
    *,
    ensembles: int | None = None,
    rate_hz: float = 10.0,
    events_per_s: float = 0.4,
    noise: float = 0.3,
    decay_s: float = 0.8,
    drift: float = 0.01,
    seed: int | None = None,
) -> Simulation:
    """Neurons in patchy ensembles, each of which has its own bouts of firing.

    There are up to four ensembles by default. `noise` is the s.d. of each frame, and `drift` that
    of the baseline after one second, both relative to a typical spike's height.
    """
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import lfilter
    from scipy.special import ndtr, ndtri

    neurons = whole_number("neurons", neurons, least=1)
    frames = whole_number("frames", frames, least=2, most=MOST_FRAMES)
    ensembles = whole_number(
        "ensembles", min(4, neurons) if ensembles is None else ensembles, least=1, most=neurons
    )
    rate_hz = number("rate_hz", rate_hz, least=1e-3, most=1e4)
    chance = number("events_per_s", events_per_s, least=0, most=rate_hz) / rate_hz
    noise, drift = (
        number("noise", noise, least=0, most=1e6),
        number("drift", drift, least=0, most=1e6),
    )
    decay_s = number("decay_s", decay_s, least=1e-6, most=1e6)
    check_size(neurons, [(0, frames)], chains=0, ensembles=False)
    seed = resolve_seed(seed)
    rng = np.random.default_rng(seed)

    clusters = rng.permutation(neurons) % ensembles
    centres = rng.uniform(0, FIELD_UM, (ensembles, 2))
    locations = rng.normal(centres[clusters], ENSEMBLE_RADIUS_UM)
    curves = gaussian_filter1d(rng.standard_normal((ensembles, frames)), BURST_S * rate_hz)
    curves /= np.sqrt(np.square(curves).mean(axis=1, keepdims=True))
    spikes = rng.random((neurons, frames)) < ndtr(ndtri(chance) * np.sqrt(2) + curves)[clusters]

    gains, noises, decays = rng.lognormal(0, SPREAD, (3, neurons, 1))
    jumps = spikes * gains * rng.gamma(10, 0.1, spikes.shape)
    kept = np.exp(-1 / (decays[:, 0] * decay_s * rate_hz))
    traces = np.array(
        [lfilter([1], [1, -share], row) for share, row in zip(kept, jumps, strict=True)]
    )
    traces += rng.normal(0, drift / np.sqrt(rate_hz), traces.shape).cumsum(axis=1)
    traces += noise * noises * rng.standard_normal(traces.shape)
    names = tuple(f"simulated {index}" for index in range(neurons))
    return Simulation(traces, locations, rate_hz, names, spikes, clusters, seed)
