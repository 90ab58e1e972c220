"""How well an experiment's design can answer, found by fitting data simulated from the priors."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import FilePath, Floats, whole_number
from cytobayes._runtime.checkpoints import Checkpoint
from cytobayes._runtime.progress import Progress
from cytobayes._runtime.results import Block, PrintedTable, Result
from cytobayes._runtime.storage import storable
from cytobayes.abc.fitting import drive
from cytobayes.abc.smc.metric import Metric
from cytobayes.abc.smc.proposals import from_prior
from cytobayes.abc.smc.sampler import Run, Sampler
from cytobayes.migration.fitting import infer, plan_like_fit
from cytobayes.migration.observations import Observations, as_animals
from cytobayes.migration.snapshots.plan import Options, Plan

if TYPE_CHECKING:
    import pandas as pd

    from cytobayes.report import Report


@storable("migration.Trial")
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


@storable("migration.Calibration")
@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    trials: tuple[Trial, ...]
    priors: dict[str, dict[str, Any]]  # by model, then parameter
    animals: tuple[Observations, ...]
    settings: dict[str, Any]
    seed: int
    version: str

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

    def report(self) -> "Report":
        from cytobayes.migration.report.pages import calibration_report

        return calibration_report(self)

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

    The models take turns as the truth. `options` are those of `fit`, but with 1000 particles unless
    given. The priors are never rescaled, and no untracked cell enters or leaves the field.
    Before an experiment, `simulate_experiment` makes a stand-in for `cells`.
    """
    options.setdefault("particles", 1000)
    plan = plan_like_fit(as_animals("cells", cells), options)
    count = whole_number("datasets", datasets, least=len(plan.models), most=100_000)

    def compute(run: Run) -> Calibration:
        saved = run.checkpoint
        run.progress.stage("data sets", count)
        todo = [index for index in range(count) if str(index) not in saved.steps]
        for index, trial in zip(todo, _trials(plan, todo, run), strict=True):
            saved.put(str(index), trial)
            run.progress.reach(len(saved.steps))
        trials = tuple(saved.steps[str(index)] for index in range(count))
        return Calibration(
            trials, plan.priors, plan.animals, plan.settings(), saved.seed, _core.version
        )

    inputs = {**plan.fingerprint(), "datasets": count}
    return drive(compute, inputs, seed, threads, executor, checkpoint, progress)


def _trials(plan: Plan, indices: list[int], run: Run) -> Iterator[Trial]:
    """An executor takes whole data sets, so that even the learning runs in parallel."""
    if run.executor is None:
        yield from (_trial(plan, run.checkpoint.seed, index, run.threads) for index in indices)
        return
    import cloudpickle

    job = cloudpickle.dumps(plan), run.checkpoint.seed
    futures = [run.executor.submit(_sent_trial, *job, index, run.threads) for index in indices]
    try:
        yield from (future.result() for future in futures)
    finally:
        for future in futures:
            future.cancel()


def _sent_trial(plan: bytes, seed: int, index: int, threads: int | None) -> Trial:
    import cloudpickle

    return _trial(cloudpickle.loads(plan), seed, index, threads)


def _trial(plan: Plan, seed: int, index: int, threads: int | None) -> Trial:
    own_seed = int(np.random.SeedSequence([seed, index]).generate_state(1, np.uint64)[0])
    run = Run(Checkpoint(None, {}, own_seed), threads, None, Progress(False))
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
