"""What a run of ABC-SMC found."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.results import Block, PrintedTable, Result, rounded
from cytobayes._runtime.storage import storable
from cytobayes.abc.smc.sampler import Sampler
from cytobayes.stats.evidence import BayesFactor, Support, bayes_factor, unseen_share
from cytobayes.stats.posterior import Posterior
from cytobayes.stats.weights import effective_size

if TYPE_CHECKING:
    import pandas as pd


@storable("abc.Generation")
@dataclass(frozen=True)
class Generation:
    tolerance: float
    particles: int
    simulations: int
    acceptance_rate: float
    effective_sample_size: float


@storable("abc.Fit")
@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    prior_probabilities: dict[str, float]
    evidence: dict[str, float]  # relative; for a model with no particles, an upper bound
    posteriors: dict[str, Posterior]  # empty for a model with no particles
    generations: tuple[Generation, ...]
    simulations: int
    stop_reason: str | None  # why the run ended early, if it did
    observed: Floats  # as the sampler compared it
    settings: dict[str, Any]
    seed: int
    version: str

    @property
    def model_probabilities(self) -> dict[str, float]:
        """0 for a model with no particles left, for which `bayes_factor` gives a bound."""
        return {name: odds * self._alive(name) for name, odds in self._odds().items()}

    @property
    def best_model(self) -> str:
        probabilities = self.model_probabilities
        return max(probabilities, key=probabilities.__getitem__)

    def posterior(self, model: str | None = None) -> Posterior:
        """The parameters of one model; by default, of the most probable."""
        model = self.best_model if model is None else self._known(model)
        if not self._alive(model):
            raise ValueError(f"model {model!r} has no particles left: fit it alone to estimate it")
        return self.posteriors[model]

    def bayes_factor(self, first: str, second: str) -> BayesFactor:
        return bayes_factor(self.support(first), self.support(second))

    def support(self, model: str) -> Support:
        effective = self.posteriors[self._known(model)].effective_sample_size
        return Support(model, self.evidence[model], effective)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each particle, with its `model` and its `weight` in the joint posterior."""
        import pandas as pd

        tables = {name: p.to_pandas() for name, p in self.posteriors.items() if self._alive(name)}
        for name, own in tables.items():
            own["weight"] *= self.model_probabilities[name]
        table = pd.concat(tables, names=["model"]).reset_index(level=0).reset_index(drop=True)
        return table[[*table.columns.drop("weight"), "weight"]]

    def to_arviz(self, model: str | None = None) -> Any:
        return self.posterior(model).to_arviz()

    def model_table(self) -> PrintedTable:
        rows = [
            (
                name,
                self.prior_probabilities[name],
                rounded(odds) if self._alive(name) else f"< {odds / (1 + odds):.2g}",
                self.posteriors[name].weights.size,
            )
            for name, odds in self._odds().items()
        ]
        return PrintedTable(("model", "prior", "probability", "particles"), rows)

    def bayes_factor_table(self) -> PrintedTable:
        ranked = sorted(
            self.evidence, key=lambda name: (not self._alive(name), -self.evidence[name])
        )
        factors = itertools.starmap(self.bayes_factor, itertools.combinations(ranked, 2))
        rows = [(f"{f.first} against {f.second}", f.figure, f.wording) for f in factors]
        return PrintedTable(("comparison", "Bayes factor", "on Jeffreys' scale"), rows)

    def generation_table(self) -> PrintedTable:
        rows = [
            (n, g.tolerance, g.particles, f"{g.acceptance_rate:.1%}", g.effective_sample_size)
            for n, g in enumerate(self.generations, 1)
        ]
        return PrintedTable(
            ("generation", "tolerance", "particles", "accepted", "effective size"), rows
        )

    def _known(self, model: str) -> str:
        if not isinstance(model, str) or model not in self.evidence:
            raise ValueError(f"model is {model!r}, but this fit has {[*self.evidence]}")
        return model

    def _alive(self, model: str) -> bool:
        return self.posteriors[model].weights.size > 0

    def _odds(self) -> dict[str, float]:
        """Each model's posterior weight, as a share of that of the models with particles."""
        joint = {name: p * self.evidence[name] for name, p in self.prior_probabilities.items()}
        total = sum(weight for name, weight in joint.items() if self._alive(name))
        return {name: weight / total for name, weight in joint.items()}

    def _findings(self) -> list[Block]:
        choice = [self.model_table(), self.bayes_factor_table()] if len(self.evidence) > 1 else []
        return [*choice, self.posterior().estimates()]

    def _early_stop(self) -> list[str]:
        if self.stop_reason is None:
            return []
        return [f"The run stopped early, as {self.stop_reason}. This is its last good generation."]

    def _summary(self) -> list[Block]:
        return [*self._early_stop(), *self._findings()]


def conclude(
    sampler: Sampler,
    stop_reason: str | None,
    observed: Floats,
    settings: dict[str, Any],
    units: Mapping[str, str],
) -> Fit:
    """The fit that a sampler's last generation makes."""
    if not sampler.history:
        raise ValueError(f"there is no first generation, as {stop_reason}")
    models, last = sampler.problem.models, sampler.history[-1]
    shares = np.array([population.shares(len(models)) for population in sampler.history])
    sizes = [effective_size(population.weights) for population in sampler.history]
    evidence, posteriors = {}, {}
    for index, model in enumerate(models):
        points, weights = last.of_model(index, model)
        samples = {p: model.priors[p].values_at(points[:, j]) for j, p in enumerate(model.free)}
        known = {name: units[name] for name in model.priors if name in units}
        posteriors[model.name] = Posterior(model.name, samples, weights, model.priors, known)
        # A model that died was last looked for in the generation that it died in.
        last_chance = sizes[shares[:, index].argmin()]
        evidence[model.name] = float(shares[-1, index]) or unseen_share(last_chance)
    total = sum(model.probability for model in models)
    generations = tuple(
        Generation(p.tolerance, p.weights.size, p.simulations, p.acceptance_rate, size)
        for p, size in zip(sampler.history, sizes, strict=True)
    )
    return Fit(
        {model.name: model.probability / total for model in models},
        evidence,
        posteriors,
        generations,
        sampler.spent,
        stop_reason,
        observed,
        settings,
        sampler.run.checkpoint.seed,
        _core.version,
    )
