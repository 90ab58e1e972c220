"""Priors, in the one form that the core draws from: a table of quantiles."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, number, real_array

_KNOTS = 2049  # interpolation is then good to about 1 part in 10,000
_NEGLIGIBLE = 0.05  # the most of a distribution that may lie where its parameter cannot


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    """One value, the two ends of a range, or quantiles at evenly spaced logits."""

    knots: Floats
    description: str

    def __repr__(self) -> str:
        return self.description

    @property
    def fixed(self) -> bool:
        return self.knots.size == 1

    @property
    def uniform(self) -> bool:
        return self.knots.size == 2

    @property
    def bounds(self) -> tuple[float, float]:
        return float(self.knots[0]), float(self.knots[-1])

    def values_at(self, quantiles: ArrayLike) -> Floats:
        return _core.abc.prior_values(self.knots, quantiles)

    def quantiles_of(self, values: ArrayLike) -> Floats:
        levels = [0.0, 1.0] if self.uniform else _levels(self.knots.size)
        return np.asarray(np.interp(np.asarray(values, float), self.knots, levels))


def as_prior(name: str, given: Any, least: float = -1e100, most: float = 1e100) -> Prior:
    """From a number, a range or a frozen scipy.stats distribution, between `least` and `most`."""
    label = f"the prior of {name}"
    if isinstance(given, Prior):
        for end in given.bounds:
            number(label, end, least=least, most=most)
        return given
    if isinstance(given, numbers.Real):
        value = number(label, given, least=least, most=most)
        return Prior(np.array([value]), f"fixed at {value:g}")
    if hasattr(given, "ppf"):
        return _tabulated(label, given, least, most)
    ends = real_array(label, given, least=least, most=most)
    if ends.shape != (2,) or ends[0] > ends[1]:
        raise ValueError(
            f"{label} is {given!r}, but must be a number, a range (low, high) "
            "or a frozen scipy.stats distribution"
        )
    if ends[1] - ends[0] < 1e-150:  # its square would underflow
        return as_prior(name, ends[0])
    return Prior(ends.copy(), f"uniform from {ends[0]:g} to {ends[1]:g}")


def log_uniform(low: float, high: float) -> Prior:
    """For a scale of which only the order of magnitude is known."""
    return Prior(low * (high / low) ** _levels(_KNOTS), f"log-uniform from {low:g} to {high:g}")


def exponential(mean: float) -> Prior:
    return Prior(-mean * np.log1p(-_levels(_KNOTS)), f"exponential with mean {mean:g}")


def normal(mean: float, sd: float) -> Prior:
    from scipy.special import ndtri

    return Prior(mean + sd * ndtri(_levels(_KNOTS)), f"normal with mean {mean:g} and s.d. {sd:.3g}")


def _levels(count: int) -> Floats:
    reach = _core.abc.LOGIT_REACH
    return np.asarray(1 / (1 + np.exp(-np.linspace(-reach, reach, count))))


def _tabulated(label: str, frozen: Any, least: float, most: float) -> Prior:
    if not (hasattr(frozen, "pdf") and hasattr(frozen, "dist")):
        raise ValueError(f"{label} must be continuous and frozen, such as scipy.stats.gamma(2)")
    arguments = [*map(str, frozen.args), *(f"{key}={value}" for key, value in frozen.kwds.items())]
    description = f"{frozen.dist.name}({', '.join(arguments)})"
    label = f"{label}, {description},"
    low, high = real_array(label, [frozen.cdf(least), frozen.cdf(most)], ndim=1)
    if high - low < 1 - _NEGLIGIBLE:
        raise ValueError(
            f"{label} has {1 - high + low:.0%} of its mass outside {least:g} to {most:g}"
        )
    if high - low < 1 - 1e-9:
        description += f", cut to {least:g} to {most:g}"
    knots = real_array(label, frozen.ppf(low + (high - low) * _levels(_KNOTS)), ndim=1)
    if frozen.dist.name == "uniform":
        knots = np.array(frozen.support(), float)
    return Prior(np.maximum.accumulate(knots.clip(least, most)), description)
