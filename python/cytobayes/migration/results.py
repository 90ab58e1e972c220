"""A migration fit, whichever sampler made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from cytobayes._runtime.arguments import Floats, real_array, resolve_seed
from cytobayes._runtime.results import Block, PrintedTable, Reportable, rounded
from cytobayes._runtime.threads import resolve_threads
from cytobayes.migration.checks import PredictiveCheck
from cytobayes.migration.models import Model
from cytobayes.migration.movement.cells import CellModel, with_new_tracks
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.tables import Headway
from cytobayes.migration.observations import Observations
from cytobayes.stats import fit as stats
from cytobayes.stats.evidence import (
    BayesFactor,
    Evidence,
    bayes_factor,
    share_variance,
    unseen_share,
)
from cytobayes.stats.posterior import Posterior
from cytobayes.stats.priors import Prior
from cytobayes.stats.weights import effective_size

if TYPE_CHECKING:
    import pandas as pd

_CUTS = (0, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)  # of a sweep, as quantiles of b_out's prior


@dataclass(frozen=True, eq=False)
class Movement:
    """What the likelihood finds, whichever law of drift holds."""

    motion: Posterior
    steady: Floats  # draws of a steady drift of either sign, which no model's prior leans
    cells: CellModel
    counted: float  # the share of the time watched whose steps tell of the drift
    flow_is_drift: bool  # a flow towards the wound cannot be told from a drift, and counts as one


@dataclass(frozen=True, eq=False)
class Population:
    """What a fit of several animals holds beside the population's values."""

    fits: dict[str, "Fit"]  # of each animal alone, by its name
    spread: Posterior
    shared: dict[str, Posterior]  # if all shared the parameters, as the choice of model assumes

    def table(self, model: str) -> "pd.DataFrame":
        import pandas as pd

        rows = []
        for animal, fit in self.fits.items():
            posteriors = [fit.posteriors[model]] * fit.has_draws(model)
            posteriors[:0] = [fit.motion] if fit.movement else []
            for own, name in ((p, name) for p in posteriors for name in p.samples):
                ends = own.quantile(name, [0.5, 0.05, 0.95])
                rows.append((animal, fit.directed, name, own.units.get(name), *ends))
        columns = "animal", "directed", "quantity", "unit", "median", "low_90", "high_90"
        table = pd.DataFrame(rows, columns=columns)
        return table.drop_duplicates(["animal", "quantity"], ignore_index=True)

    def summary(self) -> list[Block]:
        words = {True: "directed", False: "at random", None: "not settled"}
        fits = self.fits.items()
        shown = [name for name in ("drift", "speed") if name in self.spread.samples]
        shown *= all(fit.movement for _, fit in fits)
        rows = [
            (name, words[fit.directed], *(fit.motion.describe(x) for x in shown), len(fit.warnings))
            for name, fit in fits
        ]
        return [
            f"The estimates are for the population that these {len(rows)} animals stand for. The "
            "models are compared on all their cells together.",
            *[self.spread.estimates("s.d. between animals")] * bool(self.spread.samples),
            PrintedTable(("animal", "its cells", *map(self.spread.label, shown), "warnings"), rows),
        ]


