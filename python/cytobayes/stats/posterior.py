"""One model's weighted draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import Floats, number, real_array
from cytobayes._runtime.results import Block, PrintedTable, Result, as_arviz, rounded
from cytobayes.stats.density import Density
from cytobayes.stats.priors import Prior
from cytobayes.stats.weights import effective_size, systematic_resample

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Posterior(Result):
    model: str
    samples: dict[str, Floats]  # of the free parameters
    weights: Floats  # which sum to 1
    priors: dict[str, Prior]  # of every parameter
    units: dict[str, str]
    note: str = ""  # printed first

    @property
    def effective_sample_size(self) -> float:
        return effective_size(self.weights)

    def mean(self, parameter: str) -> float:
        return float(np.average(self.values(parameter), weights=self.weights))

    def quantile(self, parameter: str, levels: ArrayLike) -> Floats:
        where = real_array("levels", levels, ndim=(0, 1), least=0, most=1)
        values = self.values(parameter)
        if not where.size:
            return where
        return np.asarray(np.quantile(values, where, weights=self.weights, method="inverted_cdf"))

    def interval(self, parameter: str, level: float = 0.9) -> tuple[float, float]:
        """The equal-tailed credible interval."""
        tail = (1 - number("level", level, above=0, most=1)) / 2
        low, high = self.quantile(parameter, [tail, 1 - tail])
        return float(low), float(high)

    def values(self, parameter: str) -> Floats:
        """The samples of a free parameter, or a fixed one's value once for each particle."""
        if parameter not in self.priors:
            raise ValueError(f"parameter is {parameter!r}, but {self.model} has {[*self.priors]}")
        if parameter in self.samples:
            return self.samples[parameter]
        return np.full(self.weights.size, self.priors[parameter].knots[0])

    def density(self, *parameters: str) -> Density:
        points = np.column_stack([self.values(name) for name in parameters])
        return Density(points, self.weights, [self.priors[name].bounds for name in parameters])

    @cached_property
    def map(self) -> dict[str, float]:
        """The maximum a posteriori: the peak of a kernel density estimate of all parameters."""
        peak = self.density(*self.samples).mode().tolist() if self.samples else []
        return dict(zip(self.samples, peak, strict=True))

    def label(self, parameter: str) -> str:
        return f"{parameter} ({self.units[parameter]})" if parameter in self.units else parameter

    def describe(self, parameter: str) -> str:
        middle, low, high = map(rounded, self.quantile(parameter, [0.5, 0.05, 0.95]))
        return f"{middle} ({low} to {high})"

    def estimates(self, heading: str = "") -> PrintedTable:
        rows = [
            (
                self.label(name),
                float(self.quantile(name, 0.5)),
                " to ".join(map(rounded, self.interval(name))),
            )
            for name, values in self.samples.items()
            if values.any() or not heading  # such as a flow that counts as drift
        ]
        return PrintedTable(
            (heading or f"parameter of {self.model}", "median", "90% interval"), rows
        )

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each particle, with its `weight`."""
        import pandas as pd

        table = pd.DataFrame(self.samples, index=range(self.weights.size))
        table.insert(len(self.samples), "weight", self.weights, allow_duplicates=True)
        return table

    def to_arviz(self) -> Any:
        """One chain of draws, resampled to equal weights, since ArviZ knows of no others."""
        chosen = systematic_resample(self.weights, self.weights.size, 0.5)
        return as_arviz({name: values[chosen][None] for name, values in self.samples.items()})

    def _summary(self) -> list[Block]:
        size = f"{self.weights.size:,} particles, worth {self.effective_sample_size:,.0f}"
        return [*filter(None, [self.note]), self.estimates(), f"From {size} independent draws."]


def derived(title: str, samples: dict[str, Floats], units: Mapping[str, str]) -> Posterior:
    """Of equally weighted draws of quantities that have no prior, only bounds for their density."""
    priors = {}
    for name, values in samples.items():
        reach = 10 * float(abs(values).max()) + 1e-6
        bounds = -reach if values.min() < 0 else 0, reach
        priors[name] = Prior(np.array(bounds, float), "implied by the model")
    size = len(next(iter(samples.values()), ()))
    known = {name: units[name] for name in samples if name in units}
    return Posterior(title, samples, np.ones(size) / max(size, 1), priors, known)
