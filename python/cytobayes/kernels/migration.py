"""Equations 3 to 7 of the migration paper."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import (
    Floats,
    Integers,
    number,
    output,
    real_array,
    resolve_seed,
    whole_number,
)
from cytobayes._runtime.memory import check_memory
from cytobayes._runtime.progress import SLICE_SECONDS
from cytobayes._runtime.threads import resolve_threads

# The simulator works in float32, and these keep it far from overflow.
LARGEST = 1e9
MOST_STEPS = 10_000_000
PAPER_PARAMETERS = ("b_in", "b_out", "diffusivity", "depletion", "field_range")
LEAST = {"diffusivity": 0.0, "depletion": 0.0, "field_range": 1e-6}


def simulate_cells(
    start: ArrayLike,
    times: ArrayLike,
    parameters: ArrayLike,
    *,
    dt: float = 1.0,
    dimensions: int = 1,
    seed: int | None = None,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """Eq. 6 and 7: distances from the wound, (draws, times, cells), in float32.

    `start` is (cells,), at the first of `times`. `parameters` is (draws, 5): b_in, b_out,
    diffusivity, depletion and field_range. In 2 or 3 `dimensions`, the wound is a point.
    """
    table = real_array("parameters", parameters, ndim=2)
    if table.shape[1] != len(PAPER_PARAMETERS):
        raise ValueError(f"parameters has {table.shape[1]} columns, but needs {PAPER_PARAMETERS}")
    law = paper_law("full")
    wound = _core.migration.Wound(whole_number("dimensions", dimensions, least=1, most=3), False)
    named = dict(zip(PAPER_PARAMETERS, table.T, strict=True))
    return run_paths(law, wound, radial_places(start), times, named, dt, seed, threads, out)


def histogram(
    values: ArrayLike, edges: ArrayLike, *, threads: int | None = None, out: Floats | None = None
) -> Floats:
    """Eq. 3 and 4: the share of `values`, (..., cells), in each bin, (..., bins).

    A bin holds its lower edge, and both outer bins are open-ended. NaN marks a cell that was not
    seen, and a snapshot with no cells gives zeros.
    """
    single = getattr(values, "dtype", None) == np.float32
    array = real_array("values", values, missing=True, dtype=np.float32 if single else np.float64)
    if array.ndim == 0:
        raise ValueError("values must be an array, (..., cells), not one number")
    inner = bin_edges("edges", edges)[1:-1]
    with output(out, (*array.shape[:-1], inner.size + 1), np.float64, array) as (buffer, result):
        rows = array.reshape(buffer.size // (inner.size + 1), array.shape[-1])
        _core.migration.histograms(rows, inner, buffer, resolve_threads(threads))
    return result


def cha_srihari(
    histograms: ArrayLike,
    observed: ArrayLike,
    *,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """Eq. 5, counted in bins: how far each of `histograms` is from `observed`.

    `observed` is (snapshots, bins) or (bins,). Further axes that lead `histograms` are kept.
    """
    target = real_array("observed", observed, ndim=(1, 2), least=0, most=LARGEST)
    sets = real_array("histograms", histograms, least=0, most=LARGEST)
    if sets.shape[-target.ndim :] != target.shape:
        raise ValueError(f"histograms has shape {sets.shape} but observed has {target.shape}")
    with output(out, sets.shape[: -target.ndim], np.float64, sets, target) as (buffer, result):
        _core.migration.cha_srihari(sets, np.atleast_2d(target), buffer, resolve_threads(threads))
    return result


def bin_edges(name: str, edges: ArrayLike) -> Floats:
    """Checked edges. The outer two only label their bins, so they may be infinite."""
    array = real_array(name, edges, ndim=1, infinite=True)
    if array.size < 2 or not (array[1:] > array[:-1]).all():
        raise ValueError(f"{name} must be two or more edges that increase, not {array}")
    return array


def paper_law(model: str) -> "_core.migration.Law":
    return _core.migration.Law(_core.abc.Signature(model, PAPER_PARAMETERS), [1.0], 0)


def radial_places(start: ArrayLike) -> Floats:
    """Distances as the core places them: (cells, 2), with the second column unused."""
    distances = real_array("start", start, ndim=(0, 1), least=0, most=LARGEST).ravel()
    places = np.zeros((distances.size, 2))
    places[:, 0] = distances
    return places


def cut_gaps(times: Floats, dt: float) -> tuple[Integers, Floats]:
    """The fewest equal steps, no longer than `dt`, that lead up to each time; and their length."""
    gaps = times - np.concatenate([times[:1], times[:-1]])
    if (gaps < 0).any():
        raise ValueError(f"times must not decrease, but {times[gaps < 0][0]:g} comes after more")
    if gaps.sum() > MOST_STEPS * number("dt", dt, above=0):
        raise ValueError(
            f"dt={dt:g} cuts times that span {gaps.sum():g} into more than {MOST_STEPS:,} steps"
        )
    steps = np.ceil(gaps / dt * (1 - 1e-6)).astype(np.int64)  # rounding must not add a step
    return steps, gaps / np.maximum(steps, 1)


def run_paths(
    law: "_core.migration.Law",
    wound: "_core.migration.Wound",
    places: Floats,
    times: ArrayLike,
    parameters: Mapping[str, ArrayLike],
    dt: float,
    seed: int | None,
    threads: int | None,
    out: Floats | None,
) -> Floats:
    """The simulator, for any law and wound. `parameters` are in the law's order."""
    columns = {
        name: real_array(name, value, ndim=(0, 1), least=LEAST.get(name, -LARGEST), most=LARGEST)
        for name, value in parameters.items()
    }
    lengths = {name: column.size for name, column in columns.items() if column.size != 1}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the parameters must be numbers or arrays of one length, not {lengths}")
    draws = max(lengths.values(), default=1)
    check_memory("the table of parameters", 8 * draws * len(columns))
    table = np.empty((draws, len(columns)))
    for index, column in enumerate(columns.values()):
        table[:, index] = column
    moments = real_array("times", times, ndim=1, least=-LARGEST, most=LARGEST)
    steps, step_lengths = cut_gaps(moments, dt)
    request = law, wound, places.astype(np.float32), steps, step_lengths, table, resolve_seed(seed)
    threads, done = resolve_threads(threads), 0
    with output(out, (draws, moments.size, len(places)), np.float32) as (buffer, result):
        while done := _core.migration.simulate_paths(
            *request, buffer, done, SLICE_SECONDS, threads
        ):
            pass  # back in Python, where Ctrl-C is seen
    return result
