"""The priors, as a user states them."""

# Each call among the defaults returns a dataclasses.field.
# ruff: noqa: RUF009

import dataclasses
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from cytobayes._runtime.arguments import number, whole_number
from cytobayes.calcium.settings import (
    Prior,
    PriorSetting,
    as_in_core,
    fixed,
    log_normal,
    normal,
    settings_of,
    spread,
)
from cytobayes.kernels.calcium_model import MOST_ATOMS, MOST_ENSEMBLES
from cytobayes.kernels.checks import one_of, optional, true_or_false

TIME_KERNELS = ("matern12", "matern32", "matern52")
SPATIAL_KERNELS = ("gaussian", "exponential")

_SHAPE = partial(number, least=0.1, most=1e6)
_RATE_OR_TIME = partial(number, least=1e-2, most=1e3)


def _scale(name: str, value: object) -> float | str:
    if isinstance(value, str) and value in ("neuron", "shared"):
        return value
    return number(f'{name}, if not "neuron" or "shared",', value, above=0)


def _chance(events_per_frame: float) -> float:
    """Of an event in a frame, kept from certainty at the slowest and fastest frame rates."""
    return min(max(events_per_frame / (1 + events_per_frame), 1e-6), 0.999)


def _beta_near(events_per_frame: float) -> tuple[float, float]:
    """A wide Beta prior, whose mean is about the chance of an event in a frame."""
    return 1, 1 / _chance(events_per_frame)


@dataclass(frozen=True)
class Priors:
    """A number fixes a quantity. A pair (low, high) is the central 95% of its log-normal prior.

    Each trace has `offset` subtracted and is divided by `scale` before the priors apply. Both come
    from the data unless they are given, so the traces' units change nothing.
    """

    # Each one's noise level; "shared" for one level; or a number
    scale: float | str = fixed("neuron", _scale)
    offset: float | None = fixed(None, optional(number))
    # Whether to even out noise that grows with the fluorescence
    shot_noise: bool = fixed(True, true_or_false)

    # Spikes are reported this long before their calcium starts to rise. By default it is the
    # neurons' median rise time, since a real indicator starts more gently than the model's.
    latency_s: float | None = fixed(None, optional(number, least=0, most=10))

    # The typical neuron. Its noise's s.d., in units of the scale
    noise: Prior = log_normal((0.5, 2.0), "centre_priors.noise")
    # The height of a spike of amplitude 1, in units of the noise
    gain: Prior = log_normal((1.5, 15.0), "centre_priors.gain")
    decay_s: Prior = log_normal((0.15, 2.5), "centre_priors.decay", time_power=1)
    # 0 for a jump within the frame
    rise_s: Prior = log_normal((0.005, 0.15), "centre_priors.rise", time_power=1, may_be_zero=True)
    # The calcium's s.d. in each frame, and the baseline's after a second, in units of the noise
    state_noise: Prior = log_normal((0.01, 0.5), "centre_priors.state_noise", may_be_zero=True)
    drift: Prior = log_normal(
        (0.005, 0.3), "centre_priors.drift", time_power=-0.5, may_be_zero=True
    )
    start_sd: float = as_in_core("start_sd")
    baseline_sd: float = as_in_core("baseline_sd")

    # How much neurons differ in those: the s.d. of the logarithm. With 0, they share one value.
    noise_spread: Prior = spread((0.03, 0.5), "noise")
    gain_spread: Prior = spread((0.05, 0.8), "gain")
    decay_spread: Prior = spread((0.05, 0.6), "decay")
    rise_spread: Prior = spread((0.1, 0.6), "rise")
    state_noise_spread: Prior = spread((0.1, 1.0), "state_noise")
    drift_spread: Prior = spread((0.2, 1.2), "drift")

    # Amplitudes: a Dirichlet process on a Gamma base with mean 1
    amplitude_shape: float = as_in_core("amplitude_shape", _SHAPE)
    amplitude_concentration: float = as_in_core("concentration", _SHAPE)
    amplitude_atoms: int = fixed(10, partial(whole_number, least=1, most=MOST_ATOMS))

    # Firing without ensembles: bursts and pauses. The bursts' rate and mean length are fixed, or
    # runs of small spikes would mend every flaw of the model.
    burst_rate_hz: float = fixed(
        5.0, _RATE_OR_TIME, "in_burst", lambda hz, rate_hz: _chance(hz / rate_hz)
    )
    burst_s: float = fixed(
        0.5, _RATE_OR_TIME, "stop", lambda s, rate_hz: _chance(1 / (s * rate_hz))
    )
    # The prior means of each neuron's own
    pause_rate_hz: float = fixed(
        0.1, _RATE_OR_TIME, "rate_priors.in_pause", lambda hz, rate_hz: _beta_near(hz / rate_hz)
    )
    pause_s: float = fixed(
        5.0, _RATE_OR_TIME, "rate_priors.start", lambda s, rate_hz: _beta_near(1 / s / rate_hz)
    )

    # Firing with ensembles: Gaussian processes of probits
    level: Prior = normal((-4.0, -0.5), "hyper_priors.level")
    # Of the part that all ensembles share, and of each one's own
    common_sd: Prior = log_normal((0.15, 1.5), "hyper_priors.common_sd", most=30, may_be_zero=True)
    ensemble_sd: Prior = log_normal((0.4, 1.6), "hyper_priors.ensemble_sd", most=30)
    length_s: Prior = log_normal((0.15, 3.0), "hyper_priors.length", time_power=1)
    time_kernel: str = fixed(
        "matern32", one_of(TIME_KERNELS), "smoothness", lambda name, _: 1 + TIME_KERNELS.index(name)
    )

    # Membership: probit stick-breaking. A stick's mean over the field of view
    stick: Prior = normal((-1.96, 1.96), "stick_prior")
    # Of its variation with location
    spatial_sd: Prior = log_normal((0.2, 3.0), "hyper_priors.spatial_sd", most=30, may_be_zero=True)
    # In the locations' units; by default from their spread
    spatial_length: float | None = fixed(None, optional(number, above=0))
    spatial_kernel: str = fixed("gaussian", one_of(SPATIAL_KERNELS))
    # Most columns in the proximity matrix's Cholesky factor
    spatial_rank: int = fixed(31, partial(whole_number, most=1000))
    max_ensembles: int = fixed(
        100, partial(whole_number, least=1, most=MOST_ENSEMBLES), "most_ensembles"
    )

    # A group counts as an ensemble if it beats the best groups in time-shifted traces by this many
    # of their s.d. With 0, every group counts.
    chance_margin: float = fixed(4.0, partial(number, least=0, most=100))

    def __post_init__(self) -> None:
        for name, setting in settings_of(self).items():
            checked = setting.check(name, getattr(self, name))
            if isinstance(
                setting, PriorSetting
            ):  # the rest stay as given, for checkpoints' digests
                object.__setattr__(self, name, checked)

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
        setting = settings_of(self).get(name)
        if not isinstance(setting, PriorSetting):
            raise ValueError(f"name must be that of a prior, such as 'decay_s', not {name!r}")
        return setting.mean_and_sd(getattr(self, name), unit)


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
