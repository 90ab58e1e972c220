"""A whole likelihood fit."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.running import Run
from cytobayes.migration import verdicts
from cytobayes.migration.movement.edges import Clearance
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.steps import Steps, Timing
from cytobayes.migration.population import Groups, across_animals, fit_each, slices
from cytobayes.migration.results import Fit, Movement
from cytobayes.migration.tracks.chains import run_chains
from cytobayes.migration.tracks.plan import TrackPlan
from cytobayes.migration.tracks.posterior import Posteriors
from cytobayes.migration.tracks.predictive import check_tracks
from cytobayes.migration.tracks.verdicts import judged

ONE_SIDED = 0.8  # the length of the mean bearing. For a line, nine cells in ten are on one side.


def fit_groups(plan: TrackPlan, groups: Groups, run: Run) -> list[Fit]:
    each = zip(slices(groups), fit_each(fit_tracks, plan, groups, run), strict=True)
    return [fit_tracks(plan.for_animals(part), run, own) for part, own in each]


def fit_tracks(plan: TrackPlan, run: Run, by_animal: Mapping[str, Fit] | None = None) -> Fit:
    paths = Paths(plan.animals)
    brownian, clearance = plan.wander == "brownian", Clearance.of(paths)
    timing = Timing.of(paths, brownian)
    # A first step carries a heading that was never seen, which a drift could be made to stand for.
    used = clearance.of_wound & (paths.follows | (not timing.heading_fades))
    counted = used & clearance.of_edge
    turn, flows = _flow_axes(paths, counted)
    # Cells that rest at the edge have gaits that no other cell may show.
    steps = Steps.of(paths, timing, turn).only(counted, counted if brownian else used)
    draws = run_chains(plan, steps, flows, run)
    for own in draws.by_model.values():
        for name in ("flow", "carried_flow"):
            own[name] = np.einsum("cdi,ij->cdj", own[name], turn)
    found = Posteriors(plan, draws, run.seed)
    share = float(paths.minutes[counted].sum() / paths.minutes.sum())
    movement = Movement(
        found.motion(paths), found.steady_drifts(), found.cell_model(timing), share, not flows[0]
    )
    choice = found.fit()
    pooled = Fit(
        **vars(choice),
        animals=plan.animals,
        check=check_tracks(plan, paths, movement.cells, run),
        answer="",
        directed=verdicts.directed(choice) if share else None,
        warnings=[],
        cannot_tell=not share,
        movement=movement,
        population=None,
    )
    fit = across_animals(pooled, by_animal or {})
    return judged(fit, fit.movement or movement, paths, clearance.edge_known).knowing(
        plan.own_models
    )


def _flow_axes(paths: Paths, counted: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Three axes as rows, and 1 for each that the field may flow along.

    Where nearly all cells see the wound one way, a flow that way cannot be told from a drift.
    """
    flows, mean = (np.arange(3) < paths.axes).astype(float), np.zeros(3)
    weights = paths.minutes * counted
    mean[: paths.axes] = np.einsum("i,ij", weights, paths.bearings) / max(weights.sum(), 1e-300)
    length = np.sqrt(np.square(mean).sum())
    if length <= ONE_SIDED and not paths.by_distance:
        return np.eye(3), flows
    flows[0] = 0
    # A reflection that takes the first axis to the mean bearing, and keeps unused axes unused.
    mirror = mean + np.copysign(length, mean[0]) * np.eye(3)[0]
    return np.eye(3) - 2 * np.outer(mirror, mirror) / max(np.square(mirror).sum(), 1e-300), flows
