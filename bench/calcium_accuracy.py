"""Ensembles beside two-stage pipelines, calibration of spike probabilities, and real populations.

python bench/calcium_accuracy.py [simulated] [real]
"""

import sys

import numpy as np
from sklearn.metrics import adjusted_rand_score

import calcium_peers as peers
from cytobayes import calcium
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


def real():
    path = peers.REAL_DATA / "populations/zebrafish_hindbrain.npz"
    if not path.exists():
        print(f"\nSkipped the real population: {path} is absent.")
        return
    recording, rng = calcium.read(path), np.random.default_rng(0)
    neurons, frames = recording.traces.shape
    shifted = np.array([np.roll(trace, rng.integers(frames)) for trace in recording.traces])
    rows = []
    for name, traces in (
        ("as recorded", recording.traces),
        ("each trace shifted in time", shifted),
    ):
        for length in (300, frames):
            fit = calcium.fit(
                traces[:, :length],
                recording.locations,
                rate_hz=recording.rate_hz,
                seed=1,
                max_sweeps=1500,
            )
            sure = fit.similarity[np.triu_indices(neurons, 1)] > 0.9
            rows.append(
                (
                    name,
                    length,
                    np.bincount(fit.clusters).max(),
                    f"{sure.mean():.2%}",
                    np.sum(fit.chance <= 0.05),
                )
            )
    header = (
        "traces",
        "frames",
        "largest ensemble",
        "pairs together with probability over 0.9",
        "ensembles beyond chance",
    )
    show(f"{neurons} neurons of a zebrafish hindbrain", header, rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("simulated", "real"):
        {"simulated": simulated, "real": real}[name]()
