"""What goes into the report of each kind of migration result."""

from dataclasses import replace

from cytobayes._runtime.results import Block
from cytobayes.migration import plots
from cytobayes.migration.checks import TrackCheck
from cytobayes.migration.movement import likeness
from cytobayes.migration.report.figures import fit_figures, panels, sweep_figure
from cytobayes.migration.report.glossary import glossary
from cytobayes.migration.report.methods_text import (
    HIERARCHY,
    data_text,
    methods,
    priors_table,
    references,
)
from cytobayes.migration.report.tables import fit_tables
from cytobayes.migration.report.track_methods import likelihood_methods
from cytobayes.migration.results import Fit, Sweep
from cytobayes.migration.studies.calibration import Calibration
from cytobayes.report import Illustration, Report, new_figure


def fit_report(fit: Fit) -> Report:
    if fit.cannot_tell:
        return _words(fit)
    tables = fit_tables(fit)
    page = replace(_words(fit), illustrations=fit_figures(fit, tables), tables=tables)
    return page if fit.movement is None else replace(page, answer=[*page.answer, glossary(fit)])


def sweep_report(sweep: Sweep) -> Report:
    if sweep.fit.cannot_tell:
        return _words(sweep.fit)
    return replace(
        _words(sweep.fit),
        title="How much outward drift do the data allow?",
        answer=sweep._summary(),
        illustrations=[sweep_figure(sweep)],
        tables={"sweep": sweep.to_pandas()},
    )


def calibration_report(calibration: Calibration) -> Report:
    matrix = new_figure(4.5, 4)
    plots.confusion(calibration, matrix.subplots())
    ranks = panels(calibration.coverage, lambda name, ax: plots.ranks(calibration, name, ax))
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
            "The models took turns as the truth. Each simulated data set had the starts and times "
            "of the data below, and was fitted afresh, with any defaults following its own cells.",
            *_calibrated_method(calibration),
        ],
        references=references(settings),
        tables={"trials": calibration.to_pandas()},
    )


def _calibrated_method(calibration: Calibration) -> list[Block]:
    animals, settings, priors = calibration.animals, calibration.settings, calibration.priors
    if settings["method"] != "likelihood":
        return methods(animals, settings, priors, calibration.seed, calibration.version)
    return [
        data_text(animals, [None] * len(animals)),
        f"The steps of the tracks were fitted by their likelihood, with cytobayes "
        f"{calibration.version} (seed {calibration.seed}), wander={settings['wander']!r} and "
        f"{settings['particles']:,} draws.",
        priors_table(priors),
    ]


def _words(fit: Fit) -> Report:
    """A fit's page, with no figures or tables."""
    return Report(
        title="Do these cells move with direction, or at random?",
        answer=fit.headline(),
        illustrations=[],
        diagnostics=diagnostics_of(fit),
        methods=methods_of(fit),
        references=references(fit.settings),
        tables={},
    )


def methods_of(fit: Fit) -> list[Block]:
    priors = {name: posterior.priors for name, posterior in fit.posteriors.items()}
    several = [HIERARCHY] * (fit.population is not None)
    if fit.movement is not None:
        return [*likelihood_methods(fit, fit.movement), *several, priors_table(priors)]
    return [*methods(fit.animals, fit.settings, priors, fit.seed, fit.version), *several]


def diagnostics_of(fit: Fit) -> list[Block]:
    if fit.cannot_tell:
        return ["The data were not used, so there is nothing to check."]
    if isinstance(fit.check, TrackCheck):
        meaning = (
            f"{fit.check}. With many steps even a slight misfit gives a small p, so go by its "
            f"size. An MSD off by a factor of {likeness.MOST_RATIO:g}, a KS distance of "
            f"{likeness.MOST_DISTANCE:g} or a gap of {likeness.MOST_TURNING:g} in the cosine gets "
            "a warning, if chance does not explain it."
        )
        return [meaning, fit.check.likeness.table(), *fit.sampling.diagnostics()]
    return [
        f"{fit.check}. A value under 0.01 means that no model fits.",
        *fit.sampling.diagnostics(),
    ]
