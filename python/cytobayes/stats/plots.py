"""Figures of any fit. Each draws on the axes given, or on new ones, and returns them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from cytobayes._runtime.plotting import COLOURS, GREY, axes, literal
from cytobayes.stats.fit import Fit
from cytobayes.stats.posterior import Posterior

_SHADES = LinearSegmentedColormap.from_list("density", ["white", COLOURS[0]])


def model_probabilities(fit: Fit, ax: Axes | None = None) -> Axes:
    ax = axes(ax, (5, 3))
    names, heights = zip(*fit.model_probabilities.items(), strict=True)
    bars = ax.bar(list(map(literal, names)), heights, color=COLOURS[0], width=0.6)
    ax.bar_label(bars, [str(row[2]) for row in fit.model_table().rows], padding=2)
    ax.set(ylim=(0, 1.1), ylabel="posterior probability", xlabel="model")
    return ax


def marginal(
    posterior: Posterior,
    parameter: str,
    ax: Axes | None = None,
    colour: str = COLOURS[0],
    label: str | None = None,
) -> Axes:
    """One parameter's density, with its 90% interval shaded."""
    ax = axes(ax, (4, 3))
    grid = np.linspace(*_span(posterior, parameter), 120)
    density = posterior.density(parameter)(grid[:, None])
    low, high = posterior.interval(parameter)
    inside = ((low <= grid) & (grid <= high)).tolist()
    ax.plot(grid, density, color=colour, label=label and literal(label))
    ax.fill_between(grid, density, where=inside, color=colour, alpha=0.25, linewidth=0)
    ax.set(xlabel=literal(posterior.label(parameter)), ylabel="density", yticks=[])
    ax.margins(x=0)
    ax.locator_params("x", nbins=3)
    ax.set_ylim(bottom=0, auto=None)
    return ax


def joint(posterior: Posterior, first: str, second: str, ax: Axes | None = None) -> Axes:
    """Two parameters' weighted particles, with a cross at their medians."""
    ax = axes(ax, (4, 4))
    names = first, second
    ax.hist2d(
        posterior.values(first),
        posterior.values(second),
        bins=24,
        range=[_span(posterior, name) for name in names],
        weights=posterior.weights,
        cmap=_SHADES,
    )
    medians = (posterior.quantile(name, 0.5) for name in names)
    ax.plot(*medians, "+", color=COLOURS[5], ms=12, mew=2)
    ax.set(xlabel=literal(posterior.label(first)), ylabel=literal(posterior.label(second)))
    ax.locator_params(nbins=3)
    return ax


def corner(posterior: Posterior, grid: Any = None) -> Any:
    """Every marginal and every pair, on a square array of axes."""
    names = list(posterior.samples)
    if grid is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(2.4 * len(names),) * 2, layout="constrained")
        grid = figure.subplots(len(names), len(names), squeeze=False)
    for row, second in enumerate(names):
        for column, first in enumerate(names):
            ax = grid[row, column]
            if column > row:
                ax.set_visible(False)
            elif column < row:
                joint(posterior, first, second, ax)
            else:
                median = float(posterior.quantile(first, 0.5))
                marginal(posterior, first, ax).axvline(median, color=GREY, ls=":")
    return grid


def _span(posterior: Posterior, parameter: str) -> tuple[float, float]:
    if parameter not in posterior.samples:
        raise ValueError(f"parameter is {parameter!r}, not one of {[*posterior.samples]}")
    low, high = posterior.interval(parameter, 0.995)
    least, most = posterior.priors[parameter].bounds
    margin = 0.15 * (high - low) or 0.01 * (most - least)
    return max(low - margin, least), min(high + margin, most)
