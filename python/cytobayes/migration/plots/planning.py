"""The figure of a planned experiment."""

import itertools

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from cytobayes._runtime.plotting import COLOURS, GREY, axes
from cytobayes.migration.studies.planning import ENOUGH, ExperimentPlan


def power(plan: ExperimentPlan, ax: Axes | None = None) -> Axes:
    """The chance of finding the effect by the count of animals, with a line for each of cells."""
    ax = axes(ax)
    for cells, chances, colour in zip(plan.cells, plan.power.T, itertools.cycle(COLOURS)):
        ax.plot(plan.animals, chances, "o-", color=colour, label=f"{cells:,}", clip_on=False)
    ax.axhline(ENOUGH, color=GREY, linewidth=0.8, linestyle=":")
    ax.set(xscale="log", ylim=(0, 1), xlabel=plan.replicates, ylabel="chance of finding the effect")
    ax.set_xticks(plan.animals, map(str, plan.animals))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(title=f"{plan.counted} in an animal", frameon=False)
    return ax
