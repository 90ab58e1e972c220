"""The parts of ABC-SMC that are of use outside the sampler."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import (
    Floats,
    number,
    output,
    real_array,
    resolve_seed,
    whole_number,
)
from cytobayes._runtime.threads import resolve_threads

_LARGEST = 1e12  # densities and networks work in float32


def mixture_log_density(
    points: ArrayLike,
    centres: ArrayLike,
    weights: ArrayLike,
    covariance: ArrayLike,
    *,
    wide_share: float = 0.0,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """The log density at `points` of normals with one covariance: the weights' denominator.

    `points` is (count, dimensions), `centres` is (particles, dimensions) and `weights` is
    (particles,). `wide_share` of each normal is three times as wide.
    More than 13 standard deviations from every centre, the density levels off.
    """
    where = real_array("points", points, ndim=2, least=-_LARGEST, most=_LARGEST)
    mixture, size = _mixture(centres, weights, covariance, wide_share)
    if where.shape[1] != size:
        raise ValueError(f"points has {where.shape[1]} columns but centres has {size}")
    with output(out, where.shape[:1], np.float64, where) as (buffer, result):
        mixture.log_density(where, buffer, resolve_threads(threads))
    return result


def propose(
    count: int,
    centres: ArrayLike,
    weights: ArrayLike,
    covariance: ArrayLike,
    *,
    wide_share: float = 0.0,
    seed: int | None = None,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """Draws from that mixture within the unit cube of prior quantiles, (count, dimensions)."""
    mixture, size = _mixture(centres, weights, covariance, wide_share)
    with output(out, (whole_number("count", count), size), np.float64) as (buffer, result):
        proposal = _core.abc.Proposal([1.0], [mixture])
        if not proposal.draw(resolve_seed(seed), buffer, resolve_threads(threads)):
            raise ValueError("centres and covariance put almost no mass inside the unit cube")
    return result


def _mixture(
    centres: ArrayLike, weights: ArrayLike, covariance: ArrayLike, wide_share: float
) -> tuple["_core.abc.Mixture", int]:
    means = real_array("centres", centres, ndim=2, least=-_LARGEST, most=_LARGEST)
    shares = real_array("weights", weights, ndim=1, least=0, most=_LARGEST)
    spread = real_array("covariance", covariance, ndim=2)
    size = means.shape[1]
    if (shares.shape, spread.shape) != (means.shape[:1], (size, size)):
        raise ValueError(
            f"centres {means.shape}, weights {shares.shape} and covariance {spread.shape} "
            "must be (particles, d), (particles,) and (d, d)"
        )
    number("the number of dimensions", size, least=1, most=_core.abc.MOST_DIMENSIONS)
    total = number("the sum of weights", shares.sum(), above=0)
    try:
        cholesky = np.linalg.cholesky(spread)
    except np.linalg.LinAlgError:
        raise ValueError("covariance must be positive definite") from None
    number("the least spread in covariance", cholesky.diagonal().min(), least=1 / _LARGEST)
    return _core.abc.Mixture(
        means, shares / total, cholesky, number("wide_share", wide_share, least=0, most=1)
    ), size


def dense_network(
    inputs: ArrayLike,
    layers: Sequence[tuple[ArrayLike, ArrayLike]],
    *,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """The forward pass of learned summaries, (count, outputs), worked in float32.

    Each layer is (weights, biases), with weights (in, out). A ReLU follows all but the last.
    """
    values = real_array("inputs", inputs, ndim=2, least=-_LARGEST, most=_LARGEST)
    checked, width = [], values.shape[1]
    for index, (weights, biases) in enumerate(layers):
        matrix = real_array("weights", weights, ndim=2, dtype=np.float32)
        offsets = real_array("biases", biases, ndim=1, dtype=np.float32)
        if matrix.shape != (width, offsets.size):
            raise ValueError(
                f"layer {index} has weights {matrix.shape}, but needs {(width, offsets.size)}"
            )
        checked.append((matrix, offsets))
        width = offsets.size
    unscaled = np.zeros(values.shape[1]), np.ones(values.shape[1]), np.inf
    with output(out, (len(values), width), np.float64, values) as (buffer, result):
        _core.abc.Network(*unscaled, checked).apply(values, buffer, resolve_threads(threads))
        real_array("the network's output", buffer)
    return result
