"""How groups of animals differ."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cytobayes._runtime.arguments import Floats, number
from cytobayes._runtime.results import Block, PrintedTable, Reportable, rounded
from cytobayes.migration.results import Fit
from cytobayes.migration.studies.contrasts import label_of

if TYPE_CHECKING:
    import pandas as pd

LEVEL = 0.9


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Reportable):
    names: tuple[str, str]
    fits: tuple[Fit, Fit]
    differences: dict[str, Floats]  # equally weighted draws of the first group less the second
    ratios: dict[str, Floats]  # and over it, for the quantities that are always positive
    paired: bool
    quantity: str  # the one that the answer is about, which was settled before the fit

    _report = "cytobayes.migration.report.comparisons:comparison_report"

    @property
    def cannot_tell(self) -> bool:
        return any(fit.cannot_tell for fit in self.fits)

    @property
    def warnings(self) -> list[str]:
        groups = list(zip(self.names, self.fits, strict=True))
        own = [f"{name}: {text}" for name, fit in groups for text in fit.warnings]
        reaches = [_reach(*group) for group in groups]
        if self.paired and len(self.fits[0].animals) == 1:
            reaches = ["There is one animal, so this speaks only for that animal."]
        return own if self.cannot_tell else [*filter(None, reaches), *own]

    @property
    def answer(self) -> str:
        return self.finding(LEVEL)

    def interval(self, parameter: str, level: float = LEVEL) -> tuple[float, float]:
        """The credible interval of the difference."""
        return _interval(self._draws(parameter), level)

    def ratio_interval(self, parameter: str, level: float = LEVEL) -> tuple[float, float]:
        if parameter not in self.ratios:
            raise ValueError(f"parameter is {parameter!r}, but only {[*self.ratios]} have ratios")
        return _interval(self.ratios[parameter], level)

    def probability_greater(self, parameter: str) -> float:
        """That the parameter is greater in the first group than in the second."""
        return float((self._draws(parameter) > 0).mean())

    def label(self, parameter: str) -> str:
        return label_of(parameter, self.fits[0])

    def finding(self, level: float) -> str:
        """A sentence on `quantity`, by its interval at this level."""
        (first, second), name = self.names, self.quantity
        if self.cannot_tell or name not in self.differences:
            return f"The data cannot tell how {first} differs from {second}."
        low, high = self.interval(name, level)
        figures = (
            f"the difference is {rounded(float(np.median(self.differences[name])))} "
            f"({100 * level:.3g}% interval {rounded(low)} to {rounded(high)})"
        )
        if name in self.ratios:
            figures += f", a ratio of {rounded(float(np.median(self.ratios[name])))}"
        if low <= 0 <= high:
            return (
                f"In {first}, {self.label(name)} does not clearly differ from {second}: {figures}."
            )
        way = "higher" if low > 0 else "lower"
        return f"In {first}, {self.label(name)} is {way} than in {second}: {figures}."

    def table(self) -> PrintedTable:
        rows = []
        for name, draws in self.differences.items():
            ratio = _described(self.ratios[name]) if name in self.ratios else ""
            chances = (f"{share.mean():.1%}" for share in (draws > 0, draws < 0))
            rows.append((self.label(name), _described(draws), ratio, *chances))
        header = "quantity", " - ".join(self.names), "ratio", "P(higher)", "P(lower)"
        return PrintedTable(header, rows)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.differences)

    def _draws(self, parameter: str) -> Floats:
        if parameter not in self.differences:
            raise ValueError(f"parameter is {parameter!r}, not one of {[*self.differences]}")
        return self.differences[parameter]

    def _summary(self) -> list[Block]:
        if self.cannot_tell:
            return [*self.warnings]
        return [self.answer, *self.warnings, _how(self), self.table()]


@dataclass(frozen=True, repr=False, eq=False)
class Comparisons(Reportable):
    """Several groups, each against one control. Index it by a group's name."""

    by_group: dict[str, Comparison]

    _report = "cytobayes.migration.report.comparisons:comparison_report"

    def __getitem__(self, group: str) -> Comparison:
        return self.by_group[group]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_group)

    def __len__(self) -> int:
        return len(self.by_group)

    @property
    def cannot_tell(self) -> bool:
        return all(each.cannot_tell for each in self.by_group.values())

    @property
    def warnings(self) -> list[str]:
        return [*dict.fromkeys(text for each in self.by_group.values() for text in each.warnings)]

    @property
    def answer(self) -> str:
        """The intervals are widened, so that all of them hold together nine times in ten."""
        level = 1 - (1 - LEVEL) / len(self)
        return " ".join(each.finding(level) for each in self.by_group.values())

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        tables = {name: each.to_pandas() for name, each in self.by_group.items()}
        return pd.concat(tables, names=["group"]).reset_index(level=0).reset_index(drop=True)

    def _summary(self) -> list[Block]:
        if self.cannot_tell:
            return [*self.warnings]
        told = [each for each in self.by_group.values() if not each.cannot_tell]
        widened = f"The answer's intervals allow for making {len(self)} comparisons."
        tables = (each.table() for each in told)
        return [self.answer, *self.warnings, f"{widened} {_how(told[0])}", *tables]


def groups_of(result: Comparison | Comparisons) -> Mapping[str, Fit]:
    """Each group's fit, with the control first."""
    each = [result] if isinstance(result, Comparison) else [*result.by_group.values()]
    return {each[0].names[1]: each[0].fits[1]} | {own.names[0]: own.fits[0] for own in each}


def _reach(name: str, fit: Fit) -> str:
    if len(fit.animals) == 1:
        return f"There is one animal in {name}, so this speaks only for that animal."
    if fit.population is None:
        return f"The cells of {name} were pooled, so this speaks only for its own animals."
    return ""


def _how(comparison: Comparison) -> str:
    paired = "Each animal is compared with itself. " * comparison.paired
    return (
        f"{paired}The answer is about {comparison.quantity} alone. Below are medians with 90% "
        "intervals, of which about one in ten will leave out no difference by chance."
    )


def _interval(draws: Floats, level: float) -> tuple[float, float]:
    tail = (1 - number("level", level, above=0, most=1)) / 2
    low, high = np.quantile(draws, [tail, 1 - tail])
    return float(low), float(high)


def _described(draws: Floats) -> str:
    middle, low, high = map(rounded, np.quantile(draws, [0.5, 0.05, 0.95]).tolist())
    return f"{middle} ({low} to {high})"
