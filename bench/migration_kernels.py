"""The migration and ABC kernels beside their peers, on one core, at three sizes."""

import functools

import numpy as np
from scipy import stats

import migration_peers as peers
from arithmetic import WIDTHS, peak_multiplies
from cytobayes import _core, kernels, migration
from migration_cases import on_each_target
from timing import afresh, fastest, one_core, show

SNAPSHOTS, STEPS = 25, 40
SIZES = {"small": (20, 50), "usual": (64, 300), "ten times": (640, 300)}  # cells and draws
EDGES = np.arange(17) * 50.0
RNG = peers.fast_generator(0)


def simulation(cells, draws, threads=1, **options):
    thetas, start = RNG.random((draws, 4)) * peers.PRIOR_TOPS["full"], RNG.uniform(0, 100, cells)
    named = dict(zip(peers.NAMES, thetas.T, strict=True)) | options
    start = named.pop("start", start)
    times = np.arange(SNAPSHOTS) * STEPS
    return (
        functools.partial(migration.simulate, start, times, threads=threads, **named),
        thetas,
        start,
    )


def simulator_row(size):
    one_core()
    cells, draws = SIZES[size]
    ours, thetas, start = simulation(cells, draws)
    shape = SNAPSHOTS, STEPS, 1.0
    rivals = (
        lambda: [peers.numba_paths(RNG, row, peers.FIELD_RANGE, start, *shape) for row in thetas],
        lambda: peers.numpy_paths(RNG, thetas, start, *shape),
        lambda: peers.jax_simulator(*shape)(thetas, start),
    )
    seconds = np.array([*on_each_target(ours), *fastest(*rivals, repeats=2)])
    each = seconds * 1e9 / (cells * draws * (SNAPSHOTS - 1) * STEPS)
    return f"{cells} × {draws}", *each, each[2] / each[0], each[2] / each[1]


def variant_rows():
    def fading(distance, r, b_in, b_out, depletion):
        return b_out - r * b_in, -depletion * max(0.0, 1 - distance / 300) * r

    law = migration.Model("own", fading, dict.fromkeys(("b_in", "b_out", "depletion"), 0), {"r": 1})
    square = migration.Outline([(0, 0), (50, 0), (50, 50), (0, 50)])
    variants = {
        "line": {},
        "point in 2-D": {"wound": (0, 0)},
        "point in 3-D": {"wound": (0, 0, 0)},
        "outline": {"wound": square, "start": RNG.uniform(0, 150, (64, 2))},
        "a user's law": {"model": law},
    }
    for name, options in variants.items():
        jobs = [simulation(64, 600, threads, **options)[0] for threads in (1, 2)]
        each = np.array(on_each_target(jobs[0])) * 1e9 / (64 * 600 * (SNAPSHOTS - 1) * STEPS)
        yield name, *each, np.divide(*fastest(*jobs, repeats=9))


def summary_rows(size):
    cells, draws = SIZES[size]
    paths = simulation(cells, draws)[0]()
    shares = kernels.histogram(paths, EDGES)

    def numpy_histograms():
        bins = np.minimum(paths // 50, 15).astype(int).reshape(-1, cells)
        return np.bincount((bins + 16 * np.arange(len(bins))[:, None]).ravel()) / cells

    def scipy_distances():  # of one draw, as it is slow
        centres = np.arange(16)
        return [
            stats.wasserstein_distance(centres, centres, *pair)
            for pair in zip(*shares[:2], strict=True)
        ]

    binning = on_each_target(lambda: kernels.histogram(paths, EDGES, threads=1))
    distance = on_each_target(lambda: kernels.cha_srihari(shares, shares[0], threads=1))
    rivals = fastest(
        numpy_histograms,
        lambda: np.abs(np.cumsum(shares - shares[0], axis=2)).sum(axis=(1, 2)),
        scipy_distances,
    )
    for name, ours, rival, seconds in (
        ("binning", binning, "NumPy", rivals[0]),
        ("distance", distance, "NumPy", rivals[1]),
        ("distance", distance, "SciPy", rivals[2] * draws),
    ):
        yield name, size, *(1e3 * s for s in ours), rival, 1e3 * seconds, seconds / np.nanmin(ours)


def limit_rows():
    peaks = [peak_multiplies(name) if name in _core.targets() else np.nan for name in WIDTHS]
    points, inputs = RNG.random((4000, 4)), RNG.random((4000, 456))
    shapes = (456, 64), (64, 64), (64, 64)
    layers = [(RNG.random(shape), RNG.random(shape[1])) for shape in shapes]
    simulate = simulation(64, 600)[0]
    paths = simulation(640, 60)[0]()
    # The multiplies, fused or not, that the source asks for. Binning has comparisons instead.
    kernel_work = {
        "simulator": (13.5 * 64 * 600 * (SNAPSHOTS - 1) * STEPS, simulate),
        "binning": (16 * paths.size, lambda: kernels.histogram(paths, EDGES, threads=1)),
        "importance weights": (
            (4 + 6) * len(points) ** 2,
            lambda: kernels.mixture_log_density(points, points, points[:, 0], np.eye(4), threads=1),
        ),
        "network": (
            len(inputs) * np.prod(shapes, axis=1).sum(),
            lambda: kernels.dense_network(inputs, layers, threads=1),
        ),
    }
    for name, (operations, job) in kernel_work.items():
        shares = operations / np.multiply(on_each_target(job), peaks)
        yield name, *(f"{share:.0%}" for share in shares)


def main():
    header = "cells × draws", "AVX-512", "AVX2", "numba", "NumPy", "JAX"
    header += "AVX-512 × numba", "AVX2 × numba"
    rows = [afresh(simulator_row, size) for size in SIZES]
    show("Simulator, ns for each cell and step", header, rows)
    header = "wound or law", "AVX-512", "AVX2", "speed-up on 2 threads"
    show("Other wounds and laws, ns for each cell and step", header, variant_rows())
    header = "kernel", "size", "AVX-512", "AVX2", "peer", "its time", "× peer"
    summaries = [row for size in SIZES for row in summary_rows(size)]
    show("Binning and distance, ms", header, summaries)
    show("Share of the core's peak rate of multiplies", ("kernel", "AVX-512", "AVX2"), limit_rows())


if __name__ == "__main__":
    main()
