"""From the chains' draws to each model's evidence and posterior, and to the cells' motion."""

import math
from dataclasses import dataclass

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.migration.choices import units
from cytobayes.migration.models import FLOW, MOTION_UNITS
from cytobayes.migration.movement.cells import DRIFT, NO_DEPLETION, WANDER, CellModel, paused_gaits
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.steps import Timing
from cytobayes.migration.tracks.chains import WARMUP, Draws
from cytobayes.migration.tracks.plan import FLOWS, LEAST_NOISE, STEADY, TrackPlan
from cytobayes.stats.chains import Chains
from cytobayes.stats.convergence import effective_draws, rhat
from cytobayes.stats.evidence import unseen_share
from cytobayes.stats.fit import Fit
from cytobayes.stats.posterior import Posterior, derived
from cytobayes.stats.weights import capped, effective_size, systematic_resample

FEWEST_EFFECTIVE = 10  # draws, for a model's evidence to be more than a bound
BATCHES = 8  # of each chain, for the error of the evidence
KEPT_FOR_SIMULATION = 50
HEAVIEST_SWEEP = 0.005  # of the weight in an average over models
MOST_RESAMPLED_TRACKS = 200


@dataclass(frozen=True, eq=False)
class Posteriors:
    plan: TrackPlan
    draws: Draws
    seed: int

    def fit(self) -> Fit:
        chances = {name: self.draws.by_model[name]["chance"][..., 0] for name in self.plan.priors}
        means = {name: float(chance.mean()) for name, chance in chances.items()}
        best = max(means, key=means.__getitem__)
        evidence, variances = {}, {}
        for name, chance in chances.items():
            if self._was_reached(name):
                # Errors are taken against the best model, since the chances rise and fall together.
                relative = chance / means[name] - chances[best] / means[best]
                batches = [part.mean(axis=1) for part in np.array_split(relative, BATCHES, axis=1)]
                evidence[name] = means[name]
                variances[name] = float(np.var(batches, ddof=1) / np.size(batches))
            else:
                evidence[name] = max(means[name], unseen_share(chance.size))
                variances[name] = math.inf
        total = sum(self.plan.models.values())
        return Fit(
            {model.name: chance / total for model, chance in self.plan.models.items()},
            evidence,
            variances,
            {name: self._posterior(name) for name in chances},
            self._diagnostics(best),
            self.plan.settings(),
            self.seed,
            _core.version,
        )

    def motion(self, paths: Paths) -> Posterior:
        sweeps, models = self._averaged(self.plan.particles, estimating=True)
        shared = {name: _flat(values)[sweeps] for name, values in self.draws.shared.items()}
        samples = {"drift": self._own("towards", sweeps, models)[:, 0]} if paths.has_wound else {}
        if not paths.by_distance:
            samples |= zip(FLOWS[: paths.axes], self._own("flow", sweeps, models).T, strict=False)
        steps, usual = shared["steps"], paths.interval / 2
        variance = np.where(steps.any(axis=1), shared["variance"][:, 0], np.inf).clip(1e-30)
        samples |= {
            "speed": _mean_speeds(paths, sweeps.size, np.random.default_rng(self.seed)),
            "persistence_min": (shared["diffusivity"][:, 0] / variance).clip(usual),
            "paused": (paused_gaits(steps, shared["speeds"]) * shared["occupancy"]).sum(axis=1),
        }
        return derived("motion", samples, MOTION_UNITS)

    def steady_drifts(self) -> Floats:
        own = self.draws.by_model[STEADY]
        weights = capped(own["chance"].ravel() + 1e-300, HEAVIEST_SWEEP)
        return own["towards"].ravel()[systematic_resample(weights, self.plan.particles, 0.5)]

    def cell_model(self, timing: Timing) -> CellModel:
        sweeps, models = self._averaged(KEPT_FOR_SIMULATION, estimating=False)
        shared = {name: _flat(values)[sweeps] for name, values in self.draws.shared.items()}
        values = {name: shared[name] for name in WANDER}
        values |= {name: self._own(name, sweeps, models) for name in (*DRIFT, "towards")}
        values["paused"] = paused_gaits(shared["steps"], shared["speeds"])
        names = tuple([*self.draws.by_model][model] for model in models)
        laws = tuple(
            _flat(self.draws.by_model[name]["law"])[sweep].copy()
            if name in self.plan.own_models or name in ("inward", "full")
            else NO_DEPLETION
            for name, sweep in zip(names, sweeps, strict=True)
        )
        return CellModel(names, laws, values, LEAST_NOISE * self.plan.speed, timing)

    def _was_reached(self, model: str) -> bool:
        chance = self.draws.by_model[model]["chance"].ravel()
        return bool(chance.mean() > 1e-100 and effective_size(chance) >= FEWEST_EFFECTIVE)

    def _parameters(self, model: str) -> dict[str, Floats]:
        """(chains, draws) of each that is free."""
        own, plan = self.draws.by_model[model], self.plan
        found = dict(zip(plan.law_parameters(model), np.moveaxis(own["law"], 2, 0), strict=False))
        if model == FLOW.name:
            found = dict(zip(FLOWS, np.moveaxis(own["flow"], 2, 0), strict=True))
        elif model not in plan.own_models:
            found |= {"b_in": own["amplitude"][..., 0], "b_out": own["away"][..., 0]}
        found["diffusivity"] = self.draws.shared["diffusivity"][..., 0]
        return {name: found[name] for name, prior in plan.priors[model].items() if not prior.fixed}

    def _posterior(self, model: str) -> Posterior:
        chance, count = self.draws.by_model[model]["chance"].ravel(), self.plan.particles
        kept: Integers = np.arange(count * self._was_reached(model)) * chance.size // count
        if kept.size and effective_size(chance[kept]) < FEWEST_EFFECTIVE / 2:  # thinned away
            kept, chance = systematic_resample(chance, count, 0.5), np.ones_like(chance)
        samples = {name: values.ravel()[kept] for name, values in self._parameters(model).items()}
        priors, every = self.plan.priors[model], units(self.plan.models)
        known = {name: every[name] for name in priors if name in every}
        return Posterior(model, samples, chance[kept] / (chance[kept].sum() or 1), priors, known)

    def _averaged(self, count: int, estimating: bool) -> tuple[Integers, Integers]:
        """Sweeps, and a model for each, that are equally weighted draws over the models."""
        priors = {
            m.name: prior * self._was_reached(m.name) for m, prior in self.plan.models.items()
        }
        if estimating:
            priors |= {"diffusion": 0, STEADY: float(np.mean([*self.plan.models.values()]))}
        each = self.draws.by_model.items()
        weights = np.array([own["chance"].ravel() * priors.get(name, 0) for name, own in each])
        # If no candidate fits, the chains were far from the steady drift, and weigh it unevenly.
        totals = weights.sum(axis=0) + 1e-300
        weights *= capped(totals, HEAVIEST_SWEEP) / totals
        models, sweeps = np.divmod(systematic_resample(weights.ravel(), count, 0.5), totals.size)
        return sweeps, models

    def _own(self, name: str, sweeps: Integers, models: Integers) -> Floats:
        return np.stack([_flat(own[name]) for own in self.draws.by_model.values()])[models, sweeps]

    def _diagnostics(self, best: str) -> Chains:
        series = self._parameters(best)
        series["diffusivity"] = self.draws.shared["diffusivity"][..., 0]
        if self.plan.animals[0].has_wound:
            series["drift"] = self.draws.by_model[STEADY if best == "diffusion" else best][
                "towards"
            ][..., 0]
        stacked = np.stack([*series.values()])
        figures = (
            dict(zip(series, f(stacked).tolist(), strict=True)) for f in (rhat, effective_draws)
        )
        return Chains(stacked.shape[1], WARMUP, stacked.shape[2], *figures)


def _flat(values: Floats) -> Floats:
    return values.reshape(values.shape[0] * values.shape[1], -1)


def _mean_speeds(paths: Paths, count: int, rng: np.random.Generator) -> Floats:
    """The way covered over the time watched, by the Bayesian bootstrap of tracks."""
    totals = np.stack(
        [paths.by_track(np.linalg.norm(paths.moves, axis=1)), paths.by_track(paths.minutes)]
    )
    tracks = totals.shape[1]
    if tracks > MOST_RESAMPLED_TRACKS:  # random batches of tracks vary as the tracks do
        batch = rng.permutation(tracks) % MOST_RESAMPLED_TRACKS
        totals = np.stack([np.bincount(batch, total) for total in totals])
    chunks = np.diff(np.arange(0, count + 4096, 4096).clip(max=count))
    weights = (rng.standard_exponential((size, totals.shape[1])) for size in chunks)
    return np.concatenate([np.divide(*np.einsum("qt,dt->qd", totals, each)) for each in weights])
