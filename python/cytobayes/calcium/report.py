"""The tables, figures and words of a calcium result's report."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from cytobayes._runtime.results import Block, PrintedTable
from cytobayes.calcium import plots
from cytobayes.calcium.diagnostics import PERCENTILE
from cytobayes.calcium.results import (
    FALSE_DISCOVERY_RATE,
    Deconvolution,
    EnsembleFit,
    WindowedFit,
    counted,
)
from cytobayes.report import Illustration, Report, new_figure

WINDOWS_PER_FIGURE = 3
MOST_CELLS = 5_000_000  # in a table with a column for each neuron; the saved fit has larger ones

REFERENCES = (
    "D'Angelo, L., Canale, A. and Guindani, M. (2022). Clustering activation patterns of "
    "spatially-referenced neurons. Poster, Statistical Methods and Models for Complex Data, "
    "Padova.",
    "Vogelstein, J. T. et al. (2010). Fast nonnegative deconvolution for spike train inference "
    "from population calcium imaging. Journal of Neurophysiology 104, 3691–3704.",
    "Rodríguez, A. and Dunson, D. (2011). Nonparametric Bayesian models through probit "
    "stick-breaking processes. Bayesian Analysis 6, 145–178.",
)


def report(result: Any) -> Report:
    fits: list[Any] = result.windows if isinstance(result, WindowedFit) else [result]
    clustered = isinstance(fits[0], EnsembleFit)
    return Report(
        title="Calcium ensembles" if clustered else "Spikes from calcium traces",
        answer=result._summary(),
        illustrations=list(_illustrations(result, fits)),
        diagnostics=_diagnostics(fits),
        methods=_methods(fits),
        references=REFERENCES if clustered else REFERENCES[:2],
        tables=_tables(result, fits),
    )


def _drawn(
    name: str, caption: str, plot: Callable[..., Any], fit: Any, *size: float
) -> Illustration:
    figure = new_figure(*size)
    plot(fit, figure.add_subplot())
    return Illustration(name, caption, figure)


def _illustrations(result: Any, fits: list[Any]) -> Iterator[Illustration]:
    first, where = fits[0], " in window 0" if len(fits) > 1 else ""
    if isinstance(first, EnsembleFit):
        for start in range(0, len(fits), WINDOWS_PER_FIGURE):
            yield _poster(fits, start)
        caption = "How surely each pair of neurons shares an ensemble."
        if isinstance(result, WindowedFit):
            caption = "The share of windows in which each pair of neurons is in one ensemble."
        yield _drawn("similarity", caption, plots.similarity, result, 7, 5.5)
        if first.ensembles.size:
            caption = f"How fast a member of each ensemble fires{where}, with 90% bands."
            height = 3 + 0.4 * min(first.ensembles.size, 10)
            yield _drawn("firing", caption, plots.firing, first, 9, height)
    caption = (
        f"Traces{where} (grey), denoised calcium with its 90% band (blue), and spikes called at a "
        f"false discovery rate of {FALSE_DISCOVERY_RATE:.0%} (orange)."
    )
    yield _drawn("spikes", caption, plots.spikes, first, 9, 3.5 + 0.25 * min(len(first.names), 15))
    caption = f"The total of spikes{where} as each chain ran. Chains that have mixed overlap."
    yield _drawn("chains", caption, plots.chains, first, 9, 2.5)


def _poster(fits: list[EnsembleFit], start: int) -> Illustration:
    """Traces above the map, side by side for a few windows."""
    shown, mapped = fits[start : start + WINDOWS_PER_FIGURE], fits[0].locations is not None
    figure = new_figure(max(8, 4.2 * len(shown)), 7 + 3 * mapped)
    grid = figure.add_gridspec(1 + mapped, len(shown), height_ratios=[2, 1][: 1 + mapped])
    for column, fit in enumerate(shown):
        ax = plots.ensembles(fit, figure.add_subplot(grid[0, column]))
        if len(fits) > 1:
            ax.set_title(f"window {start + column}")
        if mapped:
            plots.locations(fit, figure.add_subplot(grid[1, column]))
    caption = "Traces, sorted and coloured by ensemble. A neuron that is on its own is grey."
    caption += " Below are their locations, paler where membership is less sure." * mapped
    return Illustration(f"ensembles-{start}" if len(fits) > 1 else "ensembles", caption, figure)


def _diagnostics(fits: list[Deconvolution]) -> list[Block]:
    blocks: list[Block] = [
        "R-hat near 1 means that the chains found the same answer. The rows for neurons "
        f"give the figure that {PERCENTILE}% of neurons meet. The "
        "others are totals and averages over all neurons, which are known more precisely and mix "
        "more slowly."
    ]
    if len(fits) > 1:
        blocks += [f"Window {index}: {fit.diagnostics.verdict}" for index, fit in enumerate(fits)]
        worst = max(range(len(fits)), key=lambda index: fits[index].diagnostics.worst_rhat)
        return [*blocks, f"Window {worst} mixed least well:", fits[worst].diagnostics.table()]
    return [fits[0].diagnostics.verdict, *blocks, fits[0].diagnostics.table()]


def _methods(fits: list[Any]) -> list[Block]:
    fit = fits[0]
    text = (
        f"Traces of {counted(len(fit.names), 'neuron')} at {fit.rate_hz:.4g} Hz were analysed with "
        f"cytobayes {fit.version}. Each was modelled as a baseline, plus calcium that rises after "
        "a spike and decays exponentially, plus Gaussian noise (Vogelstein et al. 2010). Spike "
        "amplitudes followed a Dirichlet process on a Gamma base. "
    )
    if any(each.traits["breaks"].any() for each in fits):
        text += "The baseline was free to jump where a trace fell abruptly or rose for good. "
    if np.nansum(fit.traits["shot_noise"]):
        text += "Noise that grew with the fluorescence was first evened out by a square root. "
    if isinstance(fit, EnsembleFit):
        nearness = "the given proximity matrix" if fit.proximity is not None else "their locations"
        spatial = fit.proximity is not None or fit.locations is not None
        text += (
            "Neurons in an ensemble shared a Gaussian process of firing probabilities, and were "
            "assigned by probit stick-breaking (Rodríguez and Dunson 2011)"
            f"{f', correlated through {nearness}' if spatial else ''} (D'Angelo et al. 2022). The "
            "partition shown minimises the expected variation of information. "
        )
        if fit.priors.chance_margin:
            text += (
                "Groups that were no more correlated than those found in time-shifted copies of "
                "the traces were dissolved. "
            )
    else:
        text += "Each neuron went in and out of bursts of its own, as a Markov chain. "
    text += "The posterior was sampled by Markov chain Monte Carlo, with these settings."
    settings = {"seed": str(fit.seed), **vars(fit.budget), "pieces": fit.pieces}
    settings["latency used (s)"] = ", ".join(f"{f.latency_s:.3g}" for f in fits)
    settings["frames"] = ", ".join(
        f"{f.first_frame} to {f.first_frame + f.times.size - 1}" for f in fits
    )
    rows = [(name, str(value)) for name, value in (settings | vars(fit.priors)).items()]
    note = "A pair is the central 95% of a prior, and a single number is a fixed value."
    return [text, PrintedTable(("setting", "value"), rows), note]


def _tables(result: Any, fits: list[Any]) -> dict[str, pd.DataFrame]:
    def stacked(table: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
        if not isinstance(result, WindowedFit):
            return table(result)
        return pd.concat(dict(enumerate(map(table, fits))), names=["window"]).reset_index("window")

    def wide(first: str, index: Any, values: Any) -> pd.DataFrame:
        table = pd.DataFrame(values, columns=list(result.names))
        table.insert(0, first, index, allow_duplicates=True)
        return table

    tables = {"neurons": result.to_pandas(), "spikes": stacked(Deconvolution.spike_table)}
    if sum(fit.activity.size for fit in fits) <= MOST_CELLS:
        tables["activity"] = stacked(lambda fit: wide("time_s", fit.times, fit.activity.T))
    if isinstance(fits[0], EnsembleFit):
        tables["firing"] = stacked(_firing_table)
        if len(result.names) ** 2 <= MOST_CELLS:
            name = "together" if isinstance(result, WindowedFit) else "similarity"
            tables[name] = wide("neuron", result.names, getattr(result, name))
    return tables


def _firing_table(fit: EnsembleFit) -> pd.DataFrame:
    low, high = fit.firing_band.reshape(2, fit.firing.size)
    return pd.DataFrame(
        {
            "ensemble": np.repeat(fit.ensembles, fit.times.size),
            "time_s": np.tile(fit.times, len(fit.ensembles)),
            "spike_probability": fit.firing.ravel(),
            "low_5": low,
            "high_95": high,
        }
    )
