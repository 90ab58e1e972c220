"""Figures of calcium results. Each function takes or makes matplotlib axes, and returns them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb

from cytobayes._runtime.arguments import Floats, Integers, whole_number
from cytobayes._runtime.plotting import COLOURS, GREY, axes, literal
from cytobayes.calcium.prepare.noise import extremes
from cytobayes.calcium.results import FALSE_DISCOVERY_RATE, Deconvolution, EnsembleFit, WindowedFit

Fit = TypeVar("Fit")

_HUES = (*COLOURS[:6], COLOURS[7])  # yellow is too faint for thin lines
_MARKERS = "os^DvP"
_SHOWN_TRACES, _MOST_LINES, _MOST_CURVES, _MOST_PIXELS = 15, 150, 10, 1200
_TIME = "time (s)"


def spikes(
    fit: Deconvolution,
    ax: Axes | None = None,
    *,
    neurons: Sequence[int | str] | None = None,
    fdr: float = FALSE_DISCOVERY_RATE,
) -> Axes:
    """Traces with their denoised calcium, and a mark under each called spike.

    `neurons` are indices or names. By default, they are up to 15, from most to least active.
    """
    rows = _chosen(_one_window(fit, Deconvolution), neurons)
    ax = axes(ax, (9, 1.5 + 0.4 * len(rows)))
    called, (low, high) = fit.spikes(fdr), fit.calcium_band()
    for place, i in enumerate(rows):
        floor, span = _extent(fit.traces[i])
        trace, smooth, lower, upper = (
            0.85 * (values - floor) / span - place
            for values in (
                fit.traces[i],
                *(fit.baseline[i] + c[i] for c in (fit.calcium, low, high)),
            )
        )
        ax.plot(fit.times, trace, color=GREY, lw=0.5)
        ax.fill_between(fit.times, lower, upper, color=COLOURS[0], alpha=0.3, lw=0)
        ax.plot(fit.times, smooth, color=COLOURS[0], lw=0.8)
        ax.vlines(fit.times[called[i]], -place - 0.12, -place + 0.03, color=COLOURS[5], lw=1)
    ax.set_yticks(0.3 - np.arange(len(rows)), [literal(fit.names[i]) for i in rows])
    ax.set(xlabel=_TIME, ylabel="fluorescence (each neuron scaled to its range)", xmargin=0)
    return ax


def ensembles(fit: EnsembleFit, ax: Axes | None = None) -> Axes:
    """Every trace, sorted and coloured by ensemble. Past 150 neurons, each is a row of pixels."""
    order = _order(_one_window(fit, EnsembleFit))
    ax = axes(ax, (6, 7))
    labels, (floor, span) = fit.clusters[order], _extent(fit.traces[order])
    heights = (fit.traces[order] - floor) / span
    colours = np.array([to_rgb(_colour(fit, label)) for label in labels])
    if len(order) <= _MOST_LINES:
        lines = [
            np.column_stack([fit.times, place + 1 - 2 * row]) for place, row in enumerate(heights)
        ]
        ax.add_collection(LineCollection(lines, colors=colours, linewidths=0.5))
    else:
        ink = _pooled(np.nan_to_num(heights), axis=1) ** 2
        extent = (fit.times[0], fit.times[-1], len(order), 0)
        ax.imshow(1 - ink[..., None] * (1 - colours[:, None]), aspect="auto", extent=extent)
    ax.set_yticks(*_block_ticks(labels))
    ax.set(xlim=fit.times[[0, -1]], ylim=(len(order) + 0.5, -1), xlabel=_TIME)
    ax.set_ylabel(f"{len(order)} neurons, by ensemble")
    return ax


def locations(fit: EnsembleFit, ax: Axes | None = None) -> Axes:
    """The neurons' places, coloured by ensemble. Paler ones are less certain."""
    if _one_window(fit, EnsembleFit).locations is None or fit.locations is None:
        raise ValueError("this fit has no locations to plot")
    ax = axes(ax, (6, 5))
    x, y = np.column_stack([fit.locations, np.zeros(len(fit.names))]).T[:2]
    size = np.clip(4000 / len(x), 5, 40)
    ax.scatter(x[fit.alone], y[fit.alone], size, GREY, lw=0, alpha=0.6)
    for rank, label in enumerate(_by_size(fit)):
        inside = fit.clusters == label
        ax.scatter(
            x[inside], y[inside], size, _colour(fit, label), lw=0,
            marker=_MARKERS[label // len(_HUES) % len(_MARKERS)],
            alpha=0.3 + 0.7 * fit.confidence[inside],
            label=str(label) if rank < _MOST_CURVES else None,
        )  # fmt: skip
    if ax.get_legend_handles_labels()[0]:
        ax.legend(
            title="ensemble",
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            handletextpad=0,
            markerscale=(30 / size) ** 0.5,
        )
    ax.set(xlabel="x (the locations' units)", ylabel="y (the locations' units)")
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def similarity(fit: EnsembleFit | WindowedFit, ax: Axes | None = None) -> Axes:
    """The chance that two neurons share an ensemble, or the share of windows in which they do."""
    ax = axes(ax, (6, 5))
    if isinstance(fit, WindowedFit):
        matrix, meaning = fit.together, "share of windows in one ensemble"
        order, what = _tree_order(matrix), "neurons, sorted by company"
    else:
        matrix, meaning = _one_window(fit, EnsembleFit).similarity, "probability of one ensemble"
        order, what = _order(fit), "neurons, by ensemble"
        ticks = _block_ticks(fit.clusters[order])
        ax.set_xticks(*ticks), ax.set_yticks(*ticks)
    shown = _pooled(_pooled(matrix[np.ix_(order, order)], axis=0), axis=1)
    image = ax.imshow(shown, cmap="cividis", vmin=0, vmax=1, extent=(0, len(order), len(order), 0))
    ax.figure.colorbar(image, ax=ax, label=meaning, shrink=0.8)
    ax.set(xlabel=what, ylabel=what)
    return ax


def firing(fit: EnsembleFit, ax: Axes | None = None) -> Axes:
    """The firing curves of up to ten of the largest ensembles, with 90% bands, on one scale."""
    labels = _by_size(_one_window(fit, EnsembleFit))[:_MOST_CURVES]
    ax = axes(ax, (9, 1.5 + 0.6 * len(labels)))
    rows = np.searchsorted(fit.ensembles, labels)
    peak = fit.firing_band[1, rows].max(initial=1e-9)
    for place, (label, row) in enumerate(zip(labels, rows, strict=True)):
        low, high, mean = 0.9 * np.vstack([fit.firing_band[:, row], fit.firing[row]]) / peak - place
        ax.fill_between(fit.times, low, high, color=_colour(fit, label), alpha=0.3, lw=0)
        ax.plot(fit.times, mean, color=_colour(fit, label), lw=1)
    ax.set_yticks(-np.arange(len(labels)), [str(label) for label in labels])
    ax.set(
        xlabel=_TIME, ylabel=f"ensemble (rows: 0 to {peak * fit.rate_hz:.2g} events/s)", xmargin=0
    )
    return ax


def chains(fit: Deconvolution, ax: Axes | None = None, *, quantity: str = "spikes") -> Axes:
    """Each chain's draws of one of `fit.diagnostics.draws`. Chains that have mixed overlap."""
    draws = _one_window(fit, Deconvolution).diagnostics.draws
    if quantity not in draws:
        raise ValueError(f"quantity must be one of {', '.join(draws)}, not {quantity!r}")
    ax = axes(ax, (6, 2.5))
    sweeps = np.linspace(0, fit.diagnostics.sweeps, draws[quantity].shape[1] + 1)[1:]
    for index, values in enumerate(draws[quantity]):
        ax.plot(sweeps, values, color=_HUES[index % len(_HUES)], lw=0.6)
    ax.set(xlabel="sweeps after warm-up", ylabel=quantity.replace("_", " "), xmargin=0)
    return ax


def _one_window(fit: Fit, kind: type) -> Fit:
    if not isinstance(fit, kind):
        hint = ": pass one of its .windows" if isinstance(fit, WindowedFit) else ""
        raise ValueError(f"fit must be of type {kind.__name__}, not {type(fit).__name__}{hint}")
    return fit


def _chosen(fit: Deconvolution, neurons: Sequence[int | str] | None) -> list[int]:
    if neurons is None:
        ranked = [
            int(i) for i in np.argsort(-fit.spike_probability.sum(axis=1)) if fit.status[i] == "ok"
        ]
        return [
            ranked[i] for i in np.unique(np.linspace(0, len(ranked) - 1, _SHOWN_TRACES).astype(int))
        ]
    if isinstance(neurons, str) or not np.iterable(neurons):
        raise ValueError(f"neurons must be a list of indices or names, not {neurons!r}")
    if unknown := [name for name in neurons if isinstance(name, str) and name not in fit.names]:
        raise ValueError(f"neurons names {unknown[0]!r}, which is not among the fit's names")
    last = len(fit.names) - 1
    return [
        fit.names.index(n) if isinstance(n, str) else whole_number("a neuron's index", n, most=last)
        for n in neurons
    ]


def _extent(traces: Floats) -> tuple[Floats, Floats]:
    low, high = extremes(traces)
    return low, np.where(high > low, high - low, 1)


def _colour(fit: EnsembleFit, label: int) -> str:
    return _HUES[label % len(_HUES)] if np.sum(fit.clusters == label) > 1 else GREY


def _by_size(fit: EnsembleFit) -> list[int]:
    return sorted(fit.ensembles.tolist(), key=lambda label: -np.sum(fit.clusters == label))


def _order(fit: EnsembleFit) -> Integers:
    order = np.lexsort((-fit.confidence, fit.clusters))
    return order[fit.clusters[order] >= 0]


def _tree_order(together: Floats) -> Integers:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(together) < 2:
        return np.arange(len(together))
    distances = 1 - together[np.triu_indices(len(together), 1)].astype(float)
    return np.asarray(leaves_list(linkage(distances, "average")))


def _block_ticks(labels: Integers) -> tuple[Floats, list[str]]:
    """The middle and name of each run of sorted labels that is long enough to be named."""
    names, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    large = sizes >= max(len(labels) / 25, 2)
    return (starts + sizes / 2)[large], [str(name) for name in names[large]]


def _pooled(values: Floats, axis: int) -> Floats:
    """Means of neighbours, so that an image has no more cells than a figure has pixels."""
    starts = np.arange(0, values.shape[axis], -(-values.shape[axis] // _MOST_PIXELS))
    sizes = np.expand_dims(np.diff(starts, append=values.shape[axis]), 1 - axis)
    return np.asarray(np.add.reduceat(values, starts, axis) / sizes)
