"""One chain, and the task that takes it further."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.progress import SLICE_SECONDS
from cytobayes._runtime.tasks import Job
from cytobayes.calcium.budget import THINNING

ChainKey: TypeAlias = tuple[int, int]  # a window, and one of its chains

KEPT_CURVES = 48  # at most, for each chain


@dataclass(frozen=True, eq=False)
class Chain:
    """All that is needed to carry on, wherever a chain was stopped."""

    state: dict[str, Any]
    counted_from: int  # the end of its warm-up, where the tally begins
    tally: dict[str, Any] | None = None
    curves: list[tuple[int, Floats]] = field(default_factory=list)  # of some draws, by number

    @property
    def sweep(self) -> int:
        return int(self.state["sweep"])


def advance(
    job: Job, model: dict[str, Any], chain: Chain, until: int, seed: int, key: ChainKey
) -> Chain:
    """The chain after `until` sweeps, or as far as it got before it was asked to stop."""
    sampler = _core.calcium.Sampler(model, chain.state, seed, key, job.threads)
    if chain.tally is not None:
        sampler.resume_tally(chain.tally)
    sweep, curves = chain.sweep, chain.curves
    while sweep < until and not job.stopping:
        # Curves are large, so ever fewer are kept as the run grows.
        draws = max(sweep - chain.counted_from, 0) // THINNING
        stride = 2 << (draws // (2 * KEPT_CURVES)).bit_length()
        draw = (draws // stride + 1) * stride
        due = chain.counted_from + draw * THINNING if model["most_ensembles"] else until + 1
        sweep = sampler.run(chain.counted_from, THINNING, min(until, due), SLICE_SECONDS)
        if sweep == due:
            curves = [kept for kept in curves if kept[0] % stride == 0]
            curves.append((draw, sampler.curves().astype(np.float32)))
        job.done = sweep - chain.sweep
    tally = sampler.tally() if sweep > chain.counted_from else None
    return Chain(sampler.state(), chain.counted_from, tally, curves)
