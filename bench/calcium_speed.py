"""The calcium sampler's speed: whole fits, mixing beside plain Gibbs, OASIS, and the hot steps.

python bench/calcium_speed.py [fits] [large] [mixing] [deconvolution] [short_traces] [steps]
"""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import calcium_peers as peers
from cytobayes import _core, calcium, kernels
from cytobayes.calcium.mixing import effective_size, rhat
from cytobayes.calcium.problem import make_problem
from cytobayes.calcium.start import first_state
from migration_kernels import peak_multiplies
from timing import afresh, fastest, peak_mb, show

FILTER_MULTIPLIES = 30  # for one neuron and frame, fused or not, as the source asks for them


def once(job):
    return fastest(job, repeats=1)[0]


def scene(neurons, frames):
    return calcium.simulate(neurons, frames, ensembles=6, events_per_s=0.5, seed=1)


def fit_row(neurons, frames, with_extras):
    recording, fits = scene(neurons, frames), []
    calcium.fit(scene(6, 20), warmup=0, max_sweeps=20)  # loads SciPy
    run = functools.partial(calcium.fit, recording, seed=1)
    seconds = once(lambda: fits.append(run(threads=2)))
    (fit,) = fits
    row = [
        f"{neurons} × {frames}",
        seconds,
        fit.diagnostics.warmup + fit.diagnostics.sweeps,
        fit.converged,
        peak_mb(),
    ]
    with tempfile.TemporaryDirectory() as folder:
        row += [
            once(lambda: fit.save(Path(folder, "fit"))),
            once(lambda: fit.report().write(folder)),
        ]
        if not with_extras:
            return [*row, "", "", ""]
        np.savez(Path(folder, "scene.npz"), **vars(recording))
        words = (
            f"-m cytobayes calcium fit {folder}/scene.npz --seed 1 --threads 2 --out {folder}/out"
        )
        row.append(
            once(
                lambda: subprocess.run(
                    [sys.executable, *words.split()], check=True, capture_output=True
                )
            )
        )
    row.append(once(lambda: run(threads=1)))
    if "avx2" not in _core.targets():
        return [*row, ""]
    _core.use("avx2")
    return [*row, once(lambda: run(threads=2))]


def fits(sizes=((30, 100), (124, 300), (1240, 300))):
    header = "neurons × frames", "fit, s", "sweeps", "converged", "peak MB", "save, s", "report, s"
    rows = [afresh(fit_row, *size, size[0] * size[1] < 10**5) for size in sizes]
    show(
        f"Default fits ({_core.target}, two threads)",
        (*header, "command, s", "one thread, s", "AVX2, s"),
        rows,
    )


def large():
    fits(((124, 3000), (2000, 300)))


