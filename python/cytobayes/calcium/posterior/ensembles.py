"""From finished chains to ensembles, in one window and from window to window."""

from dataclasses import replace
from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.threads import one_blas_thread
from cytobayes.calcium.posterior import partitions
from cytobayes.calcium.posterior.shift_test import beyond_chance, pair_total
from cytobayes.calcium.posterior.spikes import earlier, for_all
from cytobayes.calcium.prepare.wiener import wiener_firing
from cytobayes.calcium.results import BAND, Deconvolution, EnsembleFit, WindowedFit
from cytobayes.calcium.sampling.schedule import WindowChains
from cytobayes.kernels.calcium import central_partition, similarity

DRAWS_FOR_PARTITION, DRAWS_FOR_SIMILARITY = 400, 2000


def ensemble_summaries(
    spikes: Deconvolution, finished: WindowChains, threads: int
) -> dict[str, Any]:
    usable = np.array(spikes.status) == "ok"
    draws = np.concatenate([chain.tally["labels"] for chain in finished.chains if chain.tally])
    groups = central_partition(partitions.evenly(draws, DRAWS_FOR_PARTITION), threads=threads)
    signals = _signals(spikes, usable)
    with one_blas_thread():
        real = sorted(beyond_chance(signals, groups, spikes.priors.chance_margin, spikes.seed))
    members = partitions.keeping(groups, real)
    draws = partitions.evenly(draws, DRAWS_FOR_SIMILARITY)
    draws = partitions.without_strays(draws, (members >= 0) | (spikes.priors.chance_margin == 0))

    together = similarity(draws, threads=threads)
    if not usable.all():
        together, among_usable = np.eye(len(usable), dtype=np.float32), together
        together[np.ix_(usable, usable)] = among_usable
    confidence = partitions.confidence(members, partitions.evenly(draws, DRAWS_FOR_PARTITION))
    counts = [np.unique(draw[draw >= 0]).size for draw in draws]
    curves, latency = _firing(members, finished), spikes.latency_s * spikes.rate_hz
    return {
        "clusters": for_all(usable, partitions.numbered_alone(members), -1),
        "confidence": for_all(usable, confidence, 0),
        "similarity": together,
        "ensemble_count": np.bincount(counts) / len(counts),
        "correlation": np.array([_correlation(signals[groups == label]) for label in real]),
        "firing": earlier(curves[0], latency),
        "firing_band": earlier(curves[1:], latency),
    }


def _signals(spikes: Deconvolution, usable: Any) -> Floats:
    length = np.exp(spikes.diagnostics.draws["length"].mean())
    decay = np.median(spikes.traits["decay_s"][usable]) * spikes.rate_hz
    traces = (spikes.traces - spikes.baseline)[usable] / spikes.traits["noise"][usable, None]
    return wiener_firing(traces, float(length), float(decay))


def _correlation(signals: Floats) -> float:
    members, bins = signals.shape
    return 2 * pair_total(signals) / int(members * (members - 1) * bins)


def _firing(members: Integers, finished: WindowChains) -> Floats:
    """(3, ensembles, frames): the mean, and the ends of the band.

    In each kept draw, an ensemble takes the curve that most of its members have.
    """
    from scipy.special import ndtr

    kept = [
        (curves, partitions.overlaps(members, chain.tally["labels"][draw - 1]).argmax(axis=1))
        for chain in finished.chains
        for draw, curves in chain.curves
        if chain.tally
    ]
    firing = np.empty((3, members.max() + 1, kept[0][0].shape[1]), np.float32)
    tail = int((1 - BAND) / 2 * len(kept))
    for label in range(firing.shape[1]):
        chances = ndtr(np.sort([curves[theirs[label]] for curves, theirs in kept], axis=0))
        firing[:, label] = chances.mean(axis=0), chances[tail], chances[-1 - tail]
    return firing


def join_windows(fits: list[EnsembleFit]) -> WindowedFit:
    renamed = []
    renamings = partitions.match_windows([fit.clusters for fit in fits])
    for fit, names in zip(fits, renamings, strict=True):
        order = np.argsort(names[fit.ensembles])
        renamed.append(
            replace(
                fit,
                clusters=np.where(fit.clusters < 0, -1, names[fit.clusters]),
                correlation=fit.correlation[order],
                firing=fit.firing[order],
                firing_band=fit.firing_band[:, order],
            )
        )
    return WindowedFit(renamed)
