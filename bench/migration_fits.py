"""Whole migration fits: beside pyABC, and feature by feature through Python and the command."""

import functools
import subprocess
import sys

import numpy as np

import migration_cases as cases
import migration_peers as peers
from timing import command, fastest, show

SIZES = 16, 64, 640  # cells: small, usual and ten times usual
PARTICLES = 500  # beside pyABC

# The step, in minutes, and the particles. Only the first has the defaults, to keep the run short.
FEATURES = {
    "default": (1, 4000),
    "tracked": (0.5, 1000),
    "point wound": (10, 1000),
    "four animals": (10, 1000),
    "paper's method": (10, 4000),
}


def pyabc_seconds(cells, tolerances):
    rng, paths = peers.fast_generator(0), cases.paper_data(cells).distances.reshape(25, cells)

    def simulate(parameters):
        theta = np.array([parameters.get(name, 0.0) for name in peers.NAMES])
        moved = peers.numba_paths(rng, theta, peers.FIELD_RANGE, paths[0], 25, 10, 4.0)
        return peers.numba_shares_below(moved, 50, 16)

    simulate({})
    priors = {
        model: {name: (0, top) for name, top in zip(peers.NAMES, tops, strict=True) if top}
        for model, tops in peers.PRIOR_TOPS.items()
    }
    return peers.pyabc_seconds(
        dict.fromkeys(priors, simulate),
        priors,
        lambda a, b: float(np.abs(a - b).sum()),
        peers.numba_shares_below(paths, 50, 16),
        PARTICLES,
        tolerances,
    )


def pyabc_rows():
    for cells in SIZES:
        tolerances, ours, scaling, memory = cases.alone(cases.paper_run, cells, PARTICLES)
        theirs = pyabc_seconds(cells, tolerances)
        yield cells, *ours, theirs, *(theirs / seconds for seconds in ours), scaling, memory


def feature_rows():
    for feature, settings in FEATURES.items():
        for cells in SIZES:
            yield (
                feature,
                cells,
                *settings,
                *cases.alone(cases.feature_run, feature, cells, *settings),
            )


def start_up_rows():
    for module in ("numpy", "cytobayes.kernels", "cytobayes.migration", "cytobayes.calcium"):
        job = functools.partial(subprocess.run, [sys.executable, "-c", f"import {module}"])
        yield f"`import {module}`", *fastest(job)
    yield "`cytobayes info`", *fastest(lambda: command("info"))


def main():
    header = "cells", "AVX-512", "AVX2", "pyABC", "AVX-512 × pyABC", "AVX2 × pyABC"
    header += "speed-up on 2 threads", "peak MB"
    show("The paper's method on one core, s", header, pyabc_rows())
    header = "fit", "cells", "step, min", "particles", "Python, s", "command, s", "report, s"
    header += "save, ms", "load, ms", "peak MB"
    show("Three-model fits on every core", header, feature_rows())
    show("Start-up, s", ("what", "time"), start_up_rows())


if __name__ == "__main__":
    main()
