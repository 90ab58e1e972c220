"""From finished chains to the arrays of a result, in the user's units."""

from dataclasses import replace
from typing import Any

import numpy as np

from cytobayes._arguments import Floats, Integers
from cytobayes.calcium import partitions
from cytobayes.calcium.chains import Run
from cytobayes.calcium.problem import Problem
from cytobayes.calcium.results import BAND, EnsembleFit, WindowedFit
from cytobayes.kernels.calcium import central_partition, similarity

_DRAWS_FOR_PARTITION, _DRAWS_FOR_SIMILARITY = 400, 2000


def spike_summaries(
    problem: Problem, run: Run, traces: Floats, rate_hz: float, latency_s: float | None
) -> dict[str, Any]:
    tallies = [chain.tally for chain in run.chains if chain.tally]
    draws = sum(len(tally["monitors"]) for tally in tallies)
    scans = sum(tally["scans"] for tally in tallies)
    scales, usable = problem.scales[:, None], problem.usable

    def mean(name: str, count: int) -> Floats:
        total = sum((tally[name] for tally in tallies[1:]), tallies[0][name].astype(float))
        return total / count if name == "traits" else problem.pieces.join(total / count)

    calcium = mean("calcium", draws)
    variance = (mean("calcium_square", draws) - calcium**2).clip(0)
    baseline = np.repeat(np.fmin.reduce(traces, axis=1)[:, None], traces.shape[1], axis=1)
    baseline[usable] = mean("baseline", draws) * scales + problem.offsets[:, None]
    noise, _, decay, rise, state_noise, drift = np.exp(mean("traits", draws))
    noise *= problem.scales
    latency = _latency(float(np.median(rise))) if latency_s is None else latency_s * rate_hz
    traits = {
        "noise": noise,
        "decay_s": decay / rate_hz,
        "rise_s": rise / rate_hz,
        "state_noise": state_noise * noise,
        "drift": drift * noise * rate_hz**0.5,
        "frame_step": problem.frame_steps.astype(float),
    }
    return {
        "status": tuple(problem.status),
        "spike_probability": _for_all(
            usable, _earlier(mean("spikes", scans), latency).clip(0, 1), 0
        ),
        "activity": _for_all(usable, _earlier(mean("activity", scans), latency) * scales, 0),
        "calcium": _for_all(usable, calcium * scales, 0),
        "calcium_sd": _for_all(usable, np.sqrt(variance) * scales, 0),
        "baseline": baseline,
        "traits": {name: _for_all(usable, values, np.nan) for name, values in traits.items()},
        "latency_s": latency / rate_hz,
        "diagnostics": run.diagnostics,
        "pieces": problem.pieces.count,
    }


def _latency(rise: float) -> float:
    """In frames. A rise of under half a frame is hard to tell from none, so there it fades out."""
    return rise * min(max(4 * rise - 1, 0), 1)


def _earlier(values: Floats, frames: float) -> Floats:
    """Shifted along the last axis, between frames if need be. The end takes the mean."""
    if frames == 0:
        return values
    count = values.shape[-1]
    whole, part = divmod(min(frames, count), 1)
    tail = np.repeat(values.mean(axis=-1, keepdims=True), int(whole) + 1, axis=-1)
    later = np.concatenate([values, tail], axis=-1)[..., int(whole) :]
    return np.asarray((1 - part) * later[..., :-1] + part * later[..., 1:])


def ensemble_summaries(problem: Problem, run: Run, latency: float, threads: int) -> dict[str, Any]:
    assert run.diagnostics is not None
    usable = problem.usable
    draws = np.concatenate([chain.tally["labels"] for chain in run.chains if chain.tally])
    clusters = central_partition(partitions.evenly(draws, _DRAWS_FOR_PARTITION), threads=threads)
    confidence = partitions.confidence(clusters, partitions.evenly(draws, _DRAWS_FOR_PARTITION))
    together = similarity(partitions.evenly(draws, _DRAWS_FOR_SIMILARITY), threads=threads)
    if not usable.all():
        together, among_usable = np.eye(len(usable), dtype=np.float32), together
        together[np.ix_(usable, usable)] = among_usable
    counts = run.diagnostics.draws["ensembles"].astype(int).ravel()
    return {
        "clusters": _for_all(usable, clusters, -1),
        "confidence": _for_all(usable, confidence, 0),
        "similarity": together,
        "ensemble_count": np.bincount(counts) / counts.size,
        **{name: _earlier(curves, latency) for name, curves in _firing(clusters, run).items()},
    }


def _firing(clusters: Integers, run: Run) -> dict[str, Floats]:
    """In each kept draw, an ensemble takes the curve that most of its members have."""
    from scipy.special import ndtr

    kept = [
        (curves, partitions.counterparts(clusters, chain.tally["labels"][draw - 1]))
        for chain in run.chains
        for draw, curves in chain.curves
        if chain.tally
    ]
    means, bands = [], []
    for label in range(clusters.max() + 1):
        probits = np.sort([curves[theirs[label]] for curves, theirs in kept], axis=0)
        tail = int((1 - BAND) / 2 * len(probits))
        means.append(ndtr(probits).mean(axis=0))
        bands.append(ndtr(probits[[tail, -1 - tail]]))
    return {"firing": np.array(means), "firing_band": np.stack(bands, axis=1)}


def join_windows(fits: list[EnsembleFit]) -> WindowedFit:
    renamed = []
    for fit, names in zip(
        fits, partitions.match_windows([fit.clusters for fit in fits]), strict=True
    ):
        order, clusters = np.argsort(names), np.where(fit.clusters < 0, -1, names[fit.clusters])
        renamed.append(
            replace(
                fit,
                clusters=clusters,
                firing=fit.firing[order],
                firing_band=fit.firing_band[:, order],
            )
        )
    return WindowedFit(renamed)


def _for_all(usable: Any, values: Any, blank: float) -> Any:
    """`values`, with a blank row for each neuron that was left out."""
    if usable.all():
        return values
    full = np.full((len(usable), *values.shape[1:]), blank, values.dtype)
    full[usable] = values
    return full
