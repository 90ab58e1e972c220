"""Picks the method that fits some cells, behind one interface."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cytobayes._runtime.checkpoints import Owner
from cytobayes._runtime.running import Run
from cytobayes.abc.smc import inference as smc
from cytobayes.migration import choices
from cytobayes.migration.observations import Observations
from cytobayes.migration.results import Fit
from cytobayes.migration.snapshots.defaults import make_plan
from cytobayes.migration.snapshots.inference import fit_groups
from cytobayes.migration.tracks import chains
from cytobayes.migration.tracks.inference import fit_tracks
from cytobayes.migration.tracks.plan import plan_tracks


@dataclass(frozen=True)
class Engine:
    owner: Owner
    inputs: dict[str, Any]  # all that a result depends on
    fit: Callable[[Sequence[slice], Run], list[Fit]]  # of groups of the animals, under one prior


def engine_for(animals: tuple[Observations, ...], options: Mapping[str, Any]) -> Engine:
    method = choices.method(animals, options["method"])
    if method == "likelihood":
        tracks = plan_tracks(animals, options)
        return Engine(
            chains.OWNER,
            tracks.fingerprint(),
            lambda groups, run: [fit_tracks(tracks.for_animals(group), run) for group in groups],
        )
    plan = make_plan(animals, {**options, "method": method})
    return Engine(
        smc.OWNER,
        plan.fingerprint(),
        lambda groups, run: fit_groups([plan.for_animals(group) for group in groups], run),
    )
