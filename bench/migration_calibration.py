"""Are the default method's intervals honest, and does it pick models better than the paper's?

Data sets of 64 cells by 25 snapshots are drawn from the priors, by the numba peer. Takes about
an hour of one core.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from cytobayes import migration
from migration_peers import NAMES, PRIOR_TOPS, fast_generator, numba_paths

CELLS, SNAPSHOTS, STEPS, DT = 64, 25, 10, 4.0
TIMES = np.repeat(np.arange(SNAPSHOTS) * STEPS * DT, CELLS)
DESIGN = {"dt": DT, "threads": 1}
PRIORS = {name: stats.uniform(0, top) for name, top in zip(NAMES, PRIOR_TOPS["full"], strict=True)}
PRIORS["field_range"] = stats.loguniform(50, 1000)  # the default one depends on the data
METHODS = {"learned": {}, "fixed": {"priors": PRIORS}, "paper": {"method": "paper"}}


def trial(seed):
    """A row for each method and true parameter. "fixed" is the default with the true priors."""
    rng, model = fast_generator(seed), list(PRIOR_TOPS)[seed % 3]
    theta, field_range = rng.random(4) * PRIOR_TOPS[model], PRIORS["field_range"].ppf(rng.random())
    paths = numba_paths(rng, theta, field_range, rng.uniform(0, 100, CELLS), SNAPSHOTS, STEPS, DT)
    cells = migration.Observations(TIMES, paths.ravel())
    truth = dict(zip(NAMES, theta, strict=True), field_range=field_range)
    rows = []
    for method, options in METHODS.items():
        fit = migration.fit(cells, seed=seed, **options, **DESIGN)
        posterior = fit.posteriors[model]
        for name, draws in posterior.samples.items():
            rank = posterior.weights[draws < truth[name]].sum()
            width = np.ptp(PRIORS[name].cdf(posterior.interval(name))) if draws.size else 1
            alarm = fit.check.p_value < 0.01
            rows.append((seed, method, model, fit.best_model, alarm, name, rank, width))
    return rows


def point_trial(seed):
    """Pure diffusion in the plane or in space, written out in coordinates."""
    rng, axes = fast_generator(10**6 + seed), 2 + seed % 2
    kicks = rng.normal(0, np.sqrt(2 * rng.uniform(0, 200) * STEPS * DT), (SNAPSHOTS, CELLS, axes))
    kicks[0] = rng.normal(0, 40, (CELLS, axes))
    cells = migration.Observations.from_positions(
        TIMES, kicks.cumsum(0).reshape(-1, axes), [0] * axes
    )
    as_line = migration.Observations(cells.times, cells.distances)
    fits = (migration.fit(each, seed=seed, particles=1000, **DESIGN) for each in (cells, as_line))
    return [(fit.directed is True, fit.best_model == "full") for fit in fits]


def report(rows, points, figure_path):
    columns = "seed", "method", "model", "picked", "alarm", "parameter", "rank", "width"
    table = pd.DataFrame(rows, columns=columns)
    table["covered"] = table["rank"].between(0.05, 0.95)
    by_parameter = table.groupby(["method", "parameter"])
    print(
        by_parameter.agg(n=("rank", "size"), covered=("covered", "mean"), width=("width", "median"))
    )
    print("\nover all parameters:", table.groupby("method")["covered"].mean().round(3).to_dict())
    sets = table.drop_duplicates(["seed", "method"]).assign(right=lambda t: t.model == t.picked)
    print(sets.groupby("method")[["right", "alarm"]].mean())
    print(pd.crosstab([sets.method, sets.model], sets.picked))

    ranks = table[table.method == "fixed"].groupby("parameter")["rank"]
    figure = Figure(figsize=(12, 2.4), layout="constrained")
    for ax, (name, values) in zip(figure.subplots(1, len(PRIORS)), ranks, strict=True):
        low, high = stats.binom.interval(0.95, len(values), 1 / 8)
        ax.axhspan(low, high, color="0.88")
        ax.hist(values, np.linspace(0, 1, 9), color="#0072B2", rwidth=0.9)
        p_value = stats.kstest(values, "uniform").pvalue
        ax.set(title=f"{name}, p = {p_value:.2f}", xlabel="posterior below the truth")
        print(f"ranks of {name} are uniform with p = {p_value:.2f}")
    figure.axes[0].set_ylabel("data sets")
    figure.savefig(figure_path, dpi=100)

    for taken_as, found in zip(("a point", "a line"), np.swapaxes(points, 0, 1), strict=True):
        directed, outward = found.sum(axis=0)
        print(
            f"diffusion around a point, fitted as {taken_as}: of {len(found)}, {directed} are "
            f"called directed and {outward} pick the full model"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=240)
    parser.add_argument("--points", type=int, default=12)
    parser.add_argument("--figure", type=Path, default=Path("docs/images/migration-ranks.png"))
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        rows = [row for rows in pool.map(trial, range(options.datasets)) for row in rows]
        report(rows, list(pool.map(point_trial, range(options.points))), options.figure)
