"""How many animals, and how many cells in each, would find an effect."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, number, resolve_seed, whole_number
from cytobayes._runtime.progress import Progress
from cytobayes._runtime.results import Block, PrintedTable, Reportable, rounded
from cytobayes.kernels.migration import LARGEST
from cytobayes.migration.models import DRIFTS
from cytobayes.migration.results import Fit
from cytobayes.migration.studies.comparison import LEVEL, Comparison
from cytobayes.migration.studies.pilots import Pilot
from cytobayes.stats.hierarchy import Measurements

if TYPE_CHECKING:
    import pandas as pd

ENOUGH = 0.8  # the usual aim for a chance of finding the effect
ANIMALS = (3, 4, 6, 8, 12, 20)
PILOTS_WORTH = (0.5, 1, 2, 4)  # the default cells in an animal, over the pilot's
MOST_ANIMALS, MOST_CELLS = 1000, 10**7
_DRAWS = 1000  # of each simulated experiment's posterior


@dataclass(frozen=True, repr=False, eq=False)
class ExperimentPlan(Reportable):
    """The chance that `compare` finds an effect, for each size of experiment."""

    label: str  # of the quantity, with its unit
    baseline: float
    effect: float  # the treated group's value less the baseline
    paired: bool
    animals: tuple[int, ...]  # in each group
    cells: tuple[int, ...]  # in each animal
    power: Floats  # (animals, cells)
    spread: tuple[float, ...]  # the s.d. that was stated, or the pilot's median and 90% interval
    pilot_animals: int
    pilot_cells: int
    tracked: bool
    experiments: int  # simulated at each size
    warnings: list[str]
    seed: int
    version: str

    _report = "cytobayes.migration.report.planning:plan_report"

    @property
    def counted(self) -> str:
        return "tracks" if self.tracked else "cells"

    @property
    def replicates(self) -> str:
        return "animals, each seen both ways" if self.paired else "animals in each group"

    def smallest(self, power: float = ENOUGH) -> list[tuple[int, int]]:
        """The animals and cells that reach `power`, where neither count could be cut alone."""
        reached = self.power.round(2) >= number("power", power, above=0, most=1)  # as it is printed
        fewest, found = len(self.cells), []
        for animals, row in zip(self.animals, reached, strict=True):
            if row[:fewest].any():
                fewest = int(row.argmax())
                found.append((animals, self.cells[fewest]))
        return found

    @property
    def answer(self) -> str:
        change = (
            f"a change in {self.label} from {rounded(self.baseline)} to "
            f"{rounded(self.baseline + self.effect)}"
        )
        if not (sizes := self.smallest()):
            return (
                f"None of these sizes has an {ENOUGH:.0%} chance of finding {change}: the best has "
                f"{self.power.max():.0%}. Try more animals, or a larger effect."
            )
        (animals, cells), *others = sizes
        return (
            f"For an {ENOUGH:.0%} chance of finding {change}, use {animals} {self.replicates}, "
            f"with {cells:,} {self.counted} in an animal"
            f"{''.join(f', or {more} with {fewer:,}' for more, fewer in others)}."
        )

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each size."""
        import pandas as pd

        sizes = pd.MultiIndex.from_product([self.animals, self.cells], names=["animals", "cells"])
        return pd.DataFrame({"power": self.power.ravel()}, sizes).reset_index()

    def _summary(self) -> list[Block]:
        header = "animals", *(f"{cells:,} {self.counted}" for cells in self.cells)
        each = zip(self.animals, self.power.round(2), strict=True)
        rows = [(animals, *(f"{chance:.0%}" for chance in row)) for animals, row in each]
        middle, *ends = map(rounded, self.spread)
        what = "of the animals' changes" if self.paired else "between animals"
        source = (
            f"is {middle} in the pilot (90% interval {' to '.join(ends)}), and the chances are "
            "averaged over that doubt"
            if ends
            else f"is taken to be {middle}"
        )
        return [
            *self.warnings,
            self.answer,
            PrintedTable(header, rows),
            f"Each is the chance that the {LEVEL:.0%} interval from compare leaves out 0, on the "
            f"effect's side. The s.d. {what} {source}. The pilot had {self.pilot_animals} "
            f"animal{'s' * (self.pilot_animals > 1)} with about {self.pilot_cells:,} "
            f"{self.counted}, and new ones are taken to be watched as long and as often.",
        ]


