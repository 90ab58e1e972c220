"""What a reader found, and the checks that make it a `Recording`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cytobayes._io.errors import ReadError, caution, check_size, listing
from cytobayes.calcium.io.clock import Clock
from cytobayes.calcium.recording import Recording


@dataclass(frozen=True)
class Contents:
    """A file's traces, (regions, frames), and whatever else it has for each region."""

    traces: ArrayLike
    locations: ArrayLike | None = None
    rate_hz: ArrayLike | None = None
    names: Iterable[object] | None = None
    accepted: ArrayLike | None = None
    clock: Clock | None = None

    def recording(self, source: Path) -> Recording:
        """Keep the accepted regions, having checked that the parts agree."""
        traces = _matrix(self.traces)
        count = len(traces)
        names = np.array([str(n) for n in (range(count) if self.names is None else self.names)])
        keep = np.ones(count, bool) if self.accepted is None else np.asarray(self.accepted, bool)
        locations = None if self.locations is None else _points(self.locations)
        for what, values in (("names", names), ("cell labels", keep), ("locations", locations)):
            if values is not None and len(values) != count:
                raise ReadError(f"has {len(values)} {what} but {count} traces")
        if not keep.any():
            raise ReadError(f"none of its {count} regions is accepted as a cell")
        if repeated := [name for name, uses in Counter(names[keep]).items() if uses > 1]:
            raise ReadError(f"several neurons are called {listing(repeated)}; rename them")

        keep = keep & ~_without_values(traces, keep, names, source)
        traces, names = np.ascontiguousarray(traces if keep.all() else traces[keep]), names[keep]
        _check_values(traces, names, source)
        if self.clock is not None:
            traces = self.clock.spread(traces, source)
        if locations is not None:
            locations = locations[keep]
            if (unplaced := ~np.isfinite(locations).all(axis=1)).any():
                caution(source, f"neuron {listing(names[unplaced])} has no location; none is read")
                locations = None
        return Recording(traces, locations, _rate(self.rate_hz), tuple(names.tolist()))


def centre(points: ArrayLike, weights: ArrayLike) -> NDArray[np.float64]:
    """The weighted mean of a mask's (pixels, axes) coordinates; NaN if the mask is empty."""
    mass = np.abs(np.asarray(weights, np.float64))
    with np.errstate(invalid="ignore"):
        return np.asarray(mass @ np.asarray(points, np.float64) / mass.sum())


def _matrix(values: ArrayLike) -> NDArray[np.floating]:
    traces = np.atleast_2d(values)
    if traces.dtype.kind not in "iuf" or traces.ndim != 2 or not traces.size:
        raise ReadError(
            f"its traces are {traces.dtype} values of shape {traces.shape}; "
            "they must be real numbers of shape (neurons, frames)"
        )
    if traces.dtype in (np.float32, np.float64):
        return traces
    check_size(traces.size * np.dtype(np.float64).itemsize)
    return traces.astype(np.float64)


def _points(values: ArrayLike) -> NDArray[np.float64]:
    points = np.atleast_2d(np.asarray(values, np.float64))
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ReadError(f"its locations have shape {points.shape}; each neuron needs x, y[, z]")
    return points


def _rate(value: ArrayLike | None) -> float | None:
    if value is None:
        return None
    rate = np.ravel(value)
    if rate.size != 1 or rate.dtype.kind not in "iuf" or not 0 < rate[0] < np.inf:
        raise ReadError(f"its frame rate is {listing(rate, 3)}; it must be one positive number")
    return float(rate[0])


def _without_values(
    traces: NDArray[np.floating], keep: NDArray[np.bool_], names: NDArray[np.str_], source: Path
) -> NDArray[np.bool_]:
    empty: NDArray[np.bool_] = keep & np.isnan(traces).all(axis=1)
    if empty.sum() == keep.sum():
        raise ReadError("its traces hold no values")
    if empty.any():
        caution(source, f"neuron {listing(names[empty])} has no values, and is left out")
    return empty


def _check_values(traces: NDArray[np.floating], names: NDArray[np.str_], source: Path) -> None:
    def first(found: NDArray[np.bool_]) -> str:
        neuron, frame = np.unravel_index(found.argmax(), found.shape)
        return f"neuron {names[neuron]} at frame {frame + 1}"

    if (infinite := np.isinf(traces)).any():
        raise ReadError(f"{first(infinite)} is infinite; mark a dropped frame with NaN")
    if (missing := np.isnan(traces)).any():
        caution(
            source,
            f"{missing.sum()} missing value(s) are read as dropped frames, from {first(missing)}",
        )