class AbsentError(AttributeError, ValueError):
    """A fit lacks a part, because of its method or of the release that saved it."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit(stats.Fit, Reportable):
    """The verdicts are those of the release that made the fit, and are saved with it."""

    animals: tuple[Observations, ...]
    check: PredictiveCheck
    answer: str
    directed: bool | None  # None without substantial evidence, or without a diffusion model
    warnings: list[str]  # reasons to doubt the figures, the gravest first
    cannot_tell: bool  # the data were set aside, so that every figure here is the prior's
    movement: Movement | None  # from the likelihood
    population: Population | None  # of several animals, except by the paper's method

    _report = "cytobayes.migration.report.pages:fit_report"

    @property
    def dt(self) -> float:
        return float(self.settings["dt"])

    @property
    def bins(self) -> Floats:
        return self.check.edges

    @property
    def field_range(self) -> float | Prior:
        """The number that was used or, if it was inferred, its prior."""
        used: float | Prior = self.settings["field_range"]
        return used

    @property
    def motion(self) -> Posterior:
        """Drift, flow, speed, persistence and the share paused, averaged over the models."""
        return self._movement("motion").motion

    @property
    def by_animal(self) -> dict[str, "Fit"]:
        """Each animal's own fit, by its name."""
        if len(self.animals) == 1:
            return {"1": self}
        laws = self._laws(())
        return {name: fit.knowing(laws) for name, fit in self._population().fits.items()}

    @property
    def spread(self) -> Posterior:
        """The s.d. between animals, of the motion and of the best model's parameters."""
        return self._population().spread

    def animal_table(self) -> "pd.DataFrame":
        """A row for each quantity of each animal, from that animal's own fit."""
        return self._population().table(self.best_model)

    def simulate(
        self, seed: int | None = None, *, models: Sequence[Model] = (), threads: int | None = None
    ) -> Observations | list[Observations]:
        """New tracks with the real starts and times, or a list of them for several animals.

        A fit that was saved or pickled needs its own laws again, in `models`.
        """
        self._movement("simulate()")
        seeds = np.random.default_rng(resolve_seed(seed)).integers(2**63, size=len(self.animals))
        laws, threads, made = self._laws(models), resolve_threads(threads), []
        for fit, own in zip(self.by_animal.values(), seeds.tolist(), strict=True):
            cells, paths = fit._movement("simulate()").cells, Paths(fit.animals)
            made.append(with_new_tracks(paths, next(cells.simulate(paths, laws, [own], threads))))
        return made if len(made) > 1 else made[0]

    def drift_by_time(self) -> "pd.DataFrame":
        """The drift in stretches of time, with 90% bands, free of any law's shape."""
        headway = self._headway("drift_by_time()")
        return headway.by("time_min", headway.paths.times)

    def drift_by_distance(self) -> "pd.DataFrame":
        """The drift and the speed by distance from the wound, likewise."""
        headway = self._headway("drift_by_distance()")
        if not headway.paths.has_wound:
            raise AbsentError("these cells have no wound, so there is no drift by distance")
        return headway.by("distance_um", headway.paths.distances)

    def track_table(self) -> "pd.DataFrame":
        """A row for each track: speed, straightness, forward migration, pauses and its drift."""
        if self.population is not None:
            import pandas as pd

            tables = {name: fit.track_table() for name, fit in self.by_animal.items()}
            return pd.concat(tables, names=["animal"]).reset_index(level=0).reset_index(drop=True)
        headway, paused = self._headway("track_table()"), None
        if self.movement is not None:
            paused = self.movement.cells.paused(headway.paths)
        return headway.by_track(paused, self.posterior().mean("diffusivity"))

    def knowing(self, models: Mapping[str, Model]) -> Self:
        """Keep the user's own laws for as long as this process lasts."""
        _OWN_LAWS[self] = dict(models)
        return self

    def _laws(self, given: Sequence[Model]) -> dict[str, Model]:
        return _OWN_LAWS.get(self, {}) | {model.name: model for model in given}

    def _movement(self, name: str) -> Movement:
        if self.movement is None:
            raise AbsentError(
                f"this fit has no {name}, because it was made by the {self.settings['method']} "
                "method: fit the cells again, with tracks and method='likelihood'"
            )
        return self.movement

    def _population(self) -> Population:
        if self.population is None:
            raise AbsentError(
                "this fit does not tell animals apart: fit a list of several, by the likelihood "
                "or the learned method"
            )
        return self.population

    def _paths(self, name: str) -> Paths:
        if self.animals[0].tracks is None:
            raise AbsentError(f"this fit has no {name}, because its cells have no tracks")
        return Paths(self.animals)

    def _headway(self, name: str) -> Headway:
        fits = self.by_animal.values() if self.movement else ()
        return Headway(self._paths(name), [fit.motion.samples for fit in fits] or [{}])

    @property
    def can_sweep(self) -> bool:
        models = self.posteriors
        return {"inward", "full"} <= set(models) and "b_out" in models["full"].samples

    def sweep(self, least_outward: ArrayLike | None = None) -> "Sweep":
        """The Bayes factor of inward against full, as small outward drifts are ruled out."""
        if not self.can_sweep:
            raise ValueError("a sweep needs a fit of the inward and full models, with b_out free")
        prior = self.posteriors["full"].priors["b_out"]
        if least_outward is None:
            return Sweep(self, prior.values_at(_CUTS))
        least = real_array("least_outward", least_outward, ndim=1).copy()
        if least.size == 0 or least.max() >= prior.bounds[1]:
            raise ValueError(f"least_outward must be below the top of b_out's prior, {prior}")
        return Sweep(self, least)

    def describe_settings(self) -> str:
        if self.movement is not None:
            return (
                f"Method likelihood, wander={self.settings['wander']!r}, seed {self.seed}. The "
                f"drift is read from {self.movement.counted:.0%} of the time watched."
            )
        reach = self.field_range
        reach_text = f"{reach:g} µm" if isinstance(reach, float) else f"inferred, {reach} µm"
        text = (
            f"Method {self.settings['method']}, step {rounded(self.dt)} min, field range "
            f"{reach_text}, {self.bins.size - 1} bins from {self.bins[0]:g} to "
            f"{self.bins[-1]:g} µm, seed {self.seed}."
        )
        for name, upper in self.settings["rescaled"].items():
            text += f" To suit the data, the default prior of {name} now reaches {upper:g}."
        return text

    def headline(self) -> list[Block]:
        """The warnings and the answer."""
        if self.cannot_tell:
            return [*self.warnings]
        motion = [self.motion.estimates("motion, over all models")] if self.movement else []
        animals = self.population.summary() if self.population else []
        return [*self.warnings, self.answer, *motion, *self._findings(), *animals]

    def _summary(self) -> list[Block]:
        checked = "" if self.cannot_tell else f"{self.check}. "
        data = (
            self.animals[0].describe() if len(self.animals) == 1 else f"{len(self.animals)} animals"
        )
        return [*self.headline(), f"From {data}.", checked + self.describe_settings()]


