"""The steps of the calcium sampler, one at a time, and summaries of sampled partitions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, Integers, output, resolve_seed
from cytobayes._runtime.threads import resolve_threads
from cytobayes.kernels.calcium_model import MOST_ENSEMBLES, CalciumModel, CalciumState, indices


def calcium_steps(model: CalciumModel) -> list[str]:
    """The names of the steps in this model's sweep, in order."""
    return _core.calcium.step_names(model.checked())


def calcium_update(
    model: CalciumModel,
    state: CalciumState,
    steps: str | Sequence[str] | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
) -> CalciumState:
    """The state after the named steps, or after a whole sweep. Each keeps the posterior invariant.

    The steps are "spikes", "weights", "atoms" and "traits"; and "bursts" without ensembles, or
    "flips", "curves", "curve_prior", "labels", "sticks", "stick_order" and "split_merge".
    """
    sampler = _sampler(model, state, seed, threads)
    if steps is None:
        steps = calcium_steps(model)
    sampler.update([steps] if isinstance(steps, str) else [str(step) for step in steps])
    return CalciumState(**sampler.state())


def calcium_log_likelihood(
    model: CalciumModel,
    state: CalciumState,
    *,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """Of each neuron's trace given its spikes, with calcium and baseline integrated out."""
    return _deliver(_sampler(model, state, 0, threads).log_likelihoods(), out)


def calcium_paths(
    model: CalciumModel,
    state: CalciumState,
    *,
    seed: int | None = None,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """A draw of calcium and baseline, (2, rows, frames), by forward filter and backward sampler."""
    sampler = _sampler(model, state, seed, threads)
    sampler.add_paths()
    tally = sampler.tally()
    return _deliver([tally["calcium"], tally["baseline"]], out)


def label_log_weights(
    model: CalciumModel, state: CalciumState, *, out: Floats | None = None
) -> Floats:
    """(sticks, neurons): the log probability of each label, and of the neuron's spikes under it."""
    return _deliver(_sampler(model, state, 0, 1).label_log_weights(), out)


def similarity(
    partitions: ArrayLike, *, threads: int | None = None, out: Floats | None = None
) -> Floats:
    """The share of `partitions`, (draws, neurons), in which each pair has the same label.

    A label of -1 ties its neuron to no other.
    """
    draws = indices("partitions", partitions, 2, MOST_ENSEMBLES - 1, least=-1)
    with output(out, (draws.shape[1],) * 2, np.float32) as (buffer, result):
        _core.calcium.similarity(draws, buffer, resolve_threads(threads))
    return result


def central_partition(partitions: ArrayLike, *, threads: int | None = None) -> Integers:
    """Labels that minimise the mean variation of information from `partitions`, by greedy search.

    Label 0 is the largest cluster, and clusters of one size are in order of their first member.
    """
    draws = indices("partitions", partitions, 2, MOST_ENSEMBLES)
    found = _core.calcium.central_partition(draws, resolve_threads(threads))
    _, first, labels, sizes = np.unique(
        found, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[labels]


def _sampler(
    model: CalciumModel, state: CalciumState, seed: int | None, threads: int | None
) -> "_core.calcium.Sampler":
    if not (isinstance(model, CalciumModel) and isinstance(state, CalciumState)):
        raise ValueError("model and state must be a CalciumModel and a CalciumState")
    return _core.calcium.Sampler(
        model.checked(), state.checked(), resolve_seed(seed), [], resolve_threads(threads)
    )


def _deliver(values: Any, out: Floats | None) -> Floats:
    values = np.asarray(values)
    if not np.isfinite(values).all():
        raise ValueError(
            "the state is too extreme to compute with: scale the traces to their noise"
        )
    with output(out, values.shape, values.dtype) as (buffer, result):
        buffer[...] = values
    return result
