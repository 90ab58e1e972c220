"""Data sets with a known truth, in the design of some real cells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.running import Run
from cytobayes._runtime.threads import resolve_threads
from cytobayes.kernels.migration import run_paths
from cytobayes.migration import wounds
from cytobayes.migration.models import Model, law_in_core
from cytobayes.migration.movement.cells import (
    DRIFT,
    NO_DEPLETION,
    WANDER,
    CellModel,
    with_new_tracks,
)
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.steps import Steps
from cytobayes.migration.observations import Observations
from cytobayes.migration.options import with_defaults
from cytobayes.migration.snapshots.animals import lay_out
from cytobayes.migration.snapshots.plan import Plan
from cytobayes.migration.tracks.inference import fit_tracks
from cytobayes.migration.tracks.plan import FLOWS, LAW_PARAMETERS, TrackPlan, plan_tracks
from cytobayes.stats.priors import Prior

WANDER_DRAWS = 1000

Truth = dict[str, float]  # of every parameter of a model


@dataclass(frozen=True, eq=False)
class PaperCells:
    """Cells that follow eq. 6 and 7, as ABC simulates them."""

    plan: Plan

    def draw(
        self, model: str, rng: np.random.Generator, threads: int
    ) -> tuple[Truth, tuple[Observations, ...]]:
        truth = _from_priors(self.plan.priors[model], rng)
        each = zip(self.plan.animals, self.plan.total_cells, strict=True)
        return truth, tuple(self._animal(*own, model, truth, rng, threads) for own in each)

    def _animal(
        self,
        real: Observations,
        total: int | None,
        model: str,
        truth: Truth,
        rng: np.random.Generator,
        threads: int,
    ) -> Observations:
        cells, (_, snapshot, counts) = lay_out(real, total), real.snapshots()
        law = next(each for each in self.plan.models if each.name == model).in_core()
        core = law, wounds.in_core(real.wound, self.plan.reflecting)
        places, (begins, ends) = cells.places.copy(), cells.lifetimes.T
        if real.tracks is None:
            missed = np.flatnonzero(cells.choices)
            places[missed] = places[rng.integers(counts[0], size=missed.size)]
            seen = np.concatenate([rng.permutation(len(places))[:count] for count in counts])
        else:
            seen = real.track_starts()[1]
        distances = real.distances.copy()
        for begin in np.unique(begins):
            cohort = np.flatnonzero(begins == begin)
            times = cells.times[begin : ends[cohort].max() + 1]
            (paths,) = run_paths(
                *core, places[cohort], times, truth, self.plan.dt, _seed(rng), threads, None
            )
            later = (begins[seen] == begin) & (snapshot > begin)
            distances[later] = paths[snapshot[later] - begin, cohort.searchsorted(seen[later])]
        # Of the positions, ABC reads only where cells start, and those are the real ones.
        return Observations(
            real.times, distances, real.tracks, wound=real.wound, positions=real.positions
        )


@dataclass(frozen=True, eq=False)
class FittedCells:
    """Cells that wander as the real ones do, around a drift that is drawn from the priors."""

    plan: TrackPlan
    animals: tuple[Observations, ...]  # whose tracks each lend their gaits to a simulated one
    wander: CellModel
    diffusivity: float

    @classmethod
    def of(cls, plan: TrackPlan, run: Run) -> "FittedCells":
        """Fit the real cells, simulate them with no drift, and fit those at one diffusivity.

        Tracks with no drift lend gaits that no drift has shaped, and holding the diffusivity makes
        it known exactly in every draw.
        """

        def fitted(animals: tuple[Observations, ...], **options: Any) -> FittedCells:
            options = with_defaults(options, wander=plan.wander, particles=WANDER_DRAWS)
            fit = fit_tracks(plan_tracks(animals, options), run)
            assert fit.movement is not None
            diffusivity = float(fit.posterior().quantile("diffusivity", 0.5))
            return cls(plan, animals, fit.movement.cells, diffusivity)

        real, rng = fitted(plan.animals), np.random.default_rng(run.seed)
        held = {"diffusivity": real.diffusivity}
        still = real._simulate("diffusion", held, {}, rng, resolve_threads(run.threads))
        return fitted(still, models=["diffusion"], priors=held)

    def draw(
        self, model: str, rng: np.random.Generator, threads: int
    ) -> tuple[Truth, tuple[Observations, ...]]:
        truth = _from_priors(self.plan.priors[model], rng)
        if not self.plan.tight:  # the default prior spans ten orders of magnitude
            truth["diffusivity"] = self.diffusivity
        return truth, self._simulate(model, truth, self.plan.own_models, rng, threads)

    def _simulate(
        self,
        model: str,
        truth: Truth,
        own: Mapping[str, Model],
        rng: np.random.Generator,
        threads: int,
    ) -> tuple[Observations, ...]:
        draw, timing = rng.integers(len(self.wander.models)), self.wander.timing
        values: dict[str, Any] = {name: self.wander.values[name][draw] for name in WANDER}
        values |= {name: np.zeros(size) for name, size in DRIFT.items()}
        parameters: Floats = NO_DEPLETION
        if model in own:
            values["amplitude"] = 1.0
            parameters = np.array([truth[name] for name in own[model].parameters])
        elif "b_in" in truth:
            values |= {"amplitude": truth["b_in"], "away": truth["b_out"]}
            parameters = np.array([truth[name] for name in LAW_PARAMETERS])
        else:
            values["flow"] = [truth.get(name, 0.0) for name in FLOWS]
        scale = max(truth["diffusivity"] / self.diffusivity, 1e-12)
        values["log_noise"] = values["log_noise"] + np.log(scale) / 2
        wander, drift = (np.hstack([values[name] for name in row]) for row in (WANDER, DRIFT))
        law = law_in_core(model, own), parameters, self.wander.least_noise * scale**0.5

        def one(paths: Paths) -> Observations:
            # With no step clear, the gaits are drawn as if there were no drift. Else they would be
            # those that hide it, since the lending tracks do not follow it.
            steps, seed = Steps.of(paths, timing), _seed(rng)
            steps = replace(steps, velocity=steps.velocity * scale**0.5, clear=0 * steps.clear)
            cells = _core.tracks.Cells(steps.in_core, wander, drift, *law, seed, threads)
            (lender,), (spreading,) = paths.animals, timing.spreading(paths)
            starts = paths.places[paths.firsts]
            ends = cells.simulate(lender.arena.geometry, starts, spreading * scale, seed)
            one_sided = paths.by_distance and not isinstance(lender.animal.wound, wounds.Outline)
            return with_new_tracks(paths, abs(ends) if one_sided else ends)

        return tuple(map(one, Paths(self.animals).of_each()))


def _from_priors(priors: Mapping[str, Prior], rng: np.random.Generator) -> Truth:
    return {
        name: float((prior.knots if prior.fixed else prior.values_at(rng.random(1)))[0])
        for name, prior in priors.items()
    }


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