# A law is code, which is neither saved nor always pickled.
_OWN_LAWS: WeakKeyDictionary[Fit, dict[str, Model]] = WeakKeyDictionary()


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Reportable):
    """Fig. 3 of the paper: the evidence against outward drift, as small drifts are ruled out."""

    fit: Fit
    least_outward: Floats  # µm/min

    _report = "cytobayes.migration.report.pages:sweep_report"

    @property
    def bayes_factors(self) -> list[BayesFactor]:
        """Of inward against full, with b_out's prior cut off below each of `least_outward`."""
        inward = self.fit.evidence_for("inward")
        return [bayes_factor(inward, self._full_above(least)) for least in self.least_outward]

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(f.value, f.error, f.bound, f.wording) for f in self.bayes_factors]
        table = pd.DataFrame(rows, columns=["bayes_factor", "error", "bound", "wording"])
        table.insert(0, "least_b_out", self.least_outward)
        return table

    def _full_above(self, least: float) -> Evidence:
        """Cutting a prior keeps the draws past the cut, and scales their weights alike."""
        shared = self.fit.population.shared if self.fit.population else self.fit.posteriors
        full, whole = shared["full"], self.fit.evidence_for("full")
        prior_mass = 1 - float(full.priors["b_out"].quantiles_of(least))
        kept, effective = full.weights[full.samples["b_out"] >= least], full.effective_sample_size
        share = kept.sum() or (unseen_share(effective) if effective else 1)
        variance = share_variance(effective_size(kept))
        return Evidence("full", whole.value * float(share) / prior_mass, variance)

    def _summary(self) -> list[Block]:
        pairs = zip(self.least_outward.tolist(), self.bayes_factors, strict=True)
        header = "least b_out (µm/min)", "inward against full", "on Jeffreys' scale"
        table = PrintedTable(header, [(least, f.figure, f.wording) for least, f in pairs])
        return [*self.fit.warnings] if self.fit.cannot_tell else [*self.fit.warnings, table]
