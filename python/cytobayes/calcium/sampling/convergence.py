"""Judges whether the chains have converged."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.calcium.diagnostics import NEURON_MONITORS, PERCENTILE, Diagnostics
from cytobayes.kernels.calcium import similarity
from cytobayes.kernels.calcium_model import HYPERS
from cytobayes.stats.convergence import effective_draws, effective_draws_of_chances, rhat

# In the order in which the core records them. Traits are means of logarithms over the neurons.
MONITORS = (
    *("trace_log_likelihood", "spikes", "noise", "decay", "rise", "state_noise", "drift"),
    *("ensembles", *HYPERS),
)

MOST_COMPARED = 300  # neurons, in the agreement between chains
MOST_RHAT, LEAST_ESS, LEAST_AGREEMENT = 1.1, 50.0, 0.9

# What may still be mixing in a run that has converged.
_SLOW = {
    "spikes": "the total of spikes",
    "ensembles": "the count of small ensembles",
    "neuron_noise": "each neuron's noise",
    "neuron_decay": "each neuron's decay",
}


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
        spike_ess = percentile(effective_draws_of_chances(by_neuron), 100 - PERCENTILE)
    rhats = by_name(rhat(stacked), PERCENTILE)
    sizes = by_name(effective_draws(stacked), 100 - PERCENTILE)
    overlap = agreement(labels, threads) if "ensembles" in draws else None
    converged, figures = _criteria(rhats, sizes, overlap, spike_ess)
    run = f"after {len(tallies)} × {warmup + sweeps:,} sweeps: {figures}."
    verdict = _verdict(converged, run, rhats, overlap)
    return Diagnostics(draws, rhats, sizes, overlap, spike_ess, warmup, sweeps, converged, verdict)


def agreed(overlap: float | None) -> bool:
    return overlap is None or overlap >= LEAST_AGREEMENT


def _criteria(
    rhats: dict[str, float], sizes: dict[str, float], overlap: float | None, spike_ess: float | None
) -> tuple[bool, str]:
    """Whether the chains have converged, and the figures that decide it."""
    needs = f"(needs {LEAST_ESS:.0f})"
    if spike_ess is not None:
        return spike_ess >= LEAST_ESS, f"{spike_ess:,.0f} effective draws of the spikes {needs}"
    worst, least = (
        max(map(rhats.__getitem__, NEURON_MONITORS)),
        min(map(sizes.__getitem__, NEURON_MONITORS)),
    )
    figures = f"R-hat {worst:.2f} (limit {MOST_RHAT}), {least:.0f} effective draws {needs}"
    if overlap is not None:
        figures += f", agreement on partitions {overlap:.2f} (needs {LEAST_AGREEMENT})"
    return worst <= MOST_RHAT and least >= LEAST_ESS and agreed(overlap), figures


def _verdict(converged: bool, run: str, rhats: dict[str, float], overlap: float | None) -> str:
    if not agreed(overlap):
        return (
            f"NOT converged {run} The chains settled on different partitions, and the result "
            "is their consensus: trust the neurons with high confidence."
        )
    if not converged:
        return f"NOT converged {run} Treat it as rough, or raise max_sweeps."
    slow = [text for name, text in _SLOW.items() if rhats.get(name, 1) > MOST_RHAT]
    advice = f" Raise min_sweeps to pin down {' and '.join(slow)}." if slow else ""
    return f"Converged {run}{advice}"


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
