"""A choice between models, with each one's posterior, whichever sampler made it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cytobayes._runtime.results import Block, PrintedTable, Result, rounded
from cytobayes.stats.evidence import BayesFactor, Evidence, bayes_factor
from cytobayes.stats.posterior import Posterior

if TYPE_CHECKING:
    import pandas as pd


class Sampling:
    """How a sampler came by its draws. Each has its own kind."""

    generations: Sequence[Any]
    simulations: int
    stop_reason: str | None

    def warnings(self) -> list[str]:
        """Reasons to doubt the run itself."""
        raise NotImplementedError

    def diagnostics(self) -> list[Block]:
        raise NotImplementedError


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    prior_probabilities: dict[str, float]
    evidence: dict[str, float]  # relative; for a model with no particles, an upper bound
    evidence_variances: dict[str, float]  # of the error in its logarithm; infinite for a bound
    posteriors: dict[str, Posterior]  # empty for a model with no particles
    sampling: Sampling
    settings: dict[str, Any]
    seed: int
    version: str

    @property
    def generations(self) -> Sequence[Any]:
        """Those of a sequential sampler, in order."""
        return self.sampling.generations

    @property
    def simulations(self) -> int:
        return self.sampling.simulations

    @property
    def stop_reason(self) -> str | None:
        """Why the run ended early, if it did."""
        return self.sampling.stop_reason

    @property
    def model_probabilities(self) -> dict[str, float]:
        """0 for a model with no particles left, for which `bayes_factor` gives a bound."""
        return {name: most * self.has_draws(name) for name, most in self.upper_bounds().items()}

    @property
    def best_model(self) -> str:
        probabilities = self.model_probabilities
        return max(probabilities, key=probabilities.__getitem__)

    def posterior(self, model: str | None = None) -> Posterior:
        """The parameters of one model; by default, of the most probable."""
        model = self.best_model if model is None else self._known(model)
        if not self.has_draws(model):
            raise ValueError(f"model {model!r} has no particles left: fit it alone to estimate it")
        return self.posteriors[model]

    def bayes_factor(self, first: str, second: str) -> BayesFactor:
        return bayes_factor(self.evidence_for(first), self.evidence_for(second))

    def evidence_for(self, model: str) -> Evidence:
        return Evidence(self._known(model), self.evidence[model], self.evidence_variances[model])

    def has_draws(self, model: str) -> bool:
        return self.posteriors[model].weights.size > 0

    def upper_bounds(self) -> dict[str, float]:
        """Each model's posterior weight, as a share of that of the models with draws."""
        joint = {name: p * self.evidence[name] for name, p in self.prior_probabilities.items()}
        total = sum(weight for name, weight in joint.items() if self.has_draws(name))
        return {name: weight / total for name, weight in joint.items()}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each particle, with its `model` and its `weight` in the joint posterior."""
        import pandas as pd

        tables = {
            name: p.to_pandas() for name, p in self.posteriors.items() if self.has_draws(name)
        }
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
                rounded(odds) if self.has_draws(name) else f"< {odds / (1 + odds):.2g}",
                self.posteriors[name].weights.size,
            )
            for name, odds in self.upper_bounds().items()
        ]
        return PrintedTable(("model", "prior", "probability", "particles"), rows)

    def bayes_factor_table(self) -> PrintedTable:
        ranked = sorted(
            self.evidence, key=lambda name: (not self.has_draws(name), -self.evidence[name])
        )
        factors = itertools.starmap(self.bayes_factor, itertools.combinations(ranked, 2))
        rows = [(f"{f.first} against {f.second}", f.figure, f.wording) for f in factors]
        return PrintedTable(("comparison", "Bayes factor", "on Jeffreys' scale"), rows)

    def _known(self, model: str) -> str:
        if not isinstance(model, str) or model not in self.evidence:
            raise ValueError(f"model is {model!r}, but this fit has {[*self.evidence]}")
        return model

    def _findings(self) -> list[Block]:
        choice = [self.model_table(), self.bayes_factor_table()] if len(self.evidence) > 1 else []
        return [*choice, self.posterior().estimates()]

    def _summary(self) -> list[Block]:
        return [*self.sampling.warnings(), *self._findings()]
