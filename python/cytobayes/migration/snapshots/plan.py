"""All that an ABC fit will do, settled before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from cytobayes import abc
from cytobayes._runtime.arguments import Floats
from cytobayes.abc.models import Problem
from cytobayes.abc.settings import Tolerances
from cytobayes.kernels.migration import LARGEST
from cytobayes.migration import choices
from cytobayes.migration.models import DEFAULT_PRIORS, AnyModel, Model
from cytobayes.migration.observations import Observations
from cytobayes.migration.snapshots.design import Design, Experiment
from cytobayes.stats.priors import Prior

WIDENING = 4.0  # of a default prior that the data outrun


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
        defaults = {name: (0, self.upper(name)) for name in DEFAULT_PRIORS}
        return {m.name: choices.priors_of(m, self.chosen_priors, defaults) for m in self.models}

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
        return choices.units(self.models)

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
        return {
            "cells": self.animals,
            "models": choices.identify_models(self.models, self.priors, self.animals),
            "priors": ([*self.priors.values()], sorted(self.chosen_priors)),
            **self.settings(),
        }
