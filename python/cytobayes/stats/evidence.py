"""Bayes factors, with their Monte Carlo errors and in Jeffreys' words."""

import bisect
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from cytobayes._runtime.results import rounded

# Jeffreys' grades change at each half power of ten.
JEFFREYS_STEPS = tuple(10 ** (half / 2) for half in range(1, 5))
JEFFREYS_WORDS = ("no significant", "substantial", "strong", "very strong", "decisive")


class Evidence(NamedTuple):
    """A model's marginal likelihood, up to a factor that its rivals share.

    `variance` is that of the Monte Carlo error in its logarithm. If it is infinite, `value` is only
    the most that it could be.
    """

    model: str
    value: float
    variance: float

    @property
    def measured(self) -> bool:
        return math.isfinite(self.variance)


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """How much more probable the data are under `first` than under `second`.

    If one of them has no particles, `value` is a `bound`, and if neither has, it is NaN.
    """

    first: str
    second: str
    value: float
    error: float  # the Monte Carlo standard error; NaN for a bound
    bound: Literal["lower", "upper"] | None = None

    @property
    def wording(self) -> str:
        if math.isnan(self.value):
            return "no evidence either way: neither model has particles left"
        if self.bound == ("lower" if self.value < 1 else "upper"):
            return "too few particles to tell"
        grade = bisect.bisect(JEFFREYS_STEPS, max(self.value, 1 / self.value))
        words = f"{JEFFREYS_WORDS[grade]} evidence"
        return f"{words} for {self.first if self.value > 1 else self.second}" if grade else words

    @property
    def figure(self) -> str:
        if math.isnan(self.value):
            return "unknown"
        if self.bound:
            return f"{'>' if self.bound == 'lower' else '<'} {rounded(self.value)}"
        return f"{rounded(self.value)} ± {rounded(float(f'{self.error:.2g}'))}"

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"{self.first} against {self.second}: {self.figure} ({self.wording})"


def bayes_factor(first: Evidence, second: Evidence) -> BayesFactor:
    names, value = (first.model, second.model), first.value / second.value
    if first.measured and second.measured:
        error = value * math.sqrt(first.variance + second.variance)  # the delta method
        return BayesFactor(*names, value, 0.0 if first.model == second.model else error)
    if first.measured or second.measured:
        return BayesFactor(*names, value, math.nan, "lower" if first.measured else "upper")
    return BayesFactor(*names, math.nan, math.nan)


def share_variance(effective: float) -> float:
    """Of the logarithm of a share of the weight that so many independent draws hold."""
    return 1 / effective if effective else math.inf


def unseen_share(effective: float) -> float:
    """The rule of three: a 95% bound on a share that no draw has."""
    return min(1.0, 3 / effective)
