"""Compiles a user's law of drift into the function that the core calls."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.extras import optional

# numba cannot spread a varying number of arguments, so the loop is written out for each law.
# With no branch and a fixed stride, it is vectorised. A state that is not finite spoils the drift.
_LOOP = """
def apply(count, distances, states, parameters, dt, drifts):
    for i in range(count):
        drift{rates} = law(distances[i]{arguments})
        reported = np.float32(drift)
{updates}
        drifts[i] = reported
    return 1
"""
_UPDATE = """
        state = np.float32({place} + rate{k} * dt)
        {place} = state
        reported += state - state
"""


@functools.cache  # which also keeps the machine code alive for as long as the core may call it
def compile_law(
    law: Callable[..., Any], arguments: tuple[str, ...], states: tuple[str, ...]
) -> Any:
    numba = optional("numba", "numba")
    parameters = [name for name in arguments if name not in states]
    places = {
        name: f"{table}[{k * _core.migration.LAW_STRIDE} + i]"
        for table, names in (("parameters", parameters), ("states", states))
        for k, name in enumerate(names)
    }
    source = _LOOP.format(
        rates="".join(f", rate{k}" for k in range(len(states))),
        arguments="".join(f", {places[name]}" for name in arguments),
        updates="".join(_UPDATE.format(k=k, place=places[name]) for k, name in enumerate(states)),
    )
    jitted = numba.njit(getattr(law, "py_func", law), error_model="numpy", forceinline=True)
    scope = {"law": jitted, "np": np}
    exec(source, scope)
    floats = numba.types.CPointer(numba.float32)
    signature = numba.int32(numba.int64, floats, floats, floats, numba.float32, floats)
    try:
        return numba.cfunc(signature, error_model="numpy")(scope["apply"])
    except numba.core.errors.NumbaError as error:
        wanted = f"a drift and {len(states)} rates" if states else "one number"
        raise ValueError(f"law must compile with numba, and return {wanted}") from error


def drifts_along(
    compiled: Any, states: Sequence[float], parameters: Floats, distances: Floats, dt: float
) -> Floats:
    """The drifts at `distances`, (steps, cells), where the cells fill a whole number of strides."""
    stride = _core.migration.LAW_STRIDE
    drifts = np.full(distances.shape, np.nan, np.float32)
    for first in range(0, len(parameters), stride):
        cells = slice(first, first + stride)
        own = np.ascontiguousarray(parameters[cells].T, np.float32)
        carried = np.repeat(np.array(states, np.float32), stride)
        for where, found in zip(
            distances[:, cells].astype(np.float32), drifts[:, cells], strict=True
        ):
            compiled.ctypes(stride, *map(_pointer, (where, carried, own)), dt, _pointer(found))
    return drifts


def _pointer(array: Floats) -> Any:
    return array.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
