"""The calcium sampler's model and state, as plain arrays. See docs/calcium-model.md."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import number, real_array, whole_number
from cytobayes.kernels.checks import checked_by, checked_fields

TRAITS = ("noise", "gain", "decay", "rise", "state_noise", "drift")
HYPERS = ("level", "common_sd", "ensemble_sd", "length", "spatial_sd")
RATES = ("in_pause", "start")
MOST_ENSEMBLES, MOST_ATOMS = 255, _core.calcium.MOST_ATOMS
LEAST_RATE = _core.calcium.LEAST_RATE

MOST_JUMP = 300  # the s.d. of a first frame or a break, past which floats lose the noise

_LARGEST = 1e8  # squares and their sums must fit in float32


def indices(name: str, value: object, ndim: int, most: int, least: int = 0) -> Any:
    """Whole numbers as bytes, in which -1 is 255."""
    array = real_array(name, value, ndim=ndim, least=least, most=most, dtype=np.float32)
    if (array % 1).any():
        raise ValueError(f"{name} must hold whole numbers")
    return array.astype(np.int16).astype(np.uint8)


def _bounded(name: str, value: object, ndim: int, size: float = _LARGEST, **options: Any) -> Any:
    if isinstance(value, tuple) and not value:  # left out
        return np.zeros((0,) * ndim)
    return real_array(name, value, ndim=ndim, least=-size, most=size, **options)


def _logarithms(name: str, value: Any, ndim: int) -> Any:
    """Numbers whose exponentials are usable, with minus infinity allowed."""
    if isinstance(value, tuple) and not value:
        return np.zeros((0,) * ndim)
    array = real_array(name, value, ndim=ndim, infinite=True)
    real_array(name, array[array != -np.inf], least=-60, most=20)
    return array


def _breaks(name: str, value: object) -> Any:
    breaks = _bounded(name, value, 2)
    real_array("a break's s.d.", breaks[:, 2:], least=0, most=MOST_JUMP)
    if (breaks[:, :2] % 1).any():
        raise ValueError("breaks must give rows and frames as whole numbers")
    return breaks


def _rates(name: str, value: object) -> Any:
    return _bounded(name, value, 2, 1).clip(LEAST_RATE, 1 - LEAST_RATE)


_LOG_VECTOR = checked_by(_logarithms, ndim=1)
_LOG_MATRIX = checked_by(_logarithms, ndim=2)
_JUMP = checked_by(number, least=0, most=MOST_JUMP)
_POSITIVE = checked_by(number, least=1e-3, most=1e9)
_CHANCE = checked_by(number, least=LEAST_RATE, most=1 - LEAST_RATE)


@dataclass(frozen=True, eq=False)
class CalciumModel:
    """Scaled traces and priors. A prior is a normal's (mean, s.d.), and s.d. 0 fixes the value.

    The traits are the logarithms of a neuron's noise, gain, decay time, rise time, state noise and
    drift. Times are in frames; gain, state noise and drift are in units of the noise. The hypers
    are the curves' level and the logarithms of their common s.d., own s.d. and length, and of the
    sticks' spatial s.d. A log s.d. of minus infinity switches its term off. The rates are
    a neuron's chances of a spike and of a burst's start, in each frame of a pause.
    """

    # (rows, frames), NaN where missing
    traces: ArrayLike = field(metadata=checked_by(_bounded, ndim=2, missing=True, dtype=np.float32))
    # (6, 2): of each trait's mean over neurons, and of the logarithm of its s.d.
    centre_priors: ArrayLike = field(metadata=_LOG_MATRIX)
    spread_priors: ArrayLike = field(metadata=_LOG_MATRIX)
    # Of the first frame's calcium and baseline, in units of the noise
    start_sd: float = field(default=5.0, metadata=_JUMP)
    baseline_sd: float = field(default=100.0, metadata=_JUMP)
    # Of the amplitudes' Gamma base, whose mean is 1, and of their Dirichlet process
    amplitude_shape: float = field(default=8.0, metadata=_POSITIVE)
    concentration: float = field(default=1.0, metadata=_POSITIVE)
    # Consecutive rows that belong to one neuron
    pieces: int = field(default=1, metadata=checked_by(whole_number, most=2**20))

    # Without ensembles, the chances in each frame of a burst: of a spike, and of the burst's end
    in_burst: float = field(default=0.3, metadata=_CHANCE)
    stop: float = field(default=0.2, metadata=_CHANCE)
    # (2, 2): each rate's Beta(a, b)
    rate_priors: ArrayLike = field(
        default=((1, 100), (1, 50)), metadata=checked_by(real_array, ndim=2, least=1e-3, most=1e9)
    )

    # 0 for no ensembles, and then the next four are unused
    most_ensembles: int = field(default=0, metadata=checked_by(whole_number, most=MOST_ENSEMBLES))
    # (5, 2)
    hyper_priors: ArrayLike = field(default=(), metadata=_LOG_MATRIX)
    # 1, 2 or 3, for Matérn 1/2, 3/2 or 5/2
    smoothness: int = field(default=2, metadata=checked_by(whole_number, most=3))
    # Of a stick's mean over the field of view
    stick_prior: ArrayLike = field(
        default=(0.0, 1.0), metadata=checked_by(_bounded, ndim=1, size=100)
    )
    # (neurons, rank): the proximity matrix is basis @ basis.T
    basis: ArrayLike = field(default=(), metadata=checked_by(_bounded, ndim=2, size=100))

    # (count, 4): row, frame, and the s.d. of a jump in calcium and baseline
    breaks: ArrayLike = field(default=(), metadata=checked_by(_breaks))

    def checked(self) -> dict[str, Any]:
        """The fields as the core takes them. Its parts read them by these names."""
        return checked_fields(self)


@dataclass(frozen=True, eq=False)
class CalciumState:
    """Everything that a chain draws, but for calcium and baseline, which are integrated out."""

    # (rows, frames): 0 for none, j + 1 for a spike of amplitudes[j]
    spikes: ArrayLike = field(metadata=checked_by(indices, ndim=2, most=MOST_ATOMS))
    traits: ArrayLike = field(metadata=_LOG_MATRIX)  # (6, neurons)
    centres: ArrayLike = field(metadata=_LOG_VECTOR)  # (6,)
    spreads: ArrayLike = field(metadata=_LOG_VECTOR)  # (6,)
    # (atoms,)
    amplitudes: ArrayLike = field(metadata=checked_by(real_array, ndim=1, least=1e-30, most=1e4))
    weights: ArrayLike = field(metadata=checked_by(real_array, ndim=1, least=0, most=1))

    # (2, neurons), without ensembles
    rates: ArrayLike = field(default=(), metadata=checked_by(_rates))
    # (rows, frames): 1 in a burst and 0 in a pause, likewise
    bursts: ArrayLike = field(
        default=(), metadata=checked_by(_bounded, ndim=2, size=1, dtype=np.float32)
    )

    # (neurons,): each one's stick; the last stick is in use
    labels: ArrayLike = field(default=(), metadata=checked_by(indices, ndim=1, most=MOST_ENSEMBLES))
    # (sticks, 1 + rank): standard normal under the prior
    sticks: ArrayLike = field(default=(), metadata=checked_by(_bounded, ndim=2))
    # (sticks, frames): probits of firing
    curves: ArrayLike = field(default=(), metadata=checked_by(_bounded, ndim=2))
    # (frames,): the curves' mean
    common: ArrayLike = field(default=(), metadata=checked_by(_bounded, ndim=1))
    hypers: ArrayLike = field(default=(), metadata=_LOG_VECTOR)  # (5,)

    # Of the random walks; any left out are 0.1
    steps: ArrayLike = field(default=(), metadata=checked_by(real_array, ndim=1, least=0, most=5))
    # With the seed, this decides the next random numbers
    sweep: int = field(default=0, metadata=checked_by(whole_number))

    def checked(self) -> dict[str, Any]:
        """The fields as the core takes them."""
        return checked_fields(self)
