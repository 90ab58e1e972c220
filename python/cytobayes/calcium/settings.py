"""How a field of `Priors` is declared: its default, its limits, and where it goes in the core.

`into` names the field of CalciumModel that a setting fills, or one row of it as "field.row". It is
empty for a setting that only Python reads.
"""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from cytobayes._runtime.arguments import number
from cytobayes.kernels.calcium_model import CalciumModel
from cytobayes.kernels.checks import Check

Prior: TypeAlias = float | tuple[float, float]
Conversion: TypeAlias = Callable[[Any, float], Any]  # (value, rate_hz) to the core's units

_RANGE_IN_SDS = 2 * 1.959964


@dataclass(frozen=True)
class FixedSetting:
    """A value that is given, and never inferred."""

    check: Check
    into: str
    convert: Conversion


@dataclass(frozen=True)
class PriorSetting:
    """A number, which fixes a quantity, or the central 95% of its prior."""

    into: str
    least: float
    most: float
    logarithmic: bool = False
    may_be_zero: bool = False  # which switches its term off
    time_power: float = 0  # of seconds in its unit, where the core has frames

    def check(self, name: str, prior: Any) -> Prior:
        if not isinstance(prior, tuple | list):
            if self.may_be_zero and number(name, prior) == 0:
                return 0.0
            return number(name, prior, least=self.least, most=self.most)
        if len(prior) != 2:
            raise ValueError(f"{name} must be a number or a pair (low, high), not {prior}")
        low = number(f"the low end of {name}", prior[0], least=self.least, most=self.most)
        return low, number(f"the high end of {name}", prior[1], above=low, most=self.most)

    def convert(self, prior: Prior, rate_hz: float) -> tuple[float, float]:
        return self.mean_and_sd(prior, rate_hz**self.time_power)

    def mean_and_sd(self, prior: Prior, unit: float) -> tuple[float, float]:
        low, high = prior if isinstance(prior, tuple) else (prior, prior)
        if self.logarithmic:
            if high == 0:
                return -math.inf, 0.0
            low, high = math.log(low * unit), math.log(high * unit)
        return (low + high) / 2, (high - low) / _RANGE_IN_SDS


def settings_of(priors: Any) -> dict[str, FixedSetting | PriorSetting]:
    return {field.name: field.metadata["setting"] for field in dataclasses.fields(priors)}


def fixed(
    default: Any, check: Check, into: str = "", convert: Conversion = lambda value, _: value
) -> Any:
    return _field(default, FixedSetting(check, into, convert))


def as_in_core(name: str, check: Check | None = None) -> Any:
    """A field of CalciumModel: its default and units, and its limits unless these are narrower."""
    (core,) = (field for field in dataclasses.fields(CalciumModel) if field.name == name)
    return fixed(core.default, check or core.metadata["check"], name)


def normal(default: Prior, into: str) -> Any:
    return _field(default, PriorSetting(into, -10.0, 10.0))


def log_normal(
    default: Prior,
    into: str,
    *,
    most: float = 1e4,
    may_be_zero: bool = False,
    time_power: float = 0,
) -> Any:
    return _field(default, PriorSetting(into, 1e-6, most, True, may_be_zero, time_power))


def spread(default: Prior, trait: str) -> Any:
    return log_normal(default, f"spread_priors.{trait}", most=3.0, may_be_zero=True)


def _field(default: Any, setting: FixedSetting | PriorSetting) -> Any:
    return dataclasses.field(default=default, metadata={"setting": setting})
