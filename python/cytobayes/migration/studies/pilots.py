"""What a pilot says of one quantity: its level, how animals differ, and how well each is known."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.migration.observations import Observations
from cytobayes.migration.population import motion_of
from cytobayes.migration.results import Fit
from cytobayes.migration.scales import Draws, Scale, measured
from cytobayes.migration.studies.comparison import Comparison, Comparisons
from cytobayes.migration.studies.contrasts import averaged, label_of, parameter_scale, quantities
from cytobayes.stats import hierarchy

_TRADES_OFF = (
    "The error of {} is taken to fall with the cells. Where other parameters can stand in for it, "
    "it falls more slowly, and these chances are too high."
)


@dataclass(frozen=True, eq=False)
class Pilot:
    label: str
    baseline: float  # the median, in the quantity's own unit
    scale: Scale
    animals: hierarchy.Measurements  # on that scale: of their values or, in pairs, their changes
    cells: Floats  # (animals,)
    paired: bool  # whether the planned experiment is
    shows_spread: bool
    warnings: list[str]

    @classmethod
    def of(cls, given: Fit | Comparison, name: str, paired: bool | None) -> Self:
        """Of a comparison that is not used as pairs, only the control counts."""
        in_pairs = isinstance(given, Comparison) and given.paired
        paired = in_pairs if paired is None else paired
        groups = _groups(given, name, both=paired and in_pairs)
        fits = [[*group.by_animal.values()] for group in groups]
        every, size = [fit for own in fits for fit in own], len(fits[0])
        draws, doubts = [_draws(fit, name) for fit in every], []
        if groups[0].movement and name in groups[0].motion.samples:
            scale, draws = motion_of(name, every)
        else:
            scale, doubts = parameter_scale(groups[0], name, draws), [_TRADES_OFF.format(name)]
        first, last = measured([scale], draws[:size]), measured([scale], draws[-size:])
        counts = np.array([[_count(fit.animals[0]) for fit in own] for own in fits])
        (values,), weights = _draws(groups[-1], name)
        doubts += [f"In the pilot: {text}" for group in groups for text in group.warnings]
        return cls(
            label_of(name, groups[-1]),
            float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf")),
            scale,
            first.less(last) if paired else last,
            1 / (1 / counts).mean(axis=0),
            paired,
            size > 1 and (in_pairs or not paired),
            [*dict.fromkeys(doubts)],
        )

    def on_scale(self, value: float) -> float:
        return float(self.scale.forth(np.array([value]))[0])

    def population(
        self, animals: hierarchy.Measurements, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Draws of the mean and the s.d. of some animals, as `compare` would find them."""
        prior = self.scale.standard_prior / (2 if self.paired else 1)
        typical = np.array([self.scale.typical_spread])
        centres, spreads = hierarchy.population(animals, typical, prior, count, rng)
        return centres[:, 0], spreads[:, 0]


def _groups(given: object, name: str, both: bool) -> tuple[Fit, ...]:
    if isinstance(given, Comparisons):
        raise ValueError(f"pilot holds several comparisons: pick one of {[*given]}")
    if not isinstance(given, Fit | Comparison):
        raise ValueError(f"pilot must be a migration fit or comparison, not {type(given).__name__}")
    groups = (given,) if isinstance(given, Fit) else given.fits if both else given.fits[1:]
    for group in groups:
        if group.cannot_tell:
            raise ValueError(f"pilot has nothing to plan from. {group.warnings[0]}")
        if group.settings["method"] == "paper":
            raise ValueError("the paper's method pools the animals: fit the pilot by the default")
        if name not in quantities(group):
            raise ValueError(f"effect names {name!r}, but the pilot has {quantities(group)}")
    return groups


def _draws(fit: Fit, name: str) -> Draws:
    found = averaged(fit, name)
    # An exact zero comes from a model that lacks the quantity, and tells nothing of its error.
    if found is None or found[1] @ (found[0][0] == 0) > 0.5:
        raise ValueError(
            f"the pilot does not measure {name} in every animal, as its likely models lack it: "
            "plan for another quantity, or fit the pilot with models that have it"
        )
    return found


def _count(animal: Observations) -> int:
    """Of tracks that take a step or, with no tracks, of cells in the fullest snapshot."""
    if animal.tracks is None:
        return int(animal.snapshots()[2].max())
    return int((np.bincount(animal.track_starts()[1]) > 1).sum())
