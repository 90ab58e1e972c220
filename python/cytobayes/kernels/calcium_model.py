"""The calcium sampler's model and state, as plain arrays. See docs/calcium-model.md."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cytobayes import _core
from cytobayes._runtime.arguments import number, real_array, whole_number

TRAITS = ("noise", "gain", "decay", "rise", "state_noise", "drift")
HYPERS = ("level", "common_sd", "ensemble_sd", "length", "spatial_sd")
MOST_ENSEMBLES, MOST_ATOMS = 255, _core.calcium.MOST_ATOMS
LEAST_RATE = _core.calcium.LEAST_RATE

MOST_JUMP = 300  # the s.d. of a first frame or a break, past which floats lose the noise

_LARGEST = 1e8  # squares and their sums must fit in float32


@dataclass(frozen=True, eq=False)
class CalciumModel:
    """Scaled traces and priors. A prior is a normal's (mean, s.d.), and s.d. 0 fixes the value.

    The traits are the logarithms of a neuron's noise, gain, decay time, rise time, state noise and
    drift. Times are in frames; gain, state noise and drift are in units of the noise. The hypers
    are the curves' level and the logarithms of their common s.d., own s.d. and length, and of the
    sticks' spatial s.d. A log s.d. of minus infinity switches its term off. The rates are
    a neuron's chances of a spike and of a burst's start, in each frame of a pause.
    """

    traces: ArrayLike  # (rows, frames), NaN where missing
    centre_priors: ArrayLike  # (6, 2): of each trait's mean over neurons
    spread_priors: ArrayLike  # (6, 2): of the logarithm of its s.d.
    start_sd: float = 5.0  # of the first frame's calcium, in units of the noise
    baseline_sd: float = 100.0  # of the first frame's baseline, likewise
    amplitude_shape: float = 8.0  # of the Gamma base, whose mean is 1
    concentration: float = 1.0
    pieces: int = 1  # consecutive rows that belong to one neuron
    in_burst: float = 0.3  # without ensembles, the chance of a spike in each frame of a burst
    stop: float = 0.2  # and of the burst's end
    rate_priors: ArrayLike = ((1, 100), (1, 50))  # (2, 2): each rate's Beta(a, b)
    most_ensembles: int = 0  # 0 for no ensembles, and then the rest is unused
    hyper_priors: ArrayLike = ()  # (5, 2)
    smoothness: int = 2  # 1, 2 or 3, for Matérn 1/2, 3/2 or 5/2
    stick_prior: ArrayLike = (0.0, 1.0)  # of a stick's mean over the field of view
    basis: ArrayLike = ()  # (neurons, rank): the proximity matrix is basis @ basis.T
    breaks: ArrayLike = ()  # (count, 4): row, frame, and the s.d. of a jump in calcium and baseline

    def checked(self) -> dict[str, Any]:
        """The fields as the core takes them."""
        fields = dict(vars(self))
        fields["traces"] = _bounded("traces", self.traces, 2, missing=True, dtype=np.float32)
        fields["basis"] = _bounded("basis", self.basis, 2, 100)
        fields["breaks"] = _bounded("breaks", self.breaks, 2)
        real_array("a break's s.d.", fields["breaks"][:, 2:], least=0, most=MOST_JUMP)
        if (fields["breaks"][:, :2] % 1).any():
            raise ValueError("breaks must give rows and frames as whole numbers")
        fields["rate_priors"] = real_array(
            "rate_priors", self.rate_priors, ndim=2, least=1e-3, most=1e9
        )
        fields["stick_prior"] = _bounded("stick_prior", self.stick_prior, 1, 100)
        for name in ("centre_priors", "spread_priors", "hyper_priors"):
            fields[name] = _logarithms(name, fields[name], 2)
        for name in ("start_sd", "baseline_sd"):
            fields[name] = number(name, fields[name], least=0, most=MOST_JUMP)
        for name in ("amplitude_shape", "concentration"):
            fields[name] = number(name, fields[name], least=1e-3, most=1e9)
        for name in ("in_burst", "stop"):
            fields[name] = number(name, fields[name], least=LEAST_RATE, most=1 - LEAST_RATE)
        for name, most in (
            ("pieces", 2**20),
            ("most_ensembles", MOST_ENSEMBLES),
            ("smoothness", 3),
        ):
            fields[name] = whole_number(name, fields[name], most=most)
        return fields


@dataclass(frozen=True, eq=False)
class CalciumState:
    """Everything that a chain draws, but for calcium and baseline, which are integrated out."""

    spikes: ArrayLike  # (rows, frames): 0 for none, j + 1 for a spike of amplitudes[j]
    traits: ArrayLike  # (6, neurons)
    centres: ArrayLike  # (6,)
    spreads: ArrayLike  # (6,)
    amplitudes: ArrayLike  # (atoms,)
    weights: ArrayLike  # (atoms,)
    rates: ArrayLike = ()  # (2, neurons), without ensembles
    bursts: ArrayLike = ()  # (rows, frames): 1 in a burst and 0 in a pause, likewise
    labels: ArrayLike = ()  # (neurons,): each one's stick; the last stick is in use
    sticks: ArrayLike = ()  # (sticks, 1 + rank): standard normal under the prior
    curves: ArrayLike = ()  # (sticks, frames): probits of firing
    common: ArrayLike = ()  # (frames,): the curves' mean
    hypers: ArrayLike = ()  # (5,)
    steps: ArrayLike = ()  # of the random walks; any left out are 0.1
    sweep: int = 0  # with the seed, this decides the next random numbers

    def checked(self) -> dict[str, Any]:
        """The fields as the core takes them."""
        return {
            "spikes": indices("spikes", self.spikes, 2, MOST_ATOMS),
            "labels": indices("labels", self.labels, 1, MOST_ENSEMBLES),
            "traits": _logarithms("traits", self.traits, 2),
            **{
                name: _logarithms(name, vars(self)[name], 1)
                for name in ("centres", "spreads", "hypers")
            },
            "amplitudes": real_array("amplitudes", self.amplitudes, ndim=1, least=1e-30, most=1e4),
            "weights": real_array("weights", self.weights, ndim=1, least=0, most=1),
            "rates": _bounded("rates", self.rates, 2, 1).clip(LEAST_RATE, 1 - LEAST_RATE),
            "bursts": _bounded("bursts", self.bursts, 2, 1, dtype=np.float32),
            "sticks": _bounded("sticks", self.sticks, 2),
            "curves": _bounded("curves", self.curves, 2),
            "common": _bounded("common", self.common, 1),
            "steps": real_array("steps", self.steps, ndim=1, least=0, most=5),
            "sweep": whole_number("sweep", self.sweep),
        }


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
