"""Figures of sweeps, comparisons and calibrations."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.plotting import COLOURS, GREY, axes, literal
from cytobayes.migration.results import Fit, Sweep
from cytobayes.migration.studies.calibration import Calibration
from cytobayes.migration.studies.comparison import Comparison, Comparisons, groups_of
from cytobayes.migration.studies.contrasts import averaged, label_of, quantities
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


def animals(result: Fit | Comparison | Comparisons, quantity: str, ax: Axes | None = None) -> Axes:
    """A dot for each animal, beside its population's median and 90% interval."""
    groups = {"": result} if isinstance(result, Fit) else groups_of(result)
    control = next(iter(groups.values()))
    if quantity not in (known := quantities(control)):
        raise ValueError(f"quantity is {quantity!r}, not one of {known}")
    ax, lines = axes(ax, (4, 3)), defaultdict(list)
    for place, fit in enumerate(groups.values()):
        own = fit.by_animal if fit.population or len(fit.animals) == 1 else {}
        shifts = np.linspace(-0.22, 0.02, len(own) + 2)[1:-1]
        for (name, each), shift in zip(own.items(), shifts, strict=True):
            lines[name].append((place + shift, _ends(each, quantity)[0]))
        middle, low, high = _ends(fit, quantity)
        ax.plot([place + 0.18] * 2, [low, high], color="black", linewidth=1.5)
        ax.plot(place + 0.18, middle, "_", color="black", markersize=11, markeredgewidth=2)
    first = next(iter(result.by_group.values())) if isinstance(result, Comparisons) else result
    paired = isinstance(first, Comparison) and first.paired
    for index, points in enumerate(lines.values()):
        colour = COLOURS[index % len(COLOURS) * paired]
        ax.plot(*np.transpose(points), "o-" if paired else "o", c=colour, ms=5, lw=0.7, alpha=0.85)
    ax.set_xticks(range(len(groups)), map(literal, groups), rotation=20 * (len(groups) > 2))
    ax.set(xlim=(-0.6, len(groups) - 0.4), ylabel=literal(label_of(quantity, control)))
    return ax


def _ends(fit: Fit, quantity: str) -> Floats:
    found = None if fit.cannot_tell else averaged(fit, quantity)
    if found is None:
        return np.full(3, np.nan)
    return np.quantile(found[0][0], [0.5, 0.05, 0.95], weights=found[1], method="inverted_cdf")


def difference(
    comparison: Comparison, parameter: str, ax: Axes | None = None, *, titled: bool = False
) -> Axes:
    ax = axes(ax, (4, 3))
    ax.set_title(literal(comparison.names[0]) * titled, fontsize="medium")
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
