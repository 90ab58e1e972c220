"""Where a generation's proposals come from: the prior, or the last generation, perturbed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes.abc.models import Model
from cytobayes.abc.smc.population import Population
from cytobayes.stats.weights import covariance, effective_size, systematic_resample

KEEP_MODEL = 0.6  # the paper's model perturbation kernel, M
WIDE_SHARE = 0.1  # of our perturbations, which are three times as wide

# Past this many particles, a model's mixture is built on a resample of them. The weights stay
# exact, and neither their cost for each particle nor a task's size grows with N.
MOST_CENTRES = 4096


@dataclass(frozen=True, eq=False)
class Proposal:
    chances: Floats  # (models,)
    mixtures: Sequence[tuple[Floats, Floats, Floats]]  # centres, weights, Cholesky factor
    wide_share: float = 0.0

    def build(self) -> "_core.abc.Proposal":
        mixtures = [_core.abc.Mixture(*arrays, self.wide_share) for arrays in self.mixtures]
        return _core.abc.Proposal(self.chances.tolist(), mixtures)


def from_prior(models: Sequence[Model]) -> Proposal:
    sizes = [len(model.free) for model in models]
    mixtures = [(np.empty((0, size)), np.empty(0), np.eye(size)) for size in sizes]
    return Proposal(np.full(len(models), 1 / len(models)), mixtures)


def perturbing(population: Population, models: Sequence[Model], *, paper: bool) -> Proposal:
    """The next generation's proposal. A model with no particles left is proposed no more.

    The paper's kernel has twice each parameter's variance. Ours has the particles' covariance,
    which follows a posterior that lies along a ridge, and a heavy tail, without which one particle
    off that ridge can outweigh all the rest.
    """
    shares = population.shares(len(models))
    alive = shares > 0
    others = max(alive.sum() - 1, 1)
    chances = alive * (KEEP_MODEL * shares + (1 - KEEP_MODEL) * (1 - shares) / others)
    mixtures = []
    for index, model in enumerate(models):
        points, weights = population.of_model(index, model)
        cholesky = _kernel(points, weights, paper)
        if len(weights) > MOST_CENTRES:
            points = points[systematic_resample(weights, MOST_CENTRES, 0.5)]
            weights = np.full(MOST_CENTRES, 1 / MOST_CENTRES)
        mixtures.append((points, weights, cholesky))
    return Proposal(chances / chances.sum(), mixtures, 0.0 if paper else WIDE_SHARE)


def _kernel(points: Floats, weights: Floats, paper: bool) -> Floats:
    size = points.shape[1]
    if effective_size(weights) < 2:  # no spread to go by, so search as widely as the prior
        return np.eye(size) * math.sqrt(1 / 12)
    spread = covariance(points, weights)
    diagonal = np.diag(np.maximum(spread.diagonal(), 1e-28))
    if paper:
        return np.asarray(np.sqrt(2 * diagonal))
    # The fewer the particles, the less their correlations are trusted. This cannot be singular.
    doubt = min(1, max(1e-6, size / effective_size(weights)) ** 2)
    return np.linalg.cholesky(spread + doubt * diagonal)
