"""Every speed benchmark, as Markdown tables and one plot. It needs the machine for 30 minutes."""

import os
from unittest import mock

from matplotlib.figure import Figure

import abc_backend
import calcium_fits
import calcium_kernels
import migration_fits
import migration_kernels
import track_fits
from timing import SHOWN

PLOT = "docs/images/speed.png"


def table(words):
    return next((rows for title, rows in SHOWN.items() if words in title), None)


def ratios():
    """Each peer's time over ours, on one core with AVX-512, at the usual size."""
    usual = table("Simulator")[1]
    for peer in ("numba", "NumPy", "JAX"):
        yield f"cell simulator / {peer}", usual[peer] / usual["AVX-512"]
    for row in table("Binning"):
        if row["size"] == "usual":
            yield f"{row['kernel']} / {row['peer']}", row["× peer"]
    yield "whole ABC run / pyABC", table("paper's method")[1]["AVX-512 × pyABC"]
    yield "a user's numba model / pyABC", table("10 µs")[0]["× pyABC"]
    yield "effective draws of tracks / NUTS", table("NUTS")[1]["× NUTS, by chain"]
    yield "effective spike draws / plain Gibbs", table("Uncertain spikes")[1]["ratio"]
    usual = table("deconvolved")[1]
    yield "deconvolving short traces / OASIS", usual["OASIS, s"] / usual["ours, s"]
    if rows := table("recorded neurons"):
        yield "deconvolving recorded neurons / OASIS", rows[0]["seconds"] / rows[1]["seconds"]


def plot():
    names, values = zip(*ratios(), strict=True)
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    ax = figure.subplots()
    colours = ["#0072B2" if value > 1 else "#D55E00" for value in values]
    bars = ax.barh(names, [value - 1 for value in values], left=1, color=colours)
    ax.bar_label(bars, [f"{float(f'{value:.2g}'):g}×" for value in values], padding=3)
    ax.set(xscale="log", xlim=(0.002, 2e4), xlabel="speed over the peer's, on one core")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    parts = calcium_fits, calcium_kernels, migration_kernels, migration_fits, track_fits
    for part in (*parts, abc_backend):
        with mock.patch.dict(os.environ):  # Dask sets limits that later processes would inherit
            part.main()
    plot()
