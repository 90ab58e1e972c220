"""Figures of the drift that the tracks show, free of any law's shape."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from cytobayes._runtime.plotting import COLOURS, GREY, axes
from cytobayes.migration.plots.cells import ways
from cytobayes.migration.results import Fit
from cytobayes.migration.wounds import Direction

if TYPE_CHECKING:
    import pandas as pd


def drift_by_time(fit: Fit, ax: Axes | None = None) -> Axes:
    """`fit.drift_by_time()`, with its 90% band."""
    return drift_table(fit, fit.drift_by_time(), ax)


def drift_by_distance(fit: Fit, ax: Axes | None = None) -> Axes:
    """`fit.drift_by_distance()`, with its 90% band."""
    return drift_table(fit, fit.drift_by_distance(), ax)


def drift_table(fit: Fit, table: "pd.DataFrame", ax: Axes | None) -> Axes:
    """Either table. A stretch with only one track has no band."""
    ax, animal = axes(ax, (5, 3.4)), fit.animals[0]
    places, drift = table.iloc[:, 0].to_numpy(float), table["drift"].to_numpy(float)
    low, high = (np.ma.masked_invalid(table[end].to_numpy(float)) for end in ("low", "high"))
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.fill_between(places, low, high, color=COLOURS[4], alpha=0.4, linewidth=0)
    ax.vlines(places, low, high, color=COLOURS[4], linewidth=1)  # a lone row has no area
    ax.plot(places, drift, "o-", color=COLOURS[0], markersize=4)
    origin = "behind the foremost cell" if isinstance(animal.wound, Direction) else "from the wound"
    ax.set_xlabel("time (min)" if "time_min" in table else f"distance {origin} (µm)")
    ax.set_ylabel(f"drift {ways(animal)[0]}\n(µm/min)")
    return ax
