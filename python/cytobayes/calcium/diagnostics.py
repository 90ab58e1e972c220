"""Whether the chains have converged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cytobayes._arguments import Floats, Integers
from cytobayes._result import Block, Table
from cytobayes._storage import storable
from cytobayes.kernels.calcium import similarity
from cytobayes.kernels.calcium_model import HYPERS

# In the order in which the core records them. Traits are means of logarithms over the neurons.
MONITORS = (
    *("trace_log_likelihood", "spikes", "noise", "decay", "rise", "state_noise", "drift"),
    *("ensembles", *HYPERS),
)
# Of up to 128 neurons. Their spikes are counted in stretches of about 300 frames.
NEURON_MONITORS = ("neuron_spikes", "neuron_noise", "neuron_decay")

# Results are about single neurons, so those decide convergence, by their figure for the 90th
# percentile of neurons. The worst of a hundred would measure chance more than mixing.
PERCENTILE = 90
MOST_COMPARED = 300  # neurons, in the agreement between chains
MOST_RHAT, LEAST_ESS, LEAST_AGREEMENT = 1.1, 50.0, 0.9


@storable("calcium.Diagnostics")
@dataclass(frozen=True, eq=False)
class Diagnostics:
    draws: dict[str, Floats]  # (chains, draws) of each quantity of the whole population
    rhat: dict[str, float]  # of those, and of the neurons' own quantities
    ess: dict[str, float]
    agreement: float | None  # between the chains' partitions, from 0 to 1
    warmup: int  # sweeps left out, for each chain
    sweeps: int  # and used

    @property
    def worst_rhat(self) -> float:
        return max(self.rhat[name] for name in NEURON_MONITORS if name in self.rhat)

    @property
    def least_ess(self) -> float:
        return min(self.ess[name] for name in NEURON_MONITORS if name in self.ess)

    @property
    def agreed(self) -> bool:
        return self.agreement is None or self.agreement >= LEAST_AGREEMENT

    @property
    def converged(self) -> bool:
        return self.worst_rhat <= MOST_RHAT and self.least_ess >= LEAST_ESS and self.agreed

    def verdict(self) -> str:
        run = f"{len(self.draws['spikes'])} × {self.warmup + self.sweeps:,} sweeps"
        figures = (
            f"R-hat {self.worst_rhat:.2f} (limit {MOST_RHAT}), "
            f"{self.least_ess:.0f} effective draws (needs {LEAST_ESS:.0f})"
        )
        if self.agreement is not None:
            figures += f", agreement on partitions {self.agreement:.2f} (needs {LEAST_AGREEMENT})"
        if not self.agreed:
            return (
                f"NOT converged after {run}: {figures}. The chains settled on different "
                "partitions, and the result is their consensus: trust the neurons with high "
                "confidence."
            )
        if not self.converged:
            return f"NOT converged after {run}: {figures}. Treat it as rough, or raise max_sweeps."
        totals = {"spikes": "the total of spikes", "ensembles": "the count of small ensembles"}
        slow = [text for name, text in totals.items() if self.rhat.get(name, 1) > MOST_RHAT]
        advice = f" Raise min_sweeps to pin down {' and '.join(slow)}." if slow else ""
        return f"Converged after {run}: {figures}.{advice}"

    def table(self) -> Block:
        rows = [(name, f"{rhat:.3f}", round(self.ess[name])) for name, rhat in self.rhat.items()]
        return Table(("quantity", "R-hat", "effective draws"), rows)


def diagnose(
    tallies: Sequence[dict[str, Any]], warmup: int, sweeps: int, threads: int
) -> Diagnostics:
    monitors = np.stack([tally["monitors"].T for tally in tallies], axis=1)
    draws = {name: x for name, x in zip(MONITORS, monitors, strict=False) if np.isfinite(x).all()}
    overflowed = not all(np.isfinite(tally["calcium_square"]).all() for tally in tallies)
    if overflowed or "trace_log_likelihood" not in draws:
        raise ValueError("the traces are too extreme for these priors: check scale, noise and gain")
    own, stretches = (
        np.stack([t[name].T for t in tallies], 1) for name in ("neurons", "stretches")
    )
    series = dict(zip(NEURON_MONITORS, (stretches, own[::2], own[1::2]), strict=True))
    labels = [tally["labels"] for tally in tallies]
    series |= {name: x[None] for name, x in draws.items()}

    def percentile(values: Floats, which: int) -> float:
        return float(np.percentile(values, which, method="nearest"))

    return Diagnostics(
        draws,
        {name: percentile(rhat(x), PERCENTILE) for name, x in series.items()},
        {name: percentile(effective_size(x), 100 - PERCENTILE) for name, x in series.items()},
        agreement(labels, threads) if "ensembles" in draws else None,
        warmup,
        sweeps,
    )


def agreement(labels: Sequence[Integers], threads: int) -> float:
    """How far the least typical chain gives each neuron the same company as the other chains do.

    It is the Dice overlap of rows of their similarity matrices, averaged over neurons. Comparing
    best partitions instead would never settle where several are about as good.
    """
    chains = labels if len(labels) > 1 else np.array_split(labels[0], 2)
    step = math.ceil(chains[0].shape[1] / MOST_COMPARED)
    own = np.array([similarity(x[:, ::step], threads=threads) for x in chains], float)
    others = (own.sum(axis=0) - own) / (len(own) - 1)
    overlap = 2 * np.minimum(own, others).sum(axis=2) / (own + others).sum(axis=2)
    return float(overlap.mean(axis=1).min())


def _halves(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """Centred half-chains, their mean variance, and the variance of all of them together."""
    half = draws.shape[-1] // 2
    halves = np.concatenate([draws[..., :half], draws[..., -half:]], axis=-2, dtype=float)
    halves -= halves[..., :1, :1].copy()  # so that a constant has no variance, not nearly none
    means = halves.mean(axis=-1, keepdims=True)
    halves -= means
    within = np.square(halves).mean(axis=(-2, -1)) * half / (half - 1)
    return halves, within, within * (1 - 1 / half) + means[..., 0].var(axis=-1, ddof=1)


def rhat(draws: Floats) -> Floats:
    """Split R-hat of (..., chains, draws)."""
    _, within, total = _halves(draws)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(total > 0, np.sqrt(total / within), 1.0)


def effective_size(draws: Floats) -> Floats:
    """Of (..., chains, draws), by Geyer's initial monotone sequence on split chains."""
    halves, within, total = _halves(draws)
    length, size = halves.shape[-1], halves.shape[-2] * halves.shape[-1]
    padded = 1 << (2 * length - 1).bit_length()
    spectra = np.fft.rfft(halves, padded)
    power = (np.square(spectra.real) + np.square(spectra.imag)).mean(axis=-2)
    covariance = np.fft.irfft(power)[..., : length // 2 * 2] / length
    correlation = 1 - (within[..., None] - covariance) / np.where(total > 0, total, 1)[..., None]
    correlation[..., 0] = 1
    pairs = np.minimum.accumulate(correlation[..., ::2] + correlation[..., 1::2], axis=-1).clip(0)
    return np.asarray(size / np.where(total > 0, np.maximum(2 * pairs.sum(axis=-1) - 1, 1), 1))
