"""Ensembles beside two-stage pipelines, calibration of spike probabilities, and real populations.

python bench/calcium_accuracy.py [simulated] [real] [calls]
"""

import sys

import numpy as np
from sklearn.metrics import adjusted_rand_score

import calcium_peers as peers
from cytobayes import calcium
from cytobayes.calcium.results import TOLERANCE_S
from timing import show

EDGES = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])


def simulated(seeds=range(4)):
    rows, chances, spikes = [], [], []
    for noise in (0.3, 0.7, 1.2):
        scores = []
        for seed in seeds:
            scene = calcium.simulate(
                100, 300, ensembles=6, events_per_s=0.3, noise=noise, seed=seed
            )
            fit = calcium.fit(scene, seed=1)
            found = fit.clusters, *peers.two_stage(scene.traces, 6)
            scores.append([fit.converged, *(adjusted_rand_score(scene.clusters, x) for x in found)])
            chances.append(fit.spike_probability), spikes.append(scene.spikes)
        converged, ours, *theirs = np.mean(scores, axis=0).tolist()
        rows.append((noise, ours, max(theirs), f"{converged:.0%}"))
    show("Adjusted Rand index", ("noise", "`fit`", "best two-stage", "converged"), rows)

    chances, spikes = np.ravel(chances), np.ravel(spikes)
    bins = np.digitize(chances, EDGES[1:-1])
    rows = [
        (
            f"{EDGES[k]:g} to {EDGES[k + 1]:g}",
            np.sum(bins == k),
            *(x[bins == k].mean() for x in (chances, spikes)),
        )
        for k in range(len(EDGES) - 1)
    ]
    show("Spike probabilities in those fits", ("bin", "frames", "mean", "share with a spike"), rows)


def population_row(name, recording, versions):
    fits = [
        calcium.fit(
            traces, recording.locations, rate_hz=recording.rate_hz, seed=1, chains=2, max_sweeps=300
        )
        for traces in versions
    ]
    pairs = np.triu_indices(len(recording.traces), 1)
    sure = np.mean([fit.similarity[pairs] > 0.9 for fit in fits])
    counts = [fit.ensembles.size for fit in fits]
    return (
        name,
        fits[0].times.size,
        len(fits),
        np.count_nonzero(counts),
        np.mean(counts),
        f"{sure:.3%}",
    )


def real():
    path = peers.REAL_DATA / "populations/zebrafish_hindbrain.npz"
    if not path.exists():
        print(f"\nSkipped the real population: {path} is absent.")
        return
    recording, rng = calcium.read(path), np.random.default_rng(0)
    traces, frames = recording.traces, recording.traces.shape[1]

    def shifted(length):
        return [np.roll(trace, rng.integers(frames))[:length] for trace in traces]

    versions = (
        ("as recorded", [traces[:, start : start + 300] for start in range(0, frames - 300, 300)]),
        ("as recorded", [traces]),
        ("shifted", (shifted(300) for _ in range(40))),
        ("shifted", (shifted(frames) for _ in range(4))),
    )
    header = "traces", "frames", "fits", "with an ensemble", "mean ensembles", "pairs over 0.9"
    rows = (population_row(name, recording, each) for name, each in versions)
    show(f"{len(traces)} neurons of a zebrafish hindbrain", header, rows)


def calls():
    """The share of calls that lie within their tolerance, and a frame, of a recorded spike."""
    rows = []
    for neuron in peers.recorded_neurons():
        found = calcium.deconvolve(neuron["dff"], rate_hz=float(neuron["rate_hz"]), seed=1)
        gaps = np.abs(found.times[:, None] - neuron["spike_times_s"]).min(axis=1)
        near = gaps <= (np.ceil(TOLERANCE_S * found.rate_hz) + 1) / found.rate_hz
        precisions = [near[found.spikes(least_size=size)[0]].mean() for size in (0.5, 0)]
        rows.append([*precisions, found.converged])
    if rows:
        header = "true calls", "with `least_size=0`", "runs that converged"
        show("Recorded neurons, as mean shares", header, [np.mean(rows, axis=0)])


if __name__ == "__main__":
    for name in sys.argv[1:] or ("simulated", "real", "calls"):
        {"simulated": simulated, "real": real, "calls": calls}[name]()
