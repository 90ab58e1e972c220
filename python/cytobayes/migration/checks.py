"""How a fit checks itself against the data."""

from dataclasses import dataclass, replace

import numpy as np

from cytobayes import abc
from cytobayes._arguments import Floats
from cytobayes._storage import storable
from cytobayes.abc.population import Proposal, systematic_resample
from cytobayes.abc.sampler import Run, Sampler
from cytobayes.abc.stage import Metric
from cytobayes.migration.design import Design
from cytobayes.migration.plan import Plan

REPLICATES = 400
POOR_FIT = 0.01  # a p-value
EDGE, PRESSING = 0.05, 0.1  # this much of a prior's end holds more than that much of the posterior
PLAUSIBLE = 0.2  # the probability of a model whose parameters are looked at


@storable("migration.PredictiveCheck")
@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck:
    """The observed histograms beside those of experiments simulated from the posterior.

    `p_value` is the share of those that lie as far from their mean as the data do, by eq. 5.
    """

    p_value: float
    edges: Floats  # (bins + 1,)
    ages: Floats  # (rows, 2): the least and most minutes since a row's cells first appeared
    observed: Floats  # (rows, bins)
    band: Floats  # (3, rows, bins): the 5th, 50th and 95th percentiles

    def __repr__(self) -> str:
        return f"Posterior predictive p = {self.p_value:.2g}, from {REPLICATES} replicates"


def predictive_check(fit: abc.Fit, plan: Plan, design: Design, run: Run) -> PredictiveCheck:
    """`design` is pooled."""
    problem, bins = plan.problem(design), plan.edges.size - 1

    def compute(number: int) -> PredictiveCheck:
        mixtures = []
        for model in problem.models:
            posterior = fit.posteriors[model.name]
            count, size = min(REPLICATES, posterior.weights.size), len(model.free)
            points = np.empty((count, size))
            if count:
                chosen = systematic_resample(posterior.weights, count, 0.5)
                for column, name in enumerate(model.free):
                    points[:, column] = model.priors[name].quantiles_of(
                        posterior.samples[name][chosen]
                    )
            mixtures.append((points, np.ones(count), np.zeros((size, size))))
        proposal = Proposal(np.array(list(fit.model_probabilities.values())), mixtures)
        sampler = Sampler(problem, replace(run, executor=None))  # too little work to send away
        metric = Metric(design.observed)
        table = sampler.unfiltered(number, proposal, metric, REPLICATES, "checking", table=True)
        # The data come first, and then the replicates.
        summaries = np.vstack([design.observed, table.results + design.observed], dtype=np.float32)
        below = summaries.reshape(REPLICATES + 1, len(design.ages), -1)[..., : bins - 1]
        distances = np.abs(below - below.mean(axis=0)).sum(axis=(1, 2))
        shares = np.diff(below, prepend=np.float32(0), append=np.float32(1)).clip(0)
        ranks = [REPLICATES // 20, REPLICATES // 2, REPLICATES - 1 - REPLICATES // 20]
        band = np.sort(shares[1:], axis=0)[ranks]
        p_value = float((distances >= distances[0]).mean())
        return PredictiveCheck(p_value, plan.edges, design.ages, shares[0], band)

    return run.step(compute)


def pressed_bounds(fit: abc.Fit) -> list[tuple[str, str, float]]:
    """Each model, parameter and end of its prior that a plausible posterior piles up against."""
    pressed = []
    for model, probability in fit.model_probabilities.items():
        if probability < PLAUSIBLE and model != fit.best_model:
            continue
        posterior = fit.posteriors[model]
        noise = 3 * np.sqrt(EDGE / posterior.effective_sample_size)
        for name, values in posterior.samples.items():
            prior = posterior.priors[name]
            quantiles = prior.quantiles_of(values)
            # A prior that tails off has no bound, but a posterior far out in its tail is as bad.
            edge, limit = (EDGE, max(PRESSING, EDGE + noise)) if prior.uniform else (0.005, 0.5)
            low, high = prior.bounds
            if posterior.weights[quantiles > 1 - edge].sum() > limit:
                pressed.append((model, name, high if prior.uniform else np.inf))
            natural = prior.uniform and low == 0  # no drift at all is a finding, not a limit
            if not natural and posterior.weights[quantiles < edge].sum() > limit:
                pressed.append((model, name, low if prior.uniform else -np.inf))
    return pressed


def uncertain_counts(plan: Plan) -> list[np.ndarray]:
    """The cells in each snapshot of the animals whose populations may not be closed."""
    counts = [
        animal.snapshots()[2]
        for animal, total in zip(plan.animals, plan.total_cells, strict=True)
        if animal.tracks is None and total is None
    ]
    return [each for each in counts if np.ptp(each)]


def come_and_go(counts: np.ndarray) -> bool:
    """Whether cells enter and leave the field, rather than hide behind one another.

    Hidden cells make the count jitter, while cells that come and go make it wander. With few
    snapshots the two look alike, and only a large change tells.
    """
    size = counts.size
    if size < 12:
        return bool(counts.max() >= max(10, 2 * counts.min()))
    persistence = 1 - np.mean(np.diff(counts) ** 2) / (2 * counts.var(ddof=1))
    return bool(persistence > 3 * np.sqrt((size - 2) / (size**2 - 1)))  # von Neumann's test
