"""A generation's particles."""

from dataclasses import dataclass

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.abc.models import Model
from cytobayes.stats.weights import systematic_resample


@dataclass(frozen=True, eq=False)
class Population:
    tolerance: float
    simulations: int
    models: Integers  # (particles,)
    points: Floats  # (particles, most free parameters), as prior quantiles
    distances: Floats
    weights: Floats  # under equal prior probabilities of the models

    @property
    def acceptance_rate(self) -> float:
        return len(self.weights) / self.simulations

    def shares(self, models: int) -> Floats:
        return np.bincount(self.models, self.weights, models).astype(float)

    def of_model(self, index: int, model: Model) -> tuple[Floats, Floats]:
        """One model's points, and their weights normalised within it."""
        mine = (self.models == index) & (self.weights > 0)
        weights = self.weights[mine]
        return self.points[mine, : len(model.free)], weights / (weights.sum() or 1)

    def distance_quantile(self, level: float) -> float:
        order = np.argsort(self.distances)
        return float(self.distances[order[systematic_resample(self.weights[order], 1, level)[0]]])
