"""How well an experiment's design can answer, found by fitting data simulated from the priors."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath, whole_number
from cytobayes._runtime.results import Block, PrintedTable, Reportable, rounded
from cytobayes._runtime.running import Run, drive
from cytobayes._runtime.tasks import Job, Shared
from cytobayes.migration import choices
from cytobayes.migration.engines import engine_for
from cytobayes.migration.observations import (
    Animals,
    Observations,
    animal_names,
    as_animals,
    in_window,
)
from cytobayes.migration.options import Options, lists_options, with_defaults
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots.defaults import make_plan
from cytobayes.migration.snapshots.plan import Plan
from cytobayes.migration.studies.comparison import Comparison
from cytobayes.migration.studies.sources import FittedCells, PaperCells
from cytobayes.migration.tracks.plan import TrackPlan, plan_tracks

if TYPE_CHECKING:
    import pandas as pd

PARTICLES = 1000
VERDICTS = {True: "directed", False: "random", None: "unsettled"}  # by a fit's `directed`


@dataclass(frozen=True)
class Trial:
    """One simulated data set, and what its fit made of it."""

    model: str
    picked: str
    truth: dict[str, float]
    # Under the true model, if it kept any particles:
    intervals: dict[str, tuple[float, float]]  # of 90%
    ranks: dict[str, float]  # the posterior's weight below the truth
    widths: dict[str, float]  # of the intervals, as a share of the prior
    verdict: str | None  # one of VERDICTS, if diffusion was among several models


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Reportable):
    trials: tuple[Trial, ...]
    priors: dict[str, dict[str, Any]]  # by model, then parameter
    animals: tuple[Observations, ...]
    settings: dict[str, Any]
    seed: int
    version: str

    _report = "cytobayes.migration.report.pages:calibration_report"

    @property
    def confusion(self) -> dict[str, dict[str, float]]:
        """For each true model, the share of its data sets in which each model was picked."""
        picks = {m: [t.picked for t in self.trials if t.model == m] for m in self.priors}
        return {m: {p: picks[m].count(p) / len(picks[m]) for p in picks} for m in picks}

    @property
    def verdicts(self) -> dict[str, dict[str, float]]:
        """For each true model, the share of its fits that said directed, random or unsettled."""
        said = {m: [t.verdict for t in self.trials if t.model == m] for m in self.priors}
        return {
            model: {verdict: own.count(verdict) / len(own) for verdict in VERDICTS.values()}
            for model, own in said.items()
            if None not in own
        }

    @property
    def coverage(self) -> dict[str, float]:
        """How often each parameter's 90% interval held the truth. A lost model is a miss."""
        hits: dict[str, list[bool]] = {}
        for trial in self.trials:
            for name, value in trial.truth.items():
                low, high = trial.intervals.get(name, (np.inf, -np.inf))
                hits.setdefault(name, []).append(low <= value <= high)
        return {name: float(np.mean(each)) for name, each in hits.items()}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each parameter of each data set."""
        import pandas as pd

        rows = [
            (index, t.model, t.picked, name, value, *t.intervals.get(name, (np.nan, np.nan)))
            for index, t in enumerate(self.trials)
            for name, value in t.truth.items()
        ]
        columns = "dataset", "model", "picked", "parameter", "truth", "low", "high"
        verdicts = pd.Series([t.verdict for t in self.trials for _ in t.truth])
        return pd.DataFrame(rows, columns=columns).assign(verdict=verdicts)

    def describe_truth(self) -> str:
        """What the data sets were drawn from."""
        shared = " The animals of a data set shared one truth." * (len(self.animals) > 1)
        if self.settings["method"] != "likelihood":
            return (
                "The simulated cells took Brownian steps, with parameters from the priors, and "
                f"no untracked cell entered or left the field.{shared}"
            )
        own = self.settings.get("true_diffusivity")
        size = "from its prior" if own is None else f"of {rounded(own)} µm²/min, like theirs"
        return (
            f"The simulated cells wandered as the given ones do, with a diffusivity {size}. Their "
            "drift came from the priors for the given cells, whose defaults follow those cells' "
            f"speed. No track was cut short by the edge of the field.{shared}"
        )

    def _summary(self) -> list[Block]:
        right = np.mean([trial.model == trial.picked for trial in self.trials])
        intervals = []
        for name, share in self.coverage.items():
            widths = [trial.widths.get(name, 1.0) for trial in self.trials if name in trial.truth]
            intervals.append((name, len(widths), f"{share:.0%}", f"{np.median(widths):.0%}"))
        return [
            f"In {len(self.trials)} data sets simulated from the priors with this design, "
            f"the true model was picked {right:.0%} of the time.",
            _shares("picked", self.confusion),
            *([_shares("called", self.verdicts)] if self.verdicts else []),
            PrintedTable(
                ("parameter", "data sets", "90% interval covers", "share of prior"), intervals
            ),
            self.describe_truth(),
        ]


def _shares(verb: str, by_model: Mapping[str, Mapping[str, float]]) -> PrintedTable:
    header = "true model", *(f"{verb} {name}" for name in next(iter(by_model.values())))
    rows = [(model, *(f"{s:.0%}" for s in row.values())) for model, row in by_model.items()]
    return PrintedTable(header, rows)


@lists_options(particles=PARTICLES)
def calibrate(
    cells: Animals,
    *,
    datasets: int = 90,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Calibration:
    """Simulate `datasets` experiments with the design of `cells`, and run `fit` on each.

    The models take turns as the truth, with parameters from the priors that a fit of `cells` would
    begin with. For the likelihood, cells wander as those of `cells` do, and have their diffusivity
    unless it is given a prior. Before an experiment, `simulate_experiment` makes a stand-in.
    `plan_experiment` finds how many animals and cells a comparison needs.
    """
    if isinstance(cells, Fit | Comparison):
        raise ValueError("calibrate takes cells; to plan from a pilot's fit, use plan_experiment")
    given = with_defaults(options, particles=PARTICLES)
    animals = in_window(as_animals("cells", cells), given["window"])
    engine, plan = engine_for(animals, given), _plan(animals, given)
    count = whole_number("datasets", datasets, least=len(plan.models), most=100_000)

    def compute(run: Run) -> Calibration:
        source = FittedCells.of(plan, run) if isinstance(plan, TrackPlan) else PaperCells(plan)
        saved, shared = run.checkpoint, Shared((source, given))
        names = [f"data set {index}" for index in range(count)]
        todo = {n: (shared, run.seed, i) for i, n in enumerate(names) if n not in saved.steps}
        run.progress.stage("data sets", count)
        run.progress.reach(count - len(todo))
        run.spread(_trial, todo, saved.put)  # whole data sets, so that even the learning is spread
        trials, settings = tuple(saved.steps[name] for name in names), plan.settings()
        if isinstance(source, FittedCells) and not source.plan.tight:
            settings["true_diffusivity"] = source.diffusivity
        return Calibration(trials, plan.priors, animals, settings, saved.seed, _core.version)

    owner = replace(engine.owner, name=f"calibration 1 of {engine.owner.name}")
    # Each data set gets defaults of its own, so leaving an option out is not the same as giving it.
    left_out = [name for name in ("dt", "bins", "field_range") if given[name] is None]
    inputs = {**engine.inputs, "datasets": count, "defaults": left_out}
    return drive(compute, owner, inputs, seed, threads, executor, checkpoint, progress)


def _plan(animals: tuple[Observations, ...], options: Mapping[str, Any]) -> Plan | TrackPlan:
    method = choices.method(animals, options["method"])
    if method == "likelihood":
        return plan_tracks(animals, options)
    return make_plan(animals, {**options, "method": method})


def _trial(
    job: Job, shared: Shared[tuple[FittedCells | PaperCells, dict[str, Any]]], seed: int, index: int
) -> Trial:
    (source, options), rng = shared.value, np.random.default_rng([seed, index])
    model, priors = [*source.plan.priors.items()][index % len(source.plan.priors)]
    values, animals = source.draw(model, rng, job.threads)
    truth = {name: value for name, value in values.items() if not priors[name].fixed}

    run = Run.within(job, int(rng.integers(2**63)))
    (fit,) = engine_for(animals, options).fit([animal_names(animals)], run)
    posterior = fit.posteriors[model]
    names = truth if posterior.weights.size else ()
    intervals = {name: posterior.interval(name) for name in names}
    ranks = {n: float(posterior.weights[posterior.values(n) < truth[n]].sum()) for n in names}
    widths = {n: float(np.ptp(priors[n].quantiles_of(intervals[n]))) for n in names}
    asked = "diffusion" in fit.posteriors and len(fit.posteriors) > 1
    verdict = VERDICTS[fit.directed] if asked else None
    return Trial(model, fit.best_model, truth, intervals, ranks, widths, verdict)
