"""Whole calcium analyses through Python and the command, and deconvolution beside OASIS."""

import functools
import tempfile
from pathlib import Path

import numpy as np

import calcium_peers as peers
from cytobayes import _core, calcium
from timing import afresh, command, peak_mb, show, timed

FIT_SIZES = (30, 100), (124, 300), (1240, 300), (2000, 300), (124, 3000)
DECONVOLUTION_SIZES = (10, 600), (100, 600), (100, 6000), (2000, 1500)
SMALL = 100_000  # values, up to which a fit is also timed on one thread and with AVX2


def scene(neurons, frames):
    calcium.fit(calcium.simulate(6, 20), warmup=0, max_sweeps=20)  # loads SciPy
    return calcium.simulate(neurons, frames, ensembles=6, events_per_s=0.5, seed=1)


def run_figures(result):
    found = result.diagnostics
    return found.warmup + found.sweeps, "yes" if found.converged else "no", peak_mb()


def output_seconds(analysis, recording, result):
    """To save the result, to write its report, and for the command to do it all from a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.npz")
        np.savez(path, **vars(recording))
        words = "calcium", analysis, str(path), "--seed=1", f"--out={folder}/out"
        return (
            timed(result.save, Path(folder, "saved"))[0],
            timed(lambda: result.report().write(Path(folder, "report")))[0],
            timed(command, *words)[0],
        )


def fit_row(neurons, frames):
    recording = scene(neurons, frames)
    run = functools.partial(calcium.fit, recording, seed=1)
    seconds, fit = timed(run)
    row = [f"{neurons} × {frames}", seconds, *run_figures(fit)]
    row += output_seconds("fit", recording, fit)
    if neurons * frames > SMALL or "avx2" not in _core.targets():
        return [*row, "", ""]
    one_thread, _ = timed(run, threads=1)
    _core.use("avx2")
    return [*row, one_thread, timed(run)[0]]


def deconvolution_row(neurons, frames):
    recording = scene(neurons, frames)
    ours, found = timed(calcium.deconvolve, recording, seed=1, threads=1)
    figures = run_figures(found)
    peers.oasis(recording.traces[0])  # loads its libraries
    theirs, activity = timed(lambda: [peers.oasis(trace, order=1) for trace in recording.traces])
    scores = [
        np.corrcoef(np.ravel(x), recording.spikes.ravel())[0, 1] for x in (found.activity, activity)
    ]
    row = f"{neurons} × {frames}", ours, theirs, *scores, *figures
    return *row, *output_seconds("deconvolve", recording, found)


def recorded_rows(neurons):
    def ours(neuron, **budget):
        options = {"rate_hz": float(neuron["rate_hz"]), "seed": 1, "threads": 1, **budget}
        return calcium.deconvolve(neuron["dff"], **options).activity[0]

    methods = {
        "OASIS AR(2)": lambda neuron: peers.oasis(neuron["dff"].astype(float)),
        "`deconvolve`": ours,
        "with `warmup=30, max_sweeps=20`": functools.partial(ours, warmup=30, max_sweeps=20),
    }
    for name, method in methods.items():
        method(neurons[0])  # loads its libraries
        seconds, found = timed(list, map(method, neurons))
        yield name, seconds, float(np.mean(list(map(peers.spike_correlation, found, neurons))))


def main():
    run, output = ("sweeps", "converged", "peak MB"), ("save, s", "report, s", "command, s")
    header = "neurons × frames", "fit, s", *run, *output, "one thread, s", "AVX2, s"
    show("Default fits on every core", header, (afresh(fit_row, *size) for size in FIT_SIZES))
    header = "neurons × frames", "ours, s", "OASIS, s", "our r", "OASIS's r", *run, *output
    rows = (afresh(deconvolution_row, *size) for size in DECONVOLUTION_SIZES)
    show("Simulated traces deconvolved on one thread", header, rows)
    if neurons := peers.recorded_neurons():
        header = "method", "seconds", "mean r"
        show(f"{len(neurons)} recorded neurons, one thread", header, recorded_rows(neurons))


if __name__ == "__main__":
    main()
