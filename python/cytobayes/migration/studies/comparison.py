"""Two groups of animals, compared by the posterior of each parameter's difference."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from cytobayes._runtime.arguments import FilePath, Floats
from cytobayes._runtime.results import Block, PrintedTable, Reportable, rounded
from cytobayes._runtime.running import Run, drive
from cytobayes.migration.engines import engine_for
from cytobayes.migration.models import DRIFTS
from cytobayes.migration.observations import Observations, as_animals
from cytobayes.migration.options import Options, lists_options, with_defaults
from cytobayes.migration.results import Fit

if TYPE_CHECKING:
    import pandas as pd

DRAWS = 20_000


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Reportable):
    names: tuple[str, str]
    fits: tuple[Fit, Fit]
    differences: dict[str, Floats]  # equally weighted draws of the first group less the second

    _report = "cytobayes.migration.report.pages:comparison_report"

    @property
    def cannot_tell(self) -> bool:
        return any(fit.cannot_tell for fit in self.fits)

    def interval(self, parameter: str) -> tuple[float, float]:
        """The 90% credible interval of the difference."""
        low, high = np.quantile(self._draws(parameter), [0.05, 0.95])
        return float(low), float(high)

    def probability_greater(self, parameter: str) -> float:
        """That the parameter is greater in the first group than in the second."""
        return float((self._draws(parameter) > 0).mean())

    def label(self, parameter: str) -> str:
        posteriors = self.fits[0].posteriors.values()
        return next(p.label(parameter) for p in posteriors if parameter in p.samples)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.differences)

    def _draws(self, parameter: str) -> Floats:
        if parameter not in self.differences:
            raise ValueError(f"parameter is {parameter!r}, not one of {[*self.differences]}")
        return self.differences[parameter]

    def _summary(self) -> list[Block]:
        groups = zip(self.names, self.fits, strict=True)
        warnings: list[Block] = [f"{name}: {text}" for name, fit in groups for text in fit.warnings]
        if self.cannot_tell:
            return warnings
        rows, findings = [], []
        for name, draws in self.differences.items():
            low, high = self.interval(name)
            chances = (f"{share.mean():.1%}" for share in (draws > 0, draws < 0))
            interval = f"{rounded(low)} to {rounded(high)}"
            rows.append((self.label(name), float(np.median(draws)), interval, *chances))
            if low > 0 or high < 0:
                findings.append(f"{name} is {'higher' if low > 0 else 'lower'}")
        first, second = self.names
        answer = (
            f"In {first}, {' and '.join(findings)} than in {second}, by the 90% intervals."
            if findings
            else f"No parameter differs clearly between {first} and {second}."
        )
        header = "parameter", f"{first} - {second}", "90% interval", "P(higher)", "P(lower)"
        return [*warnings, answer, PrintedTable(header, rows)]


@lists_options()
def compare(
    first: Observations | Sequence[Observations],
    second: Observations | Sequence[Observations],
    *,
    names: Sequence[str] = ("first", "second"),
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    checkpoint: FilePath | None = None,
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Fit two groups under the same settings and priors, and take each parameter's difference.

    Each group is averaged over its models. A drift that a model lacks counts as 0, and any other
    parameter is taken from the models that have it.
    """
    if not isinstance(names, list | tuple) or len(names) != 2:
        raise ValueError(f"names must name the two groups, not {names!r}")
    labels = str(names[0]), str(names[1])
    ours, theirs = as_animals("first", first), as_animals("second", second)
    engine = engine_for(ours + theirs, with_defaults(options))

    def compute(run: Run) -> Comparison:
        halves = slice(len(ours)), slice(len(ours), None)
        one, other = engine.fit(halves, run)
        rng = np.random.default_rng(run.seed)
        differences: dict[str, Floats] = {}
        for name in dict.fromkeys(name for p in one.posteriors.values() for name in p.samples):
            left, right = _draw(one, name, rng), _draw(other, name, rng)
            if left is not None and right is not None:
                differences[name] = left - right
        return Comparison(labels, (one, other), differences)

    inputs = {**engine.inputs, "groups": (labels, len(ours))}
    return drive(compute, engine.owner, inputs, seed, threads, executor, checkpoint, progress)


def _draw(fit: Fit, name: str, rng: np.random.Generator) -> Floats | None:
    values, weights = [], []
    for model, posterior in fit.posteriors.items():
        if name in posterior.samples or (name in DRIFTS and name in posterior.priors):
            values.append(posterior.values(name))
            weights.append(posterior.weights * fit.model_probabilities[model])
    chances = np.concatenate(weights)
    if not chances.any():
        return None
    return np.asarray(rng.choice(np.concatenate(values), DRAWS, p=chances / chances.sum()))