def plan_experiment(
    pilot: Fit | Comparison,
    effect: Mapping[str, float | str],
    *,
    animals: Sequence[int] = ANIMALS,
    cells: Sequence[int] | None = None,
    paired: bool | None = None,
    spread: float | str | None = None,
    experiments: int = 400,
    seed: int | None = None,
    progress: bool | None = None,
) -> ExperimentPlan:
    """Find how many animals, and how many cells in each, `compare` needs to find an effect.

    Args:
        pilot: A fit of some untreated animals, or a comparison with a control.
        effect: One quantity and its change: in its own unit, as in `{"drift": -0.5}`, or as a share
            of the pilot's value, as in `{"speed": "-20%"}`.
        animals: The counts to try, in each group.
        cells: The counts of tracks, or of untracked cells, to try in each animal. By default they
            run from half to four times the pilot's.
        paired: Whether each animal is its own control. By default, if the pilot's were.
        spread: The s.d. between animals or, if `paired`, of their changes, written as the effect
            is. It replaces the pilot's, and is needed if the pilot cannot show one.
        experiments: How many to simulate at each size.
    """
    if not isinstance(effect, Mapping) or len(effect) != 1:
        raise ValueError(f"effect must name one quantity, as in {{'speed': 1.5}}, not {effect!r}")
    if not isinstance(paired, bool | np.bool_ | None):
        raise ValueError(f"paired must be True or False, not {paired!r}")
    ((name, size),) = effect.items()
    known = Pilot.of(pilot, name, None if paired is None else bool(paired))
    change, usual = _amount("effect", size, known.baseline), round(float(np.median(known.cells)))
    if cells is None:
        cells = [max(1, round(float(f"{usual * share:.2g}"))) for share in PILOTS_WORTH]
    sizes = _counts("animals", animals, 2, MOST_ANIMALS), _counts("cells", cells, 1, MOST_CELLS)
    experiments = whole_number("experiments", experiments, least=10, most=100_000)
    seed = resolve_seed(seed)
    spreads, described = _spreads(known, spread, experiments, np.random.default_rng(seed))
    shift, found = _shift(known, name, change), np.zeros([*map(len, sizes)])
    with Progress(progress) as bar:
        bar.stage("experiments", experiments)
        for index, own in enumerate(spreads):
            found += _finds(known, shift, own, *sizes, np.random.default_rng([seed, index, 1]))
            bar.reach(index + 1)
    fit = pilot if isinstance(pilot, Fit) else pilot.fits[1]
    return ExperimentPlan(
        *(known.label, known.baseline, change, known.paired),
        *sizes,
        power=found / experiments,
        spread=described,
        pilot_animals=known.cells.size,
        pilot_cells=usual,
        tracked=fit.animals[0].tracks is not None,
        experiments=experiments,
        warnings=known.warnings,
        seed=seed,
        version=_core.version,
    )


def _finds(
    pilot: Pilot,
    shift: float,
    spread: float,
    animals: Sequence[int],
    cells: Sequence[int],
    rng: np.random.Generator,
) -> Floats:
    """1 for each size at which one experiment finds the effect. Small ones are parts of large."""
    level = pilot.on_scale(pilot.baseline)
    means = np.array([shift] if pilot.paired else [level + shift, level])
    shape = means.size, animals[-1]
    values, errors = means[:, None] + spread * rng.normal(size=shape), rng.normal(size=shape)
    per_cell = rng.choice(pilot.animals.precisions.ravel() / pilot.cells, shape)
    found = np.zeros((len(animals), len(cells)))
    for row, column in np.ndindex(found.shape):
        precisions = per_cell * cells[column]
        pulls = precisions * values + np.sqrt(precisions) * errors
        groups = map(
            Measurements, precisions[:, : animals[row], None, None], pulls[:, : animals[row], None]
        )
        treated, *control = (pilot.population(group, _DRAWS, rng)[0] for group in groups)
        found[row, column] = ((treated - sum(control)) * shift > 0).mean() > (1 + LEVEL) / 2
    return found


def _shift(pilot: Pilot, name: str, change: float) -> float:
    """The effect, on the scale where animals differ normally."""
    start, end = pilot.baseline, pilot.baseline + change
    shift = pilot.on_scale(end) - pilot.on_scale(start)
    reached = pilot.scale.back(np.array([pilot.on_scale(end)]))[0]
    if not shift or abs(reached - end) > 0.01 * abs(change) or (name in DRIFTS and end < 0):
        raise ValueError(
            f"effect takes {name} from {rounded(start)} to {rounded(end)}, but must change it, and "
            "to a value that it can have"
        )
    return shift


def _spreads(
    pilot: Pilot, stated: float | str | None, count: int, rng: np.random.Generator
) -> tuple[Floats, tuple[float, ...]]:
    """One for each experiment, on the pilot's scale; and what they are in the quantity's unit."""
    start = pilot.baseline
    if stated is not None:
        spread, step = number("spread", _amount("spread", stated, abs(start)), least=0), 1e-9
        step += 0.01 * abs(start)
        slope = (pilot.on_scale(start + step) - pilot.on_scale(start - step)) / (2 * step)
        return np.full(count, spread * slope), (spread,)
    if not pilot.shows_spread:
        lack = (
            "only a paired comparison of several animals shows how their changes vary"
            if pilot.paired
            else "one animal cannot show how animals differ"
        )
        raise ValueError(f"{lack}: give a pilot that can, or state the s.d. as spread")
    draws = pilot.population(pilot.animals, _DRAWS, rng)[1]
    typical = np.quantile(draws, [0.5, 0.05, 0.95])
    widths = pilot.scale.width(np.array([pilot.on_scale(start)]), typical)
    return np.quantile(draws, (np.arange(count) + 0.5) / count), tuple(widths.tolist())


def _amount(name: str, given: Any, whole: float) -> float:
    if isinstance(given, str):
        with suppress(ValueError):
            if given.endswith("%"):
                return number(name, float(given[:-1]) / 100 * whole, least=-LARGEST, most=LARGEST)
        raise ValueError(f"{name} is {given!r}, but must be a number, or a share such as '20%'")
    return number(name, given, least=-LARGEST, most=LARGEST)


def _counts(name: str, given: Any, least: int, most: int) -> tuple[int, ...]:
    listed = np.atleast_1d(np.asarray(given, object)).tolist()
    if not listed:
        raise ValueError(f"{name} must list one or more counts")
    return tuple(sorted({whole_number(name, each, least=least, most=most) for each in listed}))
