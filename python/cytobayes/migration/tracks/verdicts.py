"""What a likelihood fit says in plain words, and the reasons to doubt it."""

from dataclasses import replace

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.results import rounded
from cytobayes.migration import verdicts
from cytobayes.migration.checks import TrackCheck
from cytobayes.migration.exits import edge_could_explain
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.tables import BEYOND_DOUBT, Headway
from cytobayes.migration.results import Fit, Movement
from cytobayes.migration.tracks.plan import FLOWS
from cytobayes.migration.wounds import Direction
from cytobayes.stats.posterior import Posterior

FEW_COUNTED = 0.25  # of the time watched
_TOO_NEAR = (
    "Only {:.0%} of the time watched was more than three usual steps from the wound and from the "
    "edge of the field, and only that shows a drift. Use shorter frames, or method='learned'."
)
_CHANGES = (
    "These cells drift at some {}, though not on the whole. Look at the drift by {}, and fit {}."
)
_EDGE = (
    "The edge of the field could cause this drift. Some tracks begin late or end early, and these "
    "data do not show which steps were safe from the edge: they hold only distances, or the field "
    "is only a few steps wide."
)


def judged(fit: Fit, movement: Movement, paths: Paths, edges_known: bool) -> Fit:
    motion, cannot_tell, directed = movement.motion, fit.cannot_tell, fit.directed
    doubts = [_TOO_NEAR.format(movement.counted)] * (movement.counted < FEW_COUNTED)
    if cannot_tell:
        doubts[0] = f"The data cannot tell whether these cells move with direction. {doubts[0]}"
    doubts += fit.warnings
    towards = "drift" in motion.samples and motion.mean("drift") > 0
    if directed and towards and not edges_known and edge_could_explain(fit.animals):
        directed = None
        doubts.append(_EDGE)
    if not (directed or cannot_tell or fit.warnings) and (
        changes := _changing_drift(paths, motion)
    ):
        directed = None
        doubts.append(changes)
    if not cannot_tell:
        if isinstance(fit.check, TrackCheck) and (failings := fit.check.likeness.failings()):
            doubts.append(f"Simulated tracks do not quite move like these: {'; '.join(failings)}.")
        doubts += [*verdicts.doubts(fit), *fit.sampling.warnings()]
    if fit.animals[0].has_wound:
        directed, finding = _about_the_wound(fit, movement, directed)
    else:
        finding = _about_a_shared_direction(fit, motion, directed)
    answer = " ".join(filter(None, [finding, verdicts.best_model(fit)]))
    return replace(fit, answer=answer, directed=directed, warnings=doubts)


def _changing_drift(paths: Paths, motion: Posterior) -> str:
    """Drifts that turn round can cancel, and no law here has one."""
    headway = Headway(paths, [motion.samples])
    if headway.drifts_somewhere(paths.times):
        return _CHANGES.format("times", "time", "a shorter time")
    if paths.has_wound and headway.drifts_somewhere(paths.distances):
        return _CHANGES.format("distances", "distance", "a law of your own")
    return ""


def _about_the_wound(
    fit: Fit, movement: Movement, directed: bool | None
) -> tuple[bool | None, str]:
    motion, given = movement.motion, isinstance(fit.animals[0].wound, Direction)
    towards, away = "towards the wound", "away from the wound"
    if given:
        towards, away = "along the given direction", "against the given direction"
    low, high = motion.interval("drift")
    drift = _figure(motion, "drift", -1 if directed and high < 0 else 1)
    either = "along or against the given direction" if given else "towards or away from the wound"
    chance = verdicts.chance_of(f"a drift {either}", fit)
    flow = f"The whole field flows, at {_velocity(motion)}." if _flows(motion) else ""
    if directed and (low > 0 or high < 0):
        way = towards if low > 0 else away
        opening = f"These cells move with direction: they drift {way} at {drift}."
    elif directed:
        opening = f"These cells move with direction, but their net drift {towards} is only {drift}."
    elif directed is False and flow:
        directed, opening = None, f"These cells drift neither {towards} nor {away}."
    elif directed is False:
        opening = _at_random(motion.samples["drift"])
    else:
        opening = verdicts.unsettled(fit) + f" The net drift {towards} is {drift}."
    same = "A flow of the whole field that way would look the same."
    caveat = same * bool(directed and movement.flow_is_drift and not given)
    parts = opening, chance, flow, caveat, verdicts.receptors(fit) * bool(directed)
    return directed, " ".join(filter(None, parts)).strip()


def _about_a_shared_direction(fit: Fit, motion: Posterior, directed: bool | None) -> str:
    opening = {
        True: f"These cells move with direction: they share a velocity of {_velocity(motion)}.",
        False: _at_random(np.linalg.norm(_flow(motion), axis=0)),
        None: verdicts.unsettled(fit),
    }[directed]
    return f"{opening} {verdicts.chance_of('a shared direction', fit)}".strip()


def _at_random(drifts: Floats) -> str:
    most = rounded(float(np.quantile(abs(drifts), 0.95)))
    return f"These cells move at random. Any drift is under {most} µm/min (95% bound)."


def _flow(motion: Posterior) -> Floats:
    return np.array([motion.samples[name] for name in FLOWS if name in motion.samples])


def _figure(motion: Posterior, name: str, sign: int) -> str:
    low, middle, high = map(rounded, np.sort(sign * motion.quantile(name, [0.05, 0.5, 0.95])) + 0)
    return f"{middle} µm/min (90% interval {low} to {high})"


def _velocity(motion: Posterior) -> str:
    parts = (rounded(float(motion.quantile(n, 0.5))) for n in FLOWS if n in motion.samples)
    return f"({', '.join(parts)}) µm/min"


def _flows(motion: Posterior) -> bool:
    from scipy.special import chdtri

    flows = _flow(motion)
    if not flows.any():
        return False
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(flows)))
    free = variances > 1e-9 * variances.max()
    scores = (flows.mean(axis=1) @ axes)[free] ** 2 / variances[free]
    return bool(scores.sum() > chdtri(free.sum(), BEYOND_DOUBT))
