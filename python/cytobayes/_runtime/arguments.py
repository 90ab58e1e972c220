"""Checks on arguments. Each returns the value in a standard form, or names what is wrong."""

import math
import numbers
import os
import reprlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cytobayes._runtime.memory import TooLargeError, check_memory

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
FilePath: TypeAlias = str | os.PathLike[str]

MOST_ELEMENTS = 2**31  # in any one result


def real_array(
    name: str,
    value: object,
    *,
    ndim: int | tuple[int, ...] | None = None,
    least: float = -math.inf,
    most: float = math.inf,
    missing: bool = False,
    infinite: bool = False,
    dtype: DTypeLike = np.float64,
) -> Floats:
    """An aligned, C-ordered array of finite numbers, copied only if it must be.

    Masked entries become NaN. `missing` allows NaN, and `infinite` allows infinity.
    """
    try:
        array: Floats = np.asarray(value)
        if array.dtype.kind not in "buifO" or value is None:
            raise TypeError(array.dtype)
        if array.dtype != dtype or not (array.flags.c_contiguous and array.flags.aligned):
            check_memory(f"a copy of {name}", array.size * np.dtype(dtype).itemsize)
            with np.errstate(over="ignore", invalid="ignore"):
                array = array.astype(dtype, "C")
    except TooLargeError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must hold real numbers, not {reprlib.repr(value)}") from None
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        array = np.where(value.mask, np.nan, array)
    allowed = (ndim,) if isinstance(ndim, int) else ndim
    if allowed is not None and array.ndim not in allowed:
        wanted = " or ".join(map(str, allowed))
        raise ValueError(f"{name} has shape {array.shape}, but must be {wanted}-dimensional")
    if array.size:
        lowest, highest = (np.fmin, np.fmax) if missing else (np.minimum, np.maximum)
        for extreme in (float(lowest.reduce(array, None)), float(highest.reduce(array, None))):
            if not ((missing and math.isnan(extreme)) or (infinite and math.isinf(extreme))):
                number(name, extreme, least=least, most=most)
    return array


def number(
    name: str,
    value: object,
    *,
    least: float = -math.inf,
    above: float = -math.inf,
    most: float = math.inf,
) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, (float, numbers.Real)):  # the first is the quicker test
        raise ValueError(f"{name} must be a number, not {reprlib.repr(value)}")
    try:
        found = float(value)
    except OverflowError:
        found = math.inf
    if not math.isfinite(found):
        wanted = "finite"
    elif found < least:
        wanted = f"at least {least:g}"
    elif found <= above:
        wanted = f"above {above:g}"
    elif found > most:
        wanted = f"at most {most:g}"
    else:
        return found
    raise ValueError(f"{name} must be {wanted}, not {found:g}")


def whole_number(name: str, value: object, *, least: int = 0, most: int = MOST_ELEMENTS) -> int:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise ValueError(
            f"{name} must be a whole number from {least:,} to {most:,}, not {reprlib.repr(value)}"
        )
    return int(value)


def resolve_seed(seed: int | None) -> int:
    """The seed given, or a fresh one that is short enough to type again."""
    return secrets.randbits(32) if seed is None else whole_number("seed", seed, most=2**64 - 1)


@contextmanager
def output(
    out: Floats | None, shape: tuple[int, ...], dtype: DTypeLike, *inputs: NDArray[Any]
) -> Iterator[tuple[Floats, Floats]]:
    """The array for the core to fill, and the one to return: the same, unless `out` is awkward."""
    if math.prod(shape) > MOST_ELEMENTS:
        raise ValueError(f"a result of shape {shape} passes the limit of {MOST_ELEMENTS:,} numbers")
    if out is None:
        out = _empty(shape, dtype)
    elif not (isinstance(out, np.ndarray) and out.dtype.kind == "f" and out.flags.writeable):
        raise ValueError("out must be a writable array of floats")
    elif out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    overlaps = any(np.may_share_memory(out, array) for array in inputs)
    direct = out.dtype == dtype and out.flags.carray and not overlaps
    buffer = out if direct else _empty(shape, dtype)
    yield buffer, out
    if not direct:
        out[...] = buffer


def _empty(shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    check_memory(f"a result of shape {shape}", math.prod(shape) * np.dtype(dtype).itemsize)
    return np.empty(shape, dtype)
