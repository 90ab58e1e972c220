"""All that an ABC fit will do, settled before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cytobayes import abc
from cytobayes._runtime.arguments import Floats
from cytobayes.abc.models import Problem
from cytobayes.abc.settings import Tolerances
from cytobayes.kernels.migration import LARGEST, LEAST
from cytobayes.migration.models import DEFAULT_PRIORS, UNITS, AnyModel, Model
from cytobayes.migration.observations import Observations
from cytobayes.migration.snapshots.design import Design, Experiment
from cytobayes.stats.priors import Prior, as_prior

WIDENING = 4.0  # of a default prior that the data outrun
PROBED_CELLS, PROBED_STEPS = 512, 32


@dataclass(frozen=True, eq=False)
class Plan:
    animals: tuple[Observations, ...]
    total_cells: tuple[int | None, ...]
    models: Mapping[AnyModel, float]  # with their prior probabilities
    chosen_priors: Mapping[str, Prior]  # by the user, or for field_range
    method: str
    dt: float
    edges: Floats
    particles: int
    tolerances: Tolerances
    reflecting: bool  # whether a straight wound reflects cells, where eq. 6 stops them
    rescaled: Mapping[str, float] = field(default_factory=dict)  # default priors' new upper ends

    @cached_property
    def priors(self) -> dict[str, dict[str, Prior]]:
        """By model, then parameter."""
        return {model.name: self._priors_of(model) for model in self.models}

    def _priors_of(self, model: AnyModel) -> dict[str, Prior]:
        own = model.priors if isinstance(model, Model) else {}
        priors = {}
        for name in model.parameters:
            if name not in model.free:  # a range of 0 would divide by zero; any other will do
                given: Any = float(name == "field_range")
            elif name in self.chosen_priors and not (name == "field_range" and name in own):
                given = self.chosen_priors[name]
            elif name in own:
                given = own[name]
            else:
                given = 0, self.upper(name)
            priors[name] = checked_prior(name, given)
        return priors

    def upper(self, name: str) -> float:
        """The top of a default prior."""
        return self.rescaled.get(name, DEFAULT_PRIORS[name][1])

    def can_rescale(self, model: str, name: str) -> bool:
        """Only a default prior is ours to change, and depletion means nothing past 1 / dt."""
        own = [m.priors for m in self.models if m.name == model and isinstance(m, Model)]
        if name not in DEFAULT_PRIORS or any(name in given for given in (self.chosen_priors, *own)):
            return False
        ceiling = 1 / self.dt if name == "depletion" else LARGEST
        return self.method == "learned" and self.upper(name) * WIDENING <= ceiling

    def rescale(self, factors: Mapping[str, float]) -> Self:
        uppers = {
            name: float(f"{self.upper(name) * factors[name]:.2g}") for name in sorted(factors)
        }
        return replace(self, rescaled={**self.rescaled, **uppers})

    def for_animals(self, which: slice) -> Self:
        return replace(self, animals=self.animals[which], total_cells=self.total_cells[which])

    def design(self, pooled: bool) -> Design:
        return Design(self.animals, self.total_cells, self.edges, self.dt, pooled, self.reflecting)

    def problem(self, design: Design) -> Problem:
        models = [
            abc.Model(model.name, Experiment(model, design), self.priors[model.name], probability)
            for model, probability in self.models.items()
        ]
        return Problem(models, design.observed.shape)

    def units(self) -> dict[str, str]:
        own = [model.units for model in self.models if isinstance(model, Model)]
        return UNITS | {name: unit for units in own for name, unit in units.items()}

    def settings(self) -> dict[str, Any]:
        field_range = self.chosen_priors["field_range"]
        return {
            "method": self.method,
            "field_range": float(field_range.knots[0]) if field_range.fixed else field_range,
            "dt": self.dt,
            "bins": self.edges,
            "total_cells": self.total_cells,
            "particles": self.particles,
            "tolerances": self.tolerances,
            "reflecting": self.reflecting,
            "rescaled": dict(self.rescaled),
        }

    def fingerprint(self) -> dict[str, Any]:
        """All that a result depends on, by the name of its argument."""
        laws = [self._behaviour(m) for m in self.models if isinstance(m, Model)]
        return {
            "cells": self.animals,
            "models": ([(model.name, chance) for model, chance in self.models.items()], laws),
            "priors": ([*self.priors.values()], sorted(self.chosen_priors)),
            **self.settings(),
        }

    def _behaviour(self, model: Model) -> Floats:
        """A law is known by what it does, over its priors and the data's distances and times."""
        rng = np.random.default_rng(0)
        priors = self.priors[model.name].values()
        parameters = np.column_stack([p.values_at(rng.random(PROBED_CELLS)) for p in priors])
        seen = np.concatenate([animal.distances for animal in self.animals])
        # Simulated cells also go where no real one was seen.
        distances = rng.uniform(
            min(seen.min(), 0), 2 * abs(seen).max(), (PROBED_STEPS, PROBED_CELLS)
        )
        duration = max(float(np.ptp(animal.times)) for animal in self.animals)
        return model.behaviour(parameters, distances, duration / PROBED_STEPS)


def checked_prior(name: str, given: Any) -> Prior:
    """A prior within the values that the simulator can take."""
    return as_prior(name, given, LEAST.get(name, -LARGEST), LARGEST)
