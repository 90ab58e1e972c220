"""Figures of sweeps, comparisons and calibrations."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from cytobayes._runtime.plotting import COLOURS, GREY, axes, literal
from cytobayes.migration.results import Sweep
from cytobayes.migration.studies.calibration import Calibration
from cytobayes.migration.studies.comparison import Comparison
from cytobayes.stats.evidence import JEFFREYS_STEPS, JEFFREYS_WORDS


def sweep(result: Sweep, ax: Axes | None = None) -> Axes:
    """Fig. 3 of the paper. A triangle is a bound, and points to where the value lies."""
    ax = axes(ax)
    table = result.to_pandas()
    known = table[table["bound"].isna()]
    ax.errorbar(known["least_b_out"], known["bayes_factor"], known["error"], fmt="o-", c=COLOURS[0])
    for bound, marker in (("lower", "^"), ("upper", "v")):
        rows = table[table["bound"] == bound]
        ax.plot(rows["least_b_out"], rows["bayes_factor"], marker, color=COLOURS[0], mfc="white")
    for step, words in zip((1, *JEFFREYS_STEPS), JEFFREYS_WORDS, strict=True):
        ax.axhline(step, color=GREY, linewidth=0.6, linestyle=":")
        label = f"{words} evidence" if step == 1 else words
        ax.text(1.01, step, label, color=GREY, va="bottom", transform=ax.get_yaxis_transform())
    ax.set(yscale="log", xlabel="least outward drift allowed (µm/min)")
    # Powers of ten would load matplotlib's typesetter, which takes longer than the figure.
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_locator(NullLocator())
    ax.set_ylabel("Bayes factor, inward against full")
    return ax


def difference(comparison: Comparison, parameter: str, ax: Axes | None = None) -> Axes:
    ax = axes(ax, (4, 3))
    ax.axvspan(*comparison.interval(parameter), color=COLOURS[4], alpha=0.25, linewidth=0)
    draws = comparison.differences[parameter]
    ax.hist(draws, bins=50, range=tuple(np.quantile(draws, [0.002, 0.998])), color=COLOURS[0])
    ax.axvline(0, color="black", linewidth=1)
    ax.set(xlabel=literal(f"difference in {comparison.label(parameter)}"), yticks=[])
    ax.locator_params("x", nbins=4)
    return ax


def confusion(calibration: Calibration, ax: Axes | None = None) -> Axes:
    ax = axes(ax, (4, 4))
    shares = np.array([list(row.values()) for row in calibration.confusion.values()])
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else "black"
        ax.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    names = list(map(literal, calibration.confusion))
    ax.set_xticks(range(len(names)), names)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="model picked", ylabel="true model")
    return ax


def ranks(calibration: Calibration, parameter: str, ax: Axes | None = None) -> Axes:
    """Where the truth fell in each posterior. Honest posteriors follow the diagonal."""
    if parameter not in calibration.coverage:
        raise ValueError(f"parameter is {parameter!r}, not one of {[*calibration.coverage]}")
    ax = axes(ax, (3, 3))
    found = np.sort([t.ranks[parameter] for t in calibration.trials if parameter in t.ranks])
    slack = 1.36 / np.sqrt(max(found.size, 1))  # Kolmogorov's 95% band
    ax.fill_between([0, 1], [-slack, 1 - slack], [slack, 1 + slack], color=GREY, alpha=0.2, lw=0)
    ax.step([0, *found], np.linspace(0, 1, found.size + 1), where="post", color=COLOURS[0])
    ax.set(xlim=(0, 1), ylim=(0, 1), title=literal(parameter))
    ax.set(xlabel="posterior below the truth", ylabel="share of data sets")
    return ax
