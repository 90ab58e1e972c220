"""All that a likelihood fit will do, with priors that are fixed before it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes.abc.settings import check_particles
from cytobayes.kernels.migration import LARGEST
from cytobayes.migration import choices
from cytobayes.migration.binning import edges_for
from cytobayes.migration.models import FLOW, PAPER_MODELS, AnyModel, Model, law_in_core
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.observations import Observations
from cytobayes.migration.wounds import Direction
from cytobayes.stats.priors import Prior, as_prior, exponential, log_uniform, normal

FLOWS = ("flow_x", "flow_y", "flow_z")
WANDERS = ("gaits", "brownian")
LAW_PARAMETERS = ("depletion", "field_range")
# A constant drift of either sign, or with no wound a flow. It is never a candidate, but takes the
# place of diffusion's exact zero in estimates of the motion.
STEADY = "(steady)"

TYPICAL_DRIFT = 0.5  # of the cells' speed: the mean of each drift's prior, and the s.d. of a flow's
TYPICAL_DEPLETION = 2  # over a track's duration: the mean of that prior
DIFFUSIVITY_RANGE = (1e-7, 1e3)  # times that of Brownian steps at the cells' speed
LEAST_NOISE = 0.002  # of the cells' speed
LEAST_SEEN = 0.9  # of the mean velocity, which must come from gaits that cells were seen in


@dataclass(frozen=True, eq=False)
class TrackPlan:
    animals: tuple[Observations, ...]
    models: Mapping[AnyModel, float]  # with their prior probabilities
    priors: dict[str, dict[str, Prior]]  # by model, then parameter
    tight: bool  # whether the user gave the diffusivity's prior
    speed: float
    wander: str
    particles: int
    dt: float
    edges: Floats

    @cached_property
    def own_models(self) -> dict[str, Model]:
        return {model.name: model for model in self.models if isinstance(model, Model)}

    def for_animals(self, which: slice) -> Self:
        return replace(self, animals=self.animals[which])

    def law_parameters(self, model: str) -> tuple[str, ...]:
        return self.own_models[model].parameters if model in self.own_models else LAW_PARAMETERS

    def law_sizes(self) -> dict[str, int]:
        """The number of parameters in the law that the core pairs each model with."""
        hosts = self._hosts()
        return {
            m: len(self.law_parameters(m if m in hosts else hosts[-1]))
            for m in (*self.priors, STEADY)
        }

    def _hosts(self) -> list[str]:
        """A model for each law. The built-in ones share theirs, and diffusion needs none."""
        depleting = [name for name in self.priors if name in ("inward", "full")]
        hosts = [*self.own_models, *(name for name in depleting[:1] if name not in self.own_models)]
        return hosts or [*self.priors][:1]

    def in_core(self, flows: Floats) -> "_core.tracks.Model":
        """`flows` is 1 along each axis that the field may flow along."""
        hosts = self._hosts()
        zero, one = np.zeros(1), np.ones(1)

        def knots(model: str, name: str, otherwise: Floats = zero) -> Floats:
            free = name in self.priors[model] and not (
                model in self.own_models and name == "diffusivity"
            )
            return self.priors[model][name].knots if free else otherwise

        families = [
            (
                law_in_core(host, self.own_models),
                [knots(host, p, one) for p in self.law_parameters(host)],
            )
            for host in hosts
        ]
        wounded, last = self.animals[0].has_wound, len(hosts) - 1
        flow_sd, hypotheses = flows * TYPICAL_DRIFT * self.speed, []
        for name in self.priors:
            law: tuple[int, Floats, Floats] = last, knots(name, "b_in"), knots(name, "b_out")
            if name in self.own_models:
                law = hosts.index(name), one, zero
            hypotheses.append((*law, flow_sd * (wounded or name == FLOW.name), wounded, True))
        steady = normal(0, TYPICAL_DRIFT * self.speed).knots if wounded else zero
        hypotheses.append((last, zero, steady, flow_sd, wounded, False))
        diffusivity = next(iter(self.priors.values()))["diffusivity"].knots
        scales = self.speed, LEAST_NOISE * self.speed, LEAST_SEEN
        brownian = self.wander == "brownian"
        return _core.tracks.Model(brownian, *scales, diffusivity, self.tight, families, hypotheses)

    def settings(self) -> dict[str, Any]:
        ranges = [
            own["field_range"] for name, own in self.priors.items() if name in ("inward", "full")
        ]
        reach: Any = float(ranges[0].knots[0]) if ranges and ranges[0].fixed else [*ranges, None][0]
        return {
            "method": "likelihood",
            "wander": self.wander,
            "field_range": reach,
            "dt": self.dt,
            "bins": self.edges,
            "particles": self.particles,
        }

    def fingerprint(self) -> dict[str, Any]:
        """All that a result depends on, by the name of its argument."""
        models = choices.identify_models(self.models, self.priors, self.animals)
        priors = [*self.priors.values()], self.tight
        return {"cells": self.animals, "models": models, "priors": priors, **self.settings()}


def plan_tracks(animals: tuple[Observations, ...], options: Mapping[str, Any]) -> TrackPlan:
    if any(animal.tracks is None for animal in animals):
        raise ValueError("method='likelihood' needs tracks: give track ids, or use 'learned'")
    if options["tolerances"] is not None:
        raise ValueError("tolerances are Cha-Srihari distances, so they need method='paper'")
    if options["total_cells"] is not None:
        choices.total_cells(animals, options["total_cells"])
    wander = options["wander"] or WANDERS[0]
    if not isinstance(wander, str) or wander not in WANDERS:
        raise ValueError(f"wander is {wander!r}, but must be one of {WANDERS}")
    paths = Paths(animals)
    known = (
        PAPER_MODELS if paths.has_wound else {"diffusion": PAPER_MODELS["diffusion"], "flow": FLOW}
    )
    models = choices.models(options["models"], known)
    if not paths.has_wound and any(isinstance(model, Model) for model in models):
        raise ValueError("a law of drift needs a wound or a direction, and these cells have none")
    given = options["priors"], options["field_range"]
    chosen = choices.priors(animals, models, *given, infers_range=True)
    own = [
        m.priors["diffusivity"]
        for m in models
        if isinstance(m, Model) and "diffusivity" in m.priors
    ]
    if own and "diffusivity" not in chosen:
        first, *others = (choices.checked_prior("diffusivity", each) for each in own)
        if any(not np.array_equal(first.knots, other.knots) for other in others):
            raise ValueError("the models share one diffusivity, so give its prior in priors=")
        chosen["diffusivity"] = first
    if "diffusivity" in chosen and not chosen["diffusivity"].bounds[1] > 0:
        raise ValueError("the prior of diffusivity must allow values above 0")
    defaults = _default_priors(paths)
    if any(isinstance(animal.wound, Direction) for animal in animals):
        defaults["depletion"] = as_prior("depletion", 0)  # there is no distance for it to follow
        if "depletion" not in chosen:
            chosen["field_range"] = as_prior("field_range", 1)
    priors = {model.name: choices.priors_of(model, chosen, defaults) for model in models}
    if FLOW in models:
        flow = normal(0, TYPICAL_DRIFT * paths.speed)
        priors[FLOW.name] = dict.fromkeys(FLOWS[: paths.axes], flow) | priors[FLOW.name]
    return TrackPlan(
        animals,
        models,
        priors,
        "diffusivity" in chosen,
        paths.speed,
        wander,
        check_particles(options["particles"]),
        choices.step(animals, options["dt"]),
        edges_for(animals, options["bins"]),
    )


def motion_names(paths: Paths) -> list[str]:
    flows = () if paths.by_distance else FLOWS[: paths.axes]
    return [*["drift"] * paths.has_wound, *flows, "speed", "persistence_min", "paused"]


def _default_priors(paths: Paths) -> dict[str, Prior]:
    """On the scales of the cells' speed and the tracks' duration, which no direction changes."""
    minutes = paths.by_track(paths.minutes)
    drift, duration = _rough(TYPICAL_DRIFT * paths.speed), minutes @ minutes / minutes.sum()
    brownian = _rough(paths.speed**2 * paths.interval / (2 * paths.axes))
    return {
        "b_in": exponential(drift),
        "b_out": exponential(drift),
        "depletion": exponential(_rough(TYPICAL_DEPLETION / duration)),
        "diffusivity": log_uniform(*(min(brownian, LARGEST / 1e3) * x for x in DIFFUSIVITY_RANGE)),
    }


def _rough(value: float) -> float:
    return float(f"{value:.2g}")
