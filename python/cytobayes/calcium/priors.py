"""The priors, as a user states them."""

import dataclasses
import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from cytobayes._runtime.arguments import number, whole_number
from cytobayes.kernels.calcium_model import MOST_ATOMS, MOST_ENSEMBLES, MOST_JUMP

Prior: TypeAlias = float | tuple[float, float]

TIME_KERNELS = ("matern12", "matern32", "matern52")
SPATIAL_KERNELS = ("gaussian", "exponential")

_MAY_BE_ZERO = ("rise_s", "state_noise", "drift", "common_sd", "spatial_sd")
_RANGE_IN_SDS = 2 * 1.959964


@dataclass(frozen=True)
class Priors:
    """A number fixes a quantity. A pair (low, high) is the central 95% of its log-normal prior.

    Each trace has `offset` subtracted and is divided by `scale` before the priors apply. Both come
    from the data unless they are given, so the traces' units change nothing.
    """

    scale: float | str = "neuron"  # each one's noise level; "shared" for one level; or a number
    offset: float | None = None
    shot_noise: bool = True  # whether to even out noise that grows with the fluorescence

    # Spikes are reported this long before their calcium starts to rise. By default it is the
    # neurons' median rise time, since a real indicator starts more gently than the model's.
    latency_s: float | None = None

    # The typical neuron
    noise: Prior = (0.5, 2.0)  # s.d., in units of the scale
    gain: Prior = (1.5, 15.0)  # the height of a spike of amplitude 1, in units of the noise
    decay_s: Prior = (0.15, 2.5)
    rise_s: Prior = (0.005, 0.15)  # 0 for a jump within the frame
    state_noise: Prior = (0.01, 0.5)  # s.d. in each frame, in units of the noise
    drift: Prior = (0.005, 0.3)  # the baseline's s.d. after a second, in units of the noise
    start_sd: float = 5.0  # of the first frame's calcium, in units of the noise
    baseline_sd: float = 100.0  # of the first frame's baseline, likewise

    # How much neurons differ in those: the s.d. of the logarithm. With 0, they share one value.
    noise_spread: Prior = (0.03, 0.5)
    gain_spread: Prior = (0.05, 0.8)
    decay_spread: Prior = (0.05, 0.6)
    rise_spread: Prior = (0.1, 0.6)
    state_noise_spread: Prior = (0.1, 1.0)
    drift_spread: Prior = (0.2, 1.2)

    # Amplitudes: a Dirichlet process on a Gamma base with mean 1
    amplitude_shape: float = 8.0
    amplitude_concentration: float = 1.0
    amplitude_atoms: int = 10

    # Firing without ensembles: bursts and pauses
    burst_rate_hz: float = 5.0  # fixed, or runs of small spikes would mend every flaw of the model
    burst_s: float = 0.5  # their mean length, also fixed
    pause_rate_hz: float = 0.1  # the prior means of each neuron's own
    pause_s: float = 5.0

    # Firing with ensembles: Gaussian processes of probits
    level: Prior = (-4.0, -0.5)  # normal, not log-normal
    common_sd: Prior = (0.15, 1.5)  # of the part that all ensembles share
    ensemble_sd: Prior = (0.4, 1.6)  # of each ensemble's own part
    length_s: Prior = (0.15, 3.0)
    time_kernel: str = "matern32"

    # Membership: probit stick-breaking
    stick: Prior = (-1.96, 1.96)  # normal: a stick's mean over the field of view
    spatial_sd: Prior = (0.2, 3.0)  # of its variation with location
    spatial_length: float | None = None  # in the locations' units; by default from their spread
    spatial_kernel: str = "gaussian"
    spatial_rank: int = 31  # most columns in the proximity matrix's Cholesky factor
    max_ensembles: int = 100

    # A group counts as an ensemble if it beats the best groups in time-shifted traces by this many
    # of their s.d. With 0, every group counts.
    chance_margin: float = 4.0

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if field.type is Prior:
                object.__setattr__(
                    self, field.name, _checked(field.name, getattr(self, field.name))
                )
        if not (isinstance(self.scale, str) and self.scale in ("neuron", "shared")):
            number('scale, if not "neuron" or "shared",', self.scale, above=0)
        if self.shot_noise not in (True, False):
            raise ValueError(f"shot_noise must be True or False, not {self.shot_noise!r}")
        if self.offset is not None:
            number("offset", self.offset)
        if self.latency_s is not None:
            number("latency_s", self.latency_s, least=0, most=10)
        if self.spatial_length is not None:
            number("spatial_length", self.spatial_length, above=0)
        for name in ("start_sd", "baseline_sd"):
            number(name, getattr(self, name), least=0, most=MOST_JUMP)
        for name in ("amplitude_shape", "amplitude_concentration"):
            number(name, getattr(self, name), least=0.1, most=1e6)
        number("chance_margin", self.chance_margin, least=0, most=100)
        for name in ("pause_rate_hz", "burst_rate_hz", "pause_s", "burst_s"):
            number(name, getattr(self, name), least=1e-2, most=1e3)
        whole_number("amplitude_atoms", self.amplitude_atoms, least=1, most=MOST_ATOMS)
        whole_number("spatial_rank", self.spatial_rank, most=1000)
        whole_number("max_ensembles", self.max_ensembles, least=1, most=MOST_ENSEMBLES)
        for name, known in (("time_kernel", TIME_KERNELS), ("spatial_kernel", SPATIAL_KERNELS)):
            if str(getattr(self, name)) not in known:
                raise ValueError(f"{name} must be one of {known}, not {getattr(self, name)!r}")

    @classmethod
    def poster(cls, **changes: Any) -> Self:
        """The plain model: one decay, one noise, no rise, flat baselines, independent curves."""
        plain: dict[str, Any] = {
            f.name: 0 for f in dataclasses.fields(cls) if f.name.endswith("_spread")
        }
        plain |= {"scale": "shared", "rise_s": 0, "latency_s": 0, "drift": 0, "common_sd": 0}
        plain |= {"stick": 0, "spatial_sd": 1, "chance_margin": 0, "shot_noise": False}
        return cls(**plain | changes)

    @property
    def adapts(self) -> bool:
        """Whether the traces are measured and mended before the priors apply."""
        return isinstance(self.scale, str)

    def normal(self, name: str, unit: float = 1.0) -> tuple[float, float]:
        """A prior as the mean and s.d. of a normal: of log(value * unit), unless it is normal."""
        prior = getattr(self, name)
        low, high = prior if isinstance(prior, tuple) else (prior, prior)
        if name not in ("level", "stick"):
            if high == 0:
                return -math.inf, 0.0
            low, high = math.log(low * unit), math.log(high * unit)
        return (low + high) / 2, (high - low) / _RANGE_IN_SDS


