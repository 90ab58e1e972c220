"""Figures of the data beside simulations of the fitted model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from cytobayes._runtime.arguments import Floats, whole_number
from cytobayes._runtime.plotting import COLOURS, axes
from cytobayes.migration.checks import TrackCheck
from cytobayes.migration.movement.likeness import Likeness
from cytobayes.migration.results import AbsentError, Fit


def msd(fit: Fit, ax: Axes | None = None) -> Axes:
    """The mean squared displacement of the real tracks, over the 90% band of simulated ones."""
    likeness = _likeness(fit)
    ax = _real_over_simulated(likeness.lags_min, likeness.msd, ax)
    _spread_out(ax, "x", likeness.lags_min)
    _spread_out(ax, "y", likeness.msd)
    ax.set(xlabel="time apart (min)", ylabel="mean squared displacement (µm²)")
    return ax


def step_lengths(fit: Fit, ax: Axes | None = None) -> Axes:
    """The share of steps that are shorter than each length. The widest gap is the KS distance."""
    likeness = _likeness(fit)
    lengths = likeness.length_edges[1:-1]  # the last bin is open
    ax = _real_over_simulated(lengths, likeness.lengths.cumsum(axis=1)[:, :-1], ax)
    _spread_out(ax, "x", lengths)
    ax.set(xlabel="step length (µm)", ylabel="share of steps that are shorter", ylim=(0, 1.02))
    return ax


def turning_angles(fit: Fit, ax: Axes | None = None) -> Axes:
    """How far cells turn from one step to the next, likewise."""
    shares = _likeness(fit).angles
    bins = shares.shape[1]
    ax = _real_over_simulated((np.arange(bins) + 0.5) * 180 / bins, shares, ax)
    ax.set_xticks([0, 90, 180], ["0\nstraight on", "90", "180\nback"])
    ax.set(xlabel="turn between steps (degrees)", ylabel="share of turns")
    ax.set_ylim(bottom=0)
    return ax


def predictive_check(fit: Fit, row: int = -1, ax: Axes | None = None) -> Axes:
    """One observed histogram over the 90% band of the fitted model's simulations."""
    check = fit.check
    row = whole_number("row", row, least=-len(check.ages), most=len(check.ages) - 1)
    ax = axes(ax, (4, 3))
    edges = check.edges.copy()
    for outer, inner in ((0, 1), (-1, -2)):  # an open end is drawn one bin wide
        if np.isinf(edges[outer]):
            edges[outer] = edges[inner] + np.sign(edges[outer]) * (np.ptp(edges[1:-1]) / 8 or 1)
    low, middle, high = check.band[:, row]
    ax.stairs(high, edges, baseline=low, fill=True, color=COLOURS[4], alpha=0.4, label="model, 90%")
    ax.stairs(middle, edges, baseline=None, color=COLOURS[0], label="model, median")
    centres = (edges[1:] + edges[:-1]) / 2
    ax.plot(centres, check.observed[row], "o", color="black", markersize=3.5, label="observed")
    tracked = fit.animals[0].tracks is not None
    minutes = " to ".join(dict.fromkeys(f"{age:.4g}" for age in check.ages[row]))
    ax.set_title(f"{minutes} min" + (" into a track" if tracked else ""), fontsize="medium")
    change = f"change in {'distance' if fit.animals[0].has_wound else 'x'} (µm)"
    ax.set_xlabel(change if tracked else "distance from wound (µm)")
    ax.set_ylabel("share of cells")
    ax.set_ylim(bottom=0)
    return ax


def _likeness(fit: Fit) -> Likeness:
    if not isinstance(fit.check, TrackCheck):
        raise AbsentError(
            f"fit was made by the {fit.settings['method']} method, which simulates no tracks: "
            "fit the cells again, with tracks and method='likelihood'"
        )
    return fit.check.likeness


def _real_over_simulated(places: Floats, rows: Floats, ax: Axes | None) -> Axes:
    ax = axes(ax, (4, 3))
    low, middle, high = np.quantile(rows[1:], [0.05, 0.5, 0.95], axis=0)
    ax.fill_between(places, low, high, color=COLOURS[4], alpha=0.4, lw=0, label="simulated, 90%")
    ax.plot(places, middle, "_" if places.size == 1 else "-", color=COLOURS[0], linewidth=1)
    ax.plot(places, rows[0], "o", color="black", markersize=3, label="real")
    return ax


def _spread_out(ax: Axes, name: str, values: Floats) -> None:
    """A log scale with plain numbers on it, unless cells that never move put a zero there."""
    if not values.size or not 0 < 4 * values.min() < values.max():
        return
    ax.set(**{f"{name}scale": "log"})
    axis = ax.xaxis if name == "x" else ax.yaxis
    axis.set_major_locator(LogLocator(subs=(1,) if values.max() > 300 * values.min() else (1, 3)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())
