"""Whether the chains have converged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.results import Block, PrintedTable
from cytobayes._runtime.storage import storable
from cytobayes.kernels.calcium import similarity
from cytobayes.kernels.calcium_model import HYPERS
from cytobayes.stats.convergence import effective_size, effective_size_of_chances, rhat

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

# What may still be mixing in a run that has converged.
_SLOW = {
    "spikes": "the total of spikes",
    "ensembles": "the count of small ensembles",
    "neuron_noise": "each neuron's noise",
    "neuron_decay": "each neuron's decay",
}


@storable("calcium.Diagnostics")
@dataclass(frozen=True, eq=False)
class Diagnostics:
    draws: dict[str, Floats]  # (chains, draws) of each quantity of the whole population
    rhat: dict[str, float]  # of those, and of the neurons' own quantities
    ess: dict[str, float]
    agreement: float | None  # between the chains' partitions, from 0 to 1
    spike_ess: float | None  # of the frames' spikes, from several chains without ensembles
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
        if self.spike_ess is not None:
            return self.spike_ess >= LEAST_ESS
        return self.worst_rhat <= MOST_RHAT and self.least_ess >= LEAST_ESS and self.agreed

    def verdict(self) -> str:
        chains = len(self.draws["spikes"])
        run = f"after {chains} × {self.warmup + self.sweeps:,} sweeps: {self._figures()}."
        if not self.agreed:
            return (
                f"NOT converged {run} The chains settled on different partitions, and the result "
                "is their consensus: trust the neurons with high confidence."
            )
        if not self.converged:
            return f"NOT converged {run} Treat it as rough, or raise max_sweeps."
        slow = [text for name, text in _SLOW.items() if self.rhat.get(name, 1) > MOST_RHAT]
        advice = f" Raise min_sweeps to pin down {' and '.join(slow)}." if slow else ""
        return f"Converged {run}{advice}"

    def _figures(self) -> str:
        needs = f"(needs {LEAST_ESS:.0f})"
        if self.spike_ess is not None:
            return f"{self.spike_ess:,.0f} effective draws of the spikes {needs}"
        figures = (
            f"R-hat {self.worst_rhat:.2f} (limit {MOST_RHAT}), "
            f"{self.least_ess:.0f} effective draws {needs}"
        )
        if self.agreement is not None:
            figures += f", agreement on partitions {self.agreement:.2f} (needs {LEAST_AGREEMENT})"
        return figures

    def table(self) -> Block:
        rows = [(name, f"{rhat:.3f}", round(self.ess[name])) for name, rhat in self.rhat.items()]
        return PrintedTable(("quantity", "R-hat", "effective draws"), rows)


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
    stacked, ends = np.concatenate([*series.values()]), np.cumsum([*map(len, series.values())])

    def percentile(values: Floats, which: int) -> float:
        """`np.percentile`'s overhead would show in one neuron's deconvolution."""
        return float(np.sort(values)[round(which / 100 * (len(values) - 1))])

    def by_name(values: Floats, which: int) -> dict[str, float]:
        parts = zip(series, np.split(values, ends[:-1]), strict=True)
        return {name: percentile(part, which) for name, part in parts}

    spike_ess = None
    if "ensembles" not in draws and len(tallies) > 1:
        chances = np.stack([tally["spikes"] / tally["scans"] for tally in tallies])
        by_neuron = chances.reshape(len(tallies), tallies[0]["traits"].shape[1], -1)
        spike_ess = percentile(effective_size_of_chances(by_neuron), 100 - PERCENTILE)
    return Diagnostics(
        draws,
        by_name(rhat(stacked), PERCENTILE),
        by_name(effective_size(stacked), 100 - PERCENTILE),
        agreement(labels, threads) if "ensembles" in draws else None,
        spike_ess,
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