def resolve_priors(priors: Priors | Mapping[str, Any] | None) -> Priors:
    if isinstance(priors, Priors):
        return priors
    if priors is None:
        return Priors()
    if not isinstance(priors, Mapping):
        raise ValueError(f"priors must be a Priors or a dict, not {reprlib.repr(priors)}")
    known = [field.name for field in dataclasses.fields(Priors)]
    if unknown := [name for name in priors if name not in known]:
        raise ValueError(f"priors has no entry {unknown[0]!r}: choose from {', '.join(known)}")
    return Priors(**priors)


def _checked(name: str, prior: Any) -> Prior:
    least, most = (-10.0, 10.0) if name in ("level", "stick") else (1e-6, 1e4)
    if name.endswith(("_spread", "_sd")):
        most = 3.0 if name.endswith("_spread") else 30.0
    if not isinstance(prior, tuple | list):
        if (name in _MAY_BE_ZERO or name.endswith("_spread")) and number(name, prior) == 0:
            return 0.0
        return number(name, prior, least=least, most=most)
    if len(prior) != 2:
        raise ValueError(f"{name} must be a number or a pair (low, high), not {prior}")
    low = number(f"the low end of {name}", prior[0], least=least, most=most)
    return low, number(f"the high end of {name}", prior[1], above=low, most=most)
