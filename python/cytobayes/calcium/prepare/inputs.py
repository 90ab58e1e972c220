"""Checks on the data given to a fit, made before any memory is taken for it."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np

from cytobayes._runtime.arguments import Floats, number, real_array, whole_number
from cytobayes._runtime.memory import check_memory
from cytobayes.calcium.budget import MOST_CHAIN_VALUES, MOST_WIDENING
from cytobayes.calcium.recording import Recording

Windows: TypeAlias = int | Sequence[tuple[int, int] | range]

LEAST_FRAMES, MOST_FRAMES = 2, 5_000_000
MOST_CLUSTERED, MOST_VALUES = 20_000, 500_000_000
BYTES_PER_VALUE, BYTES_PER_CHAIN_VALUE = 100, 80  # at the peak, for each neuron and frame
_BYTES_PER_PROXIMITY = 40  # five copies, while it is checked and factored
_REMEDY = "take fewer neurons or frames at a time"


@dataclass(frozen=True, eq=False)
class Data:
    traces: Floats
    rate_hz: float
    names: tuple[str, ...]
    locations: Floats | None
    proximity: Floats | None


def check_data(
    traces: Any, rate_hz: float | None, names: Any, locations: Any = None, proximity: Any = None
) -> Data:
    """What is given by name comes before what a `Recording` holds."""
    if locations is not None and proximity is not None:
        raise ValueError("give locations or proximity, not both")
    if isinstance(traces, Recording):
        rate_hz = traces.rate_hz if rate_hz is None else rate_hz
        names = traces.names if names is None else names
        locations = traces.locations if locations is None else locations
        traces = traces.traces
    if rate_hz is None:
        raise ValueError("rate_hz is needed: give the frames per second, such as rate_hz=30")
    if isinstance(size := getattr(traces, "size", 0), int):
        if size > MOST_VALUES:
            raise ValueError(f"traces has {size:,} values, past the limit of {MOST_VALUES:,}")
        check_memory("traces", size * (BYTES_PER_VALUE + BYTES_PER_CHAIN_VALUE), _REMEDY)
    array = np.atleast_2d(
        real_array("traces", traces, ndim=(1, 2), least=-1e150, most=1e150, missing=True)
    )
    neurons, frames = array.shape
    if neurons == 0 or not LEAST_FRAMES <= frames <= MOST_FRAMES:
        raise ValueError(
            f"traces has shape {array.shape}, but must be (neurons, frames), with at least one "
            f"neuron and {LEAST_FRAMES} to {MOST_FRAMES:,} frames"
        )
    return Data(
        array.copy() if np.may_share_memory(array, traces) else array,  # the result keeps it
        number("rate_hz", rate_hz, least=1e-3, most=1e4),
        _names(names, neurons),
        None if locations is None else _locations(locations, neurons),
        None if proximity is None else _proximity(proximity, neurons),
    )


def _names(names: Any, neurons: int) -> tuple[str, ...]:
    if isinstance(names, str) or not (names is None or np.iterable(names)):
        raise ValueError(
            f"names must be a list with one for each neuron, not {reprlib.repr(names)}"
        )
    found = tuple(map(str, range(neurons) if names is None else names))
    if len(found) != neurons:
        raise ValueError(f"names has {len(found)} entries but traces has {neurons} neurons")
    return found


def _locations(locations: Any, neurons: int) -> Floats:
    array = real_array("locations", locations, ndim=(1, 2), least=-1e150, most=1e150)
    if len(array) != neurons:
        raise ValueError(f"locations has {len(array)} rows but traces has {neurons} neurons")
    array = array.reshape(neurons, -1).copy()
    if not 1 <= array.shape[1] <= 3:
        raise ValueError(f"locations has {array.shape[1]} columns, but must have 1, 2 or 3")
    return array


def _proximity(proximity: Any, neurons: int) -> Floats:
    check_memory("proximity", _BYTES_PER_PROXIMITY * neurons**2, "give locations instead")
    matrix = real_array("proximity", proximity, ndim=2, least=-100, most=100)
    if matrix.shape != (neurons, neurons):
        raise ValueError(f"proximity has shape {matrix.shape} but traces has {neurons} neurons")
    try:
        np.linalg.cholesky(matrix + 1e-5 * np.eye(neurons))
        is_covariance = np.allclose(matrix, matrix.T, atol=1e-6)
    except np.linalg.LinAlgError:
        is_covariance = False
    if not is_covariance:
        raise ValueError(
            "proximity must be symmetric and positive semi-definite, like a correlation matrix; "
            "from distances, exp(-distance / length) is"
        )
    return matrix.copy()


def frame_ranges(window: Windows | None, frames: int) -> list[tuple[int, int]]:
    """A last stretch of less than half a window joins the window before it."""
    if window is None:
        return [(0, frames)]
    if isinstance(window, str) or not np.iterable(window):
        length = whole_number("window", window, least=LEAST_FRAMES)
        starts = [0, *range(length, frames - max(length // 2, LEAST_FRAMES) + 1, length)]
        return list(zip(starts, [*starts[1:], frames], strict=True))
    ranges = []
    for item in cast(Sequence[Any], window):
        pair = (item.start, item.stop) if isinstance(item, range) and item.step == 1 else item
        if np.shape(pair) != (2,):
            raise ValueError(
                f"window must be a length or a list of (start, stop), but holds {item}"
            )
        start = whole_number("a window's start", pair[0], most=frames - LEAST_FRAMES)
        stop = whole_number("a window's stop", pair[1], least=start + LEAST_FRAMES, most=frames)
        ranges.append((start, stop))
    if not ranges:
        raise ValueError("window is empty: give a length or a list of (start, stop)")
    return ranges


def check_size(neurons: int, ranges: list[tuple[int, int]], chains: int, ensembles: bool) -> None:
    if ensembles and neurons > MOST_CLUSTERED:
        raise ValueError(f"traces has {neurons:,} neurons, past the limit of {MOST_CLUSTERED:,}")
    values = neurons * sum(stop - start for start, stop in ranges)
    needed = values * (BYTES_PER_VALUE + chains * BYTES_PER_CHAIN_VALUE)
    needed += min(MOST_CHAIN_VALUES, MOST_WIDENING * chains * values) * BYTES_PER_CHAIN_VALUE
    needed += 4 * neurons**2 * len(ranges) * ensembles
    check_memory("traces", needed, _REMEDY + (f", or under {chains} chains" if chains > 1 else ""))
