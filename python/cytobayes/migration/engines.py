"""Picks the method that fits some cells, behind one interface."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from cytobayes._runtime.checkpoints import Owner
from cytobayes._runtime.running import Run
from cytobayes.abc.smc import inference as smc
from cytobayes.migration import choices
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.observations import Observations, in_window
from cytobayes.migration.population import Groups
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots import inference as snapshots
from cytobayes.migration.snapshots.defaults import make_plan
from cytobayes.migration.tracks import chains
from cytobayes.migration.tracks import inference as tracks
from cytobayes.migration.tracks.plan import motion_names, plan_tracks
from cytobayes.stats.priors import Prior


@dataclass(frozen=True)
class Engine:
    owner: Owner
    inputs: dict[str, Any]  # all that a result depends on, but for the groups
    quantities: list[str]  # that its fits will have
    fit: Callable[[Groups, Run], list[Fit]]  # of each group of the animals, under one prior


def engine_for(animals: tuple[Observations, ...], options: Mapping[str, Any]) -> Engine:
    animals = in_window(animals, options["window"])
    method = choices.method(animals, options["method"])
    if method == "likelihood":
        steps = plan_tracks(animals, options)
        names = [*dict.fromkeys([*motion_names(Paths(animals)), *_free(steps.priors)])]
        return Engine(chains.OWNER, steps.fingerprint(), names, partial(tracks.fit_groups, steps))
    plan = make_plan(animals, {**options, "method": method})
    return Engine(
        smc.OWNER, plan.fingerprint(), _free(plan.priors), partial(snapshots.fit_groups, plan)
    )


def _free(priors: Mapping[str, Mapping[str, Prior]]) -> list[str]:
    """With b_in first, if any model has it."""
    names = dict.fromkeys(
        n for own in priors.values() for n, prior in own.items() if not prior.fixed
    )
    return sorted(names, key=lambda name: name != "b_in")
