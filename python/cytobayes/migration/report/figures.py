"""The figures of a migration fit, with their captions."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cytobayes._runtime.plotting import COLOURS, literal
from cytobayes._runtime.results import rounded
from cytobayes.migration import plots
from cytobayes.migration.checks import TrackCheck
from cytobayes.migration.plots.cells import ways
from cytobayes.migration.plots.drift import drift_table
from cytobayes.migration.results import Fit, Sweep
from cytobayes.migration.wounds import Outline
from cytobayes.report import Illustration, new_figure

MOST_ANIMALS = 6  # whose tracks are drawn


def fit_figures(fit: Fit, tables: Mapping[str, pd.DataFrame]) -> list[Illustration]:
    if not isinstance(fit.check, TrackCheck):
        return [*_animals(fit), *_evidence(fit), *_corner(fit), _histograms(fit)]
    data = _tracks(fit), _drift(fit, tables), _likeness(fit, fit.check)
    return [*data, *_animals(fit), *_evidence(fit), _marginals(fit)]


def sweep_figure(sweep: Sweep) -> Illustration:
    figure = new_figure(7, 3.6)
    plots.sweep(sweep, figure.subplots())
    caption = (
        "The evidence against an outward drift, if only drifts above a given speed count. Bars are "
        "Monte Carlo errors, and triangles are bounds."
    )
    return Illustration("sweep", caption, figure)


def panels(
    items: Iterable[Any],
    draw: Callable[[Any, Axes], object],
    across: int = 4,
    size: tuple[float, float] = (2.9, 2.7),
) -> Any:
    listed = list(items)
    columns, rows = max(1, min(len(listed), across)), max(1, -(-len(listed) // across))
    figure = new_figure(max(4, size[0] * columns), size[1] * rows)
    for index, item in enumerate(listed, 1):
        draw(item, figure.add_subplot(rows, columns, index))
    return figure


def _tracks(fit: Fit) -> Illustration:
    animals, count = fit.animals[:MOST_ANIMALS], len(fit.animals)
    names = [*fit.by_animal]
    entries: dict[str, Any] = {}

    def draw(index: int, ax: Axes) -> None:
        if index == len(animals):
            plots.rose(fit, ax=ax)
            return
        plots.tracks(animals[index], ax)
        if count > 1:
            ax.set_title(f"animal {literal(names[index])}: {ax.get_title()}", fontsize="medium")
        if legend := ax.get_legend():  # one below them all hides no track
            marks, labels = ax.get_legend_handles_labels()
            entries.update(zip(labels, marks, strict=True))
            legend.remove()

    size = (4.9, 4.4) if count == 1 else (3.6, 3.2)
    figure = panels(range(len(animals) + 1), draw, 4 if count in (3, MOST_ANIMALS) else 3, size)
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower left", ncols=3, frameon=False)
    whose = f" of the first {len(animals)} of {count} animals" * (count > len(animals))
    coloured = ", coloured by their net move" * animals[0].has_wound
    caption = (
        f"The tracks{whose}{coloured}. A dot marks where each one ends, and a cell that was seen "
        "only once is left out. In the rose, a petal's area is the share of all the way covered "
        "that went in its direction, and the dashed circle is an even share. The rose holds every "
        "step, so the edge of the field can lean it."
    )
    if animals[0].has_wound:
        caption += f" Each step is turned so that up is {ways(animals[0])[0]}."
    return Illustration("tracks", caption, figure)


def _drift(fit: Fit, tables: Mapping[str, pd.DataFrame]) -> Illustration:
    shown = [table for name, table in tables.items() if name.startswith("drift_by_")]
    figure = panels(shown, lambda table, ax: drift_table(fit, table, ax), size=(4.9, 3.2))
    caption = (
        f"The cells' mean velocity {ways(fit.animals[0])[0]}, from the steps themselves and with "
        "no law of drift. Each dot rests on about as many steps. The 90% band comes from how much "
        "the tracks differ. "
    )
    if fit.animals[0].has_wound:
        caption += "Any fitted flow of the whole field is taken out."
    else:
        flow = ", ".join(rounded(fit.motion.mean(n)) for n in fit.motion.samples if "flow" in n)
        caption += (
            f"The fitted flow is ({flow}) µm/min. It comes from these same steps, so even random "
            "ones lean along it."
        )
    if any(isinstance(animal.wound, Outline) for animal in fit.animals):
        caption += " Inside the outline, distances are negative and no step counts as a drift."
    return Illustration("drift", caption, figure)


def _likeness(fit: Fit, check: TrackCheck) -> Illustration:
    misfits = check.likeness.misfits
    titles = {
        plots.msd: f"simulated / real: {misfits['msd']:.2f} at worst",
        plots.step_lengths: f"widest gap: {misfits['step_lengths']:.2f}",
        plots.turning_angles: f"gap in mean cosine: {misfits['turning']:.2f}",
    }
    figure = panels(
        titles,
        lambda plot, ax: plot(fit, ax).set_title(titles[plot], fontsize="medium"),
        size=(3.3, 3.2),
    )
    figure.axes[0].legend(frameon=False, fontsize="small", loc="upper left")
    caption = (
        f"The real tracks (dots) over {len(check.likeness.msd) - 1} sets that were simulated from "
        "the fit, with the real starts and times. Each title gives the size of the misfit: a "
        "perfect fit has a ratio of 1 and gaps of 0."
    )
    return Illustration("check", caption, figure)


def _animals(fit: Fit) -> list[Illustration]:
    if fit.population is None:
        return []
    shown = [name for name, values in fit.spread.samples.items() if values.any()]
    figure = panels(shown, lambda name, ax: plots.animals(fit, name, ax), size=(2.2, 2.6))
    caption = "Each animal's own median (dots), beside the population's with its 90% interval."
    return [Illustration("animals", caption, figure)]


def _evidence(fit: Fit) -> list[Illustration]:
    figures = []
    if len(fit.posteriors) > 1:
        bars = new_figure(5.5, 3)
        plots.model_probabilities(fit, bars.subplots())
        figures.append(Illustration("models", "The posterior probability of each model.", bars))
    if fit.can_sweep:
        figures.append(sweep_figure(fit.sweep()))
    return figures


def _marginals(fit: Fit) -> Illustration:
    motion, best = fit.motion, fit.posterior()
    averaged = [
        name for name in ("drift", "speed", "paused") if np.ptp(motion.samples.get(name, 0))
    ]
    shown = [*((motion, name) for name in averaged), *((best, name) for name in best.samples)]
    figure = panels(
        shown,
        lambda each, ax: plots.marginal(
            each[0], each[1], ax, COLOURS[2 if each[0] is motion else 0]
        ),
        size=(2.45, 2),
    )
    caption = (
        "The cells' motion, averaged over the models (green), and the parameters of the "
        f"{fit.best_model} model (blue). Shading marks each 90% interval."
    )
    return Illustration("posterior", caption, figure)


def _corner(fit: Fit) -> list[Illustration]:
    if not (size := len(fit.posterior().samples)):
        return []
    grid = new_figure(max(4, 2.3 * size), max(3, 2.1 * size))
    plots.corner(fit.posterior(), grid.subplots(size, size, squeeze=False))
    caption = (
        f"The parameters of the {fit.best_model} model, alone and in pairs. Shading marks each "
        "90% interval, and the dotted lines and crosses mark the medians."
    )
    return [Illustration("posterior", caption, grid)]


def _histograms(fit: Fit) -> Illustration:
    rows = np.unique(np.linspace(0, len(fit.check.ages) - 1, 6).round().astype(int))
    check = panels(rows, lambda row, ax: plots.predictive_check(fit, row, ax), across=3)
    check.axes[0].legend(frameon=False, fontsize="small")
    caption = (
        "Observed histograms over simulations of the fitted model. Where it fits, about nine dots "
        f"in ten lie within the band. Over all times, p = {fit.check.p_value:.2g}."
    )
    return Illustration("check", caption, check)