def mixing_row(state_noise, neurons=32, frames=300, decay=0.9, noise=0.4, chance=0.04, sweeps=1000):
    """Both samplers target one posterior: of the spikes, with every parameter known."""
    rng = np.random.default_rng(0)
    jumps = (rng.random((neurons, frames)) < chance) + rng.normal(0, state_noise, (neurons, frames))
    traces = lfilter([1], [1, -decay], jumps) + rng.normal(0, noise, jumps.shape)
    traits = np.log([noise, 1 / noise, -1 / np.log(decay), 1e-9, state_noise / noise, 1e-9])
    fixed = np.column_stack([traits, np.zeros(6)])
    model = kernels.CalciumModel(traces, fixed, fixed, start_sd=state_noise / noise, baseline_sd=0)
    starts = rng.random((4, neurons, frames)) < chance

    def ours(start, seed):
        state = kernels.CalciumState(
            start,
            np.tile(traits[:, None], neurons),
            traits,
            np.zeros(6),
            [1],
            [1],
            np.full((2, neurons), chance),
            np.zeros((neurons, frames)),
        )
        sampler, draws = _core.calcium.Sampler(model.checked(), state.checked(), seed, [], 1), []
        for _ in range(sweeps // 5):
            sampler.update(["flips"] * 5 + ["spikes"])
            draws.append(sampler.state()["spikes"])
        return draws

    def plain(start, seed, sweeps=sweeps):
        settings = decay, noise, state_noise, chance, sweeps, 5
        return peers.plain_gibbs(
            np.random.Generator(np.random.SFC64(seed)), traces, start.copy(), *settings
        )

    plain(starts[0], 0, 5)
    row, unsure = [state_noise], None
    for sampler in (ours, plain):
        draws = []
        seconds = once(lambda: draws.extend(map(sampler, starts, range(4))))  # noqa: B023
        kept = np.moveaxis(np.array(draws)[:, sweeps // 25 :], (0, 1), (2, 3))
        if unsure is None:
            unsure = np.abs(kept.mean(axis=(2, 3)) - 0.5) < 0.4
        # A spike that no chain ever changes has given one draw, however constant it looks.
        moves = np.ptp(kept[unsure].astype(int), axis=(1, 2)) > 0
        sizes = np.where(moves, effective_size(kept[unsure]), 1)
        row += [
            float(np.median(sizes) / seconds),
            f"{np.mean(moves & (rhat(kept[unsure]) < 1.1)):.0%}",
        ]
    return [*row, row[1] / row[3]]


def mixing():
    header = "state noise", "ours, ESS/s", "mixed", "plain Gibbs, ESS/s", "mixed", "ratio"
    show("Uncertain spikes of 32 neurons × 300 frames", header, map(mixing_row, (0.05, 0.15, 0.3)))


def deconvolution():
    neurons = peers.recorded_neurons()

    def ours(neuron, **budget):
        options = {"rate_hz": float(neuron["rate_hz"]), "seed": 1, "threads": 1, **budget}
        return calcium.deconvolve(neuron["dff"], **options).activity[0]

    methods = {
        "OASIS AR(2)": lambda neuron: peers.oasis(neuron["dff"].astype(float)),
        "`deconvolve`": ours,
        "with `chains=1, warmup=100, max_sweeps=100`": functools.partial(
            ours, chains=1, warmup=100, max_sweeps=100
        ),
    }
    rows = []
    for name, method in methods.items() if neurons else ():
        method(neurons[0])  # loads its libraries
        found = []
        seconds = once(lambda: found.extend(map(method, neurons)))  # noqa: B023
        rows.append(
            (name, seconds, float(np.mean(list(map(peers.spike_correlation, found, neurons)))))
        )
    show(f"{len(neurons)} recorded neurons, one thread", ("method", "seconds", "mean r"), rows)


def short_traces():
    recording = scene(100, 600)
    calcium.deconvolve(scene(6, 20), warmup=0, max_sweeps=20), peers.oasis(recording.traces[0])
    methods = {
        "OASIS AR(1)": lambda: [peers.oasis(trace, order=1) for trace in recording.traces],
        "`deconvolve`": lambda: calcium.deconvolve(recording, seed=1, threads=1).activity,
    }
    rows = []
    for name, method in methods.items():
        found = []
        seconds = once(lambda: found.extend(method()))  # noqa: B023
        rows.append((name, seconds, np.corrcoef(np.ravel(found), recording.spikes.ravel())[0, 1]))
    show(
        "100 simulated traces of 600 frames, one thread", ("method", "seconds", "r by frame"), rows
    )


def steps(neurons=128, frames=300, repeats=200):
    recording = scene(neurons, frames)
    problem = make_problem(
        recording.traces, recording.locations, None, 10, calcium.Priors(), ensembles=True
    )
    state = first_state(problem, np.random.default_rng(0)).checked()
    targets, columns = [name for name in _core.targets() if name != "baseline"], []
    for target in targets:
        _core.use(target)
        sampler = _core.calcium.Sampler(problem.model.checked(), state, 1, [], 1)
        sampler.run(250, 5, 250, 60)
        jobs = {"one filter pass": sampler.log_likelihoods}
        jobs |= {
            name: functools.partial(sampler.update, [name])
            for name in kernels.calcium_steps(problem.model)
        }
        columns.append(
            {
                name: once(lambda job=job: [job() for _ in range(repeats)]) / repeats * 1e6
                for name, job in jobs.items()
            }
        )
    rows = [(name, *(column[name] for column in columns)) for name in columns[0]]
    peaks = [peak_multiplies(*{"avx2": ("v3", 8), "avx512": ("v4", 16)}[name]) for name in targets]
    shares = FILTER_MULTIPLIES * neurons * frames * 1e6 / np.multiply(rows[0][1:], peaks)
    rows.append(
        ("the filter's share of the peak rate of multiplies", *(f"{x:.0%}" for x in shares))
    )
    show(f"Microseconds for one step, {neurons} × {frames}", ("step", *targets), rows)


def main(names=()):
    parts = {
        part.__name__: part for part in (fits, large, mixing, deconvolution, short_traces, steps)
    }
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
