"""Runs the chains, and names the columns of their draws."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.checkpoints import Owner
from cytobayes._runtime.memory import check_memory
from cytobayes._runtime.progress import SLICE_SECONDS
from cytobayes._runtime.running import Run
from cytobayes._runtime.tasks import Job, Shared
from cytobayes.migration.movement.cells import DRIFT, WANDER
from cytobayes.migration.movement.steps import Steps
from cytobayes.migration.tracks.plan import TrackPlan

OWNER = Owner("tracks 1")
FEWEST_CHAINS, WARMUP = 4, 250
SHORTEST_CHAIN, LONGEST_CHAIN = 250, 2500  # draws

_SHARED = WANDER | {"diffusivity": 1, "variance": 1, "steps": 4, "speeds": 4}
_OWN = {"chance": 1, "towards": 1} | DRIFT


@dataclass(frozen=True, eq=False)
class Draws:
    """Each array is (chains, draws, size)."""

    shared: dict[str, Floats]
    by_model: dict[str, dict[str, Floats]]


def run_chains(plan: TrackPlan, steps: Steps, flows: Floats, run: Run) -> Draws:
    """A finished chain is kept in the checkpoint."""
    chains = max(FEWEST_CHAINS, math.ceil(plan.particles / LONGEST_CHAIN))
    length, stage = max(SHORTEST_CHAIN, math.ceil(plan.particles / chains)), next(run.numbers)
    laws = plan.law_sizes()
    width = sum(_SHARED.values()) + sum(sum(_OWN.values()) + size for size in laws.values())
    check_memory(f"particles={plan.particles:,}", 32 * width * chains * length, "use fewer")

    saved, names = run.checkpoint, [f"{stage}.{chain}" for chain in range(chains)]
    if run.executor is None:
        steps.in_core  # noqa: B018  # once, before the chains' threads all ask for it
    shared = Shared((plan, steps, flows))
    todo = {
        name: (shared, run.seed, stage << 32 | chain, length)
        for chain, name in enumerate(names)
        if name not in saved.steps
    }
    run.progress.stage("sweeps", len(todo) * (WARMUP + length))

    def keep(name: str, rows: Floats | None) -> None:
        if rows is not None:
            saved.put(name, rows)

    run.spread(_run_chain, todo, keep, lambda name: WARMUP + length)
    rest = np.stack([saved.steps[name] for name in names])
    common, rest = _split(rest, _SHARED)
    by_model = {}
    for model, size in laws.items():
        by_model[model], rest = _split(rest, _OWN | {"law": size})
    return Draws(common, by_model)


def _run_chain(
    job: Job, shared: Shared[tuple[TrackPlan, Steps, Floats]], seed: int, index: int, length: int
) -> Floats | None:
    """(draws, columns), or None if it was stopped."""
    plan, steps, flows = shared.value
    model = plan.in_core(flows)
    chain, rows = _core.tracks.Chain(steps.in_core, model, plan.speed, seed, index, job.threads), []
    while chain.sweeps < WARMUP + length:
        if job.stopping:
            return None
        rows.append(chain.run(WARMUP, WARMUP + length, SLICE_SECONDS))
        job.done = chain.sweeps
    return np.concatenate(rows).reshape(length, -1)


def _split(rows: Floats, sizes: Mapping[str, int]) -> tuple[dict[str, Floats], Floats]:
    *parts, rest = np.split(rows, np.cumsum([*sizes.values()]), axis=-1)
    return dict(zip(sizes, parts, strict=True)), rest
