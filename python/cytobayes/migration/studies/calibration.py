"""How well an experiment's design can answer, found by fitting data simulated from the priors."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath, Floats, whole_number
from cytobayes._runtime.results import Block, PrintedTable, Reportable
from cytobayes._runtime.running import Run, drive
from cytobayes._runtime.tasks import Job, Shared
from cytobayes.abc.smc.inference import OWNER
from cytobayes.abc.smc.metric import Metric
from cytobayes.abc.smc.proposals import from_prior
from cytobayes.abc.smc.sampler import Sampler
from cytobayes.migration import choices
from cytobayes.migration.observations import Observations, as_animals
from cytobayes.migration.options import Options, lists_options, with_defaults
from cytobayes.migration.snapshots.defaults import make_plan
from cytobayes.migration.snapshots.inference import infer
from cytobayes.migration.snapshots.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

PARTICLES = 1000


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
        return pd.DataFrame(rows, columns=columns)

    def _summary(self) -> list[Block]:
        right = np.mean([trial.model == trial.picked for trial in self.trials])
        confusion = [(m, *(f"{s:.0%}" for s in row.values())) for m, row in self.confusion.items()]
        intervals = []
        for name, share in self.coverage.items():
            widths = [trial.widths.get(name, 1.0) for trial in self.trials if name in trial.truth]
            intervals.append((name, len(widths), f"{share:.0%}", f"{np.median(widths):.0%}"))
        return [
            f"In {len(self.trials)} data sets simulated from the priors with this design, "
            f"the true model was picked {right:.0%} of the time.",
            PrintedTable(("true model", *(f"picked {model}" for model in self.priors)), confusion),
            PrintedTable(
                ("parameter", "data sets", "90% interval covers", "share of prior"), intervals
            ),
        ]


@lists_options(particles=PARTICLES)
def calibrate(
    cells: Observations | Sequence[Observations],
    *,
    datasets: int = 90,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Calibration:
    """Fit `datasets` experiments with the design of `cells`, each simulated from the priors.

    The models take turns as the truth. The priors are never rescaled, and no untracked cell enters
    or leaves the field. Before an experiment, `simulate_experiment` makes a stand-in for `cells`.
    """
    animals, given = as_animals("cells", cells), with_defaults(options, particles=PARTICLES)
    method = choices.method(animals, given["method"] or "learned")
    if method == "likelihood":
        raise ValueError("calibrate simulates the paper's model: use method='learned' or 'paper'")
    plan = make_plan(animals, given | {"method": method})
    count = whole_number("datasets", datasets, least=len(plan.models), most=100_000)

    def compute(run: Run) -> Calibration:
        saved = run.checkpoint
        run.progress.stage("data sets", count)
        run.progress.reach(len(saved.steps))
        shared = Shared(plan)
        todo = {str(i): (shared, run.seed, i) for i in range(count) if str(i) not in saved.steps}
        run.spread(_trial, todo, saved.put)  # whole data sets, so that even the learning is spread
        trials = tuple(saved.steps[str(index)] for index in range(count))
        return Calibration(
            trials, plan.priors, plan.animals, plan.settings(), saved.seed, _core.version
        )

    inputs = {**plan.fingerprint(), "datasets": count}
    return drive(compute, OWNER, inputs, seed, threads, executor, checkpoint, progress)


def _trial(job: Job, shared: Shared[Plan], seed: int, index: int) -> Trial:
    own_seed = int(np.random.SeedSequence([seed, index]).generate_state(1, np.uint64)[0])
    plan, run = shared.value, Run.within(job, own_seed)
    design = plan.design(pooled=plan.method == "learned")
    problem = plan.problem(design)
    model = problem.models[index % len(problem.models)]

    source = Sampler(replace(problem, models=[model]), run)
    metric = Metric(design.observed)
    drawn = source.unfiltered(next(run.numbers), from_prior([model]), metric, 1, "", table=True)
    quantiles: Floats = drawn.points[0]
    truth = {p: float(model.priors[p].values_at(quantiles)[j]) for j, p in enumerate(model.free)}

    fit = infer(plan, problem, design.observed + drawn.results[0], run)
    posterior = fit.posteriors[model.name]
    names = model.free if posterior.weights.size else ()
    intervals = {name: posterior.interval(name) for name in names}
    ranks = {n: float(posterior.weights[posterior.samples[n] < truth[n]].sum()) for n in names}
    widths = {n: float(np.ptp(model.priors[n].quantiles_of(intervals[n]))) for n in names}
    return Trial(model.name, fit.best_model, truth, intervals, ranks, widths)
