"""Whole migration fits: beside pyABC, and feature by feature through Python and the command."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import cytobayes
import migration_peers as peers
from cytobayes import _core, migration
from timing import afresh, fastest, peak_mb, show

SIZES = {"small": 16, "usual": 64, "ten times": 640}  # cells, in 25 snapshots
PAPER = {"method": "paper", "dt": 4, "field_range": 300, "bins": np.arange(17) * 50, "seed": 1}


def beside_pyabc(cells, particles):
    seen = migration.simulate_experiment(cells, dt=4, seed=2)
    tolerances = [g.tolerance for g in migration.fit(seen, **PAPER).generations]
    run = functools.partial(
        migration.fit, seen, particles=particles, tolerances=tolerances, **PAPER
    )
    ours = []
    for target in ("avx2", "avx512"):
        if target in _core.targets():
            _core.use(target)
        ours.append(fastest(lambda: run(threads=1))[0] if target in _core.targets() else np.nan)
    scaling = np.divide(*fastest(*(lambda n=n: run(threads=n, particles=4000) for n in (1, 2))))
    memory, rng, paths = peak_mb(), peers.fast_generator(0), seen.distances.reshape(25, cells)

    def simulate(parameters):
        theta = np.array([parameters.get(name, 0.0) for name in peers.NAMES])
        return peers.numba_shares_below(
            peers.numba_paths(rng, theta, paths[0], 25, 10, 4.0), 50, 16
        )

    simulate({})
    priors = {
        model: {name: (0, top) for name, top in zip(peers.NAMES, tops, strict=True) if top}
        for model, tops in peers.PRIOR_TOPS.items()
    }
    theirs = peers.pyabc_seconds(
        dict.fromkeys(priors, simulate),
        priors,
        lambda a, b: float(np.abs(a - b).sum()),
        peers.numba_shares_below(paths, 50, 16),
        particles,
        tolerances,
    )
    return cells, particles, *ours, theirs, *(theirs / s for s in ours), scaling, memory


def experiment(kind, cells):
    make = functools.partial(migration.simulate_experiment, seed=2)
    if kind == "four animals":
        return [make(cells // 4, 25 - k, 40 + k, seed=k) for k in range(4)]
    if kind == "tracked":
        return [make(cells, 60, 0.5, start=(20, 300), tracked=True)]
    return [make(cells, wound=(0, 0) if kind == "point wound" else None)]


def feature_row(kind, size):
    animals = experiment(kind, SIZES[size])
    method = "paper" if kind == "paper's method" else "learned"
    fits = []
    (python,) = fastest(
        lambda: fits.append(migration.fit(animals, method=method, seed=1)), repeats=1
    )
    memory = peak_mb()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (report,) = fastest(lambda: fits[0].report().write(folder / "report"), repeats=1)
        save, load = fastest(
            lambda: fits[0].save(folder / "f"), lambda: cytobayes.load(folder / "f")
        )
        files = [folder / f"{index}.csv" for index in range(len(animals))]
        for animal, file in zip(animals, files, strict=True):
            animal.to_pandas().to_csv(file, index=False)
        options = ["--method", method, "--seed", "1", "--out", folder / "out"]
        options += ["--wound", "0,0"] * (kind == "point wound")
        (whole,) = fastest(lambda: command("migration", "fit", *files, *options), repeats=1)
    return kind, SIZES[size], python, whole, report, 1e3 * save, 1e3 * load, memory


def command(*arguments):
    subprocess.run([sys.executable, "-m", "cytobayes", *arguments], check=True, capture_output=True)


def start_up_rows():
    for module in ("numpy", "cytobayes.kernels", "cytobayes.migration", "cytobayes.calcium"):
        job = functools.partial(subprocess.run, [sys.executable, "-c", f"import {module}"])
        yield f"import {module}", *fastest(job)
    yield "cytobayes info", *fastest(lambda: command("info"))


def main():
    rows = [afresh(beside_pyabc, *size) for size in ((16, 500), (64, 500), (640, 500))]
    header = "cells", "particles", "AVX2", "AVX-512", "pyABC", "AVX2 × pyABC", "AVX-512 × pyABC"
    show("The paper's method on one core, s", (*header, "2 threads", "peak MB"), rows)
    cases = [("default", size) for size in SIZES]
    cases += [(kind, "usual") for kind in ("tracked", "point wound", "four animals")]
    cases += [("paper's method", "usual"), ("paper's method", "ten times")]
    header = (
        "fit",
        "cells",
        "Python, s",
        "command, s",
        "report, s",
        "save, ms",
        "load, ms",
        "peak MB",
    )
    show("Three-model fits on every core", header, (afresh(feature_row, *case) for case in cases))
    show("Start-up, s", ("what", "time"), start_up_rows())


if __name__ == "__main__":
    main()
