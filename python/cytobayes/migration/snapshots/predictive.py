"""Checks a fit's own simulations against the data."""

from dataclasses import replace

import numpy as np

from cytobayes import abc
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.running import Run
from cytobayes.abc.smc.metric import Metric
from cytobayes.abc.smc.proposals import Proposal
from cytobayes.abc.smc.sampler import Sampler
from cytobayes.migration.checks import REPLICATES, PredictiveCheck
from cytobayes.migration.snapshots.design import Design
from cytobayes.migration.snapshots.plan import Plan
from cytobayes.stats.weights import systematic_resample

POOR_FIT = 0.01  # a p-value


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
        summaries = np.vstack([np.zeros_like(table.results[0]), table.results])
        summaries += design.observed
        below = summaries.reshape(REPLICATES + 1, len(design.ages), -1)[..., : bins - 1]
        shares = np.diff(below, prepend=np.float32(0), append=np.float32(1)).clip(0)
        ranks = [REPLICATES // 20, REPLICATES // 2, REPLICATES - 1 - REPLICATES // 20]
        band = np.sort(shares[1:], axis=0)[ranks]
        return PredictiveCheck(_p_value(below, shares), plan.edges, design.ages, shares[0], band)

    return run.step(compute)


def _p_value(below: Floats, shares: Floats) -> float:
    """Of the first set of histograms, among them all, by the worse of two discrepancies.

    Eq. 5 sees cells that are in the wrong place, and chi-square sees a wrong shape.
    """
    moved = np.abs(below - below.mean(axis=0)).sum(axis=(1, 2))
    squares = (shares - shares.mean(axis=0)) ** 2
    variance = squares.mean(axis=0)
    misshapen = (squares / (variance + variance.mean() / 4 + 1e-12)).sum(axis=(1, 2))
    worst = np.maximum(*(np.sort(each).searchsorted(each) for each in (moved, misshapen)))
    return float((worst >= worst[0]).mean())
