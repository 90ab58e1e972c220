"""What goes into the report of each kind of migration result."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cytobayes._runtime.results import Block
from cytobayes.migration import plots
from cytobayes.migration.report.methods_text import methods, references
from cytobayes.migration.results import Fit, Sweep
from cytobayes.migration.studies.calibration import Calibration
from cytobayes.migration.studies.comparison import Comparison
from cytobayes.report import Illustration, Report, new_figure


def fit_report(fit: Fit) -> Report:
    return Report(
        title="Do these cells move with direction, or at random?",
        answer=fit.headline(),
        illustrations=[] if fit.cannot_tell else _fit_figures(fit),
        diagnostics=_diagnostics(fit),
        methods=_methods(fit),
        references=references(fit.settings),
        tables={} if fit.cannot_tell else _fit_tables(fit),
    )


def sweep_report(sweep: Sweep) -> Report:
    if sweep.fit.cannot_tell:
        return fit_report(sweep.fit)
    return replace(
        fit_report(sweep.fit),
        title="How much outward drift do the data allow?",
        answer=sweep._summary(),
        illustrations=[_sweep_figure(sweep)],
        tables={"sweep": sweep.to_pandas()},
    )


def comparison_report(comparison: Comparison) -> Report:
    first, second = comparison.names
    caption = f"Each parameter in {first} less that in {second}, with the 90% interval shaded."
    figure = _panels(comparison.differences, lambda p, ax: plots.difference(comparison, p, ax))
    tables = {"differences": comparison.to_pandas()}
    diagnostics: list[Block] = []
    described: list[Block] = []
    for order, name, fit in zip(
        ("first", "second"), comparison.names, comparison.fits, strict=True
    ):
        diagnostics += [f"Group: {name}.", *fit.headline(), *_diagnostics(fit)]
        described += [
            f"Group: {name}.",
            *_methods(fit),
        ]
        tables |= {f"{order}_{key}": table for key, table in _fit_tables(fit).items()}
    described.append("Differences are between independent draws from the two groups' posteriors.")
    return Report(
        title=f"How does {first} differ from {second}?",
        answer=comparison._summary(),
        illustrations=[]
        if comparison.cannot_tell
        else [Illustration("differences", caption, figure)],
        diagnostics=diagnostics,
        methods=described,
        references=references(comparison.fits[0].settings),
        tables={} if comparison.cannot_tell else tables,
    )


def calibration_report(calibration: Calibration) -> Report:
    matrix = new_figure(4.5, 4)
    plots.confusion(calibration, matrix.subplots())
    ranks = _panels(calibration.coverage, lambda name, ax: plots.ranks(calibration, name, ax))
    count, settings = len(calibration.trials), calibration.settings
    return Report(
        title="How well can this design answer?",
        answer=calibration._summary(),
        illustrations=[
            Illustration("confusion", "How often each true model led to each choice.", matrix),
            Illustration(
                "ranks",
                "Where the truth fell in each posterior. Honest ones stay within the grey band.",
                ranks,
            ),
        ],
        diagnostics=[
            f"A share from {count} data sets has an error of up to {0.5 / count**0.5:.0%}."
        ],
        methods=[
            "The models took turns as the truth, with parameters drawn from their priors. Only "
            "the design of the data below was used, and each simulated data set was fitted afresh.",
            *methods(
                calibration.animals,
                settings,
                calibration.priors,
                calibration.seed,
                calibration.version,
            ),
        ],
        references=references(settings),
        tables={"trials": calibration.to_pandas()},
    )


def _methods(fit: Fit) -> list[Block]:
    priors = {name: posterior.priors for name, posterior in fit.posteriors.items()}
    return methods(fit.animals, fit.settings, priors, fit.seed, fit.version)


def _panels(items: Iterable[Any], draw: Callable[[Any, Axes], object], across: int = 4) -> Any:
    listed = list(items)
    columns, rows = max(1, min(len(listed), across)), max(1, -(-len(listed) // across))
    figure = new_figure(max(4, 2.9 * columns), 2.7 * rows)
    for index, item in enumerate(listed, 1):
        draw(item, figure.add_subplot(rows, columns, index))
    return figure


def _fit_figures(fit: Fit) -> list[Illustration]:
    figures = []
    if len(fit.posteriors) > 1:
        bars = new_figure(5.5, 3)
        plots.model_probabilities(fit, bars.subplots())
        figures.append(Illustration("models", "The posterior probability of each model.", bars))
    if fit.can_sweep:
        figures.append(_sweep_figure(fit.sweep()))
    if size := len(fit.posterior().samples):
        grid = new_figure(max(4, 2.3 * size), max(3, 2.1 * size))
        plots.corner(fit.posterior(), grid.subplots(size, size, squeeze=False))
        caption = (
            f"The parameters of the {fit.best_model} model, alone and in pairs. Shading marks each "
            "90% interval, and the dotted lines and crosses mark the most probable values."
        )
        figures.append(Illustration("posterior", caption, grid))
    rows = np.unique(np.linspace(0, len(fit.check.ages) - 1, 6).round().astype(int))
    check = _panels(rows, lambda row, ax: plots.predictive_check(fit, row, ax), across=3)
    check.axes[0].legend(frameon=False, fontsize="small")
    caption = (
        "Observed histograms over simulations of the fitted model. Where it fits, about nine dots "
        f"in ten lie within the band. Over all times, p = {fit.check.p_value:.2g}."
    )
    return [*figures, Illustration("check", caption, check)]


def _sweep_figure(sweep: Sweep) -> Illustration:
    figure = new_figure(7, 3.6)
    plots.sweep(sweep, figure.subplots())
    caption = (
        "The evidence against an outward drift, if only drifts above a given speed count. Bars are "
        "Monte Carlo errors, and triangles are bounds."
    )
    return Illustration("sweep", caption, figure)


def _diagnostics(fit: Fit) -> list[Block]:
    if fit.cannot_tell:
        return ["The data were not used, so there is nothing to check."]
    return [
        f"{fit.check}. A value under 0.01 means that no model fits.",
        *fit.sampling.diagnostics(),
    ]


def _fit_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    estimates = [
        (
            model,
            name,
            p.units.get(name),
            *p.quantile(name, [0.5, 0.05, 0.95]),
            p.mean(name),
            p.map[name],
        )
        for model, p in fit.posteriors.items()
        if p.weights.size
        for name in p.samples
    ]
    columns = "model", "parameter", "unit", "median", "low_90", "high_90", "mean", "map"
    factors = [fit.bayes_factor(a, b) for a in fit.posteriors for b in fit.posteriors if a != b]
    chances = {"prior": fit.prior_probabilities, "probability": fit.model_probabilities}
    tables = {
        "models": pd.DataFrame(chances).reset_index(names="model"),
        "bayes_factors": pd.DataFrame([asdict(f) | {"wording": f.wording} for f in factors]),
        "estimates": pd.DataFrame(estimates, columns=columns),
        "particles": fit.to_pandas(),
        "generations": pd.DataFrame(list(map(asdict, fit.generations))),
    }
    return {name: table for name, table in tables.items() if not table.empty}
