"""From finished chains to spikes, calcium and traits, in the user's units."""

from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.window import Window
from cytobayes.calcium.sampling.schedule import WindowChains

LONGEST_LATENCY_S = 0.05  # a slower rise than this is more likely made of bursts


def spike_summaries(
    window: Window, finished: WindowChains, traces: Floats, rate_hz: float, latency_s: float | None
) -> dict[str, Any]:
    tallies = [chain.tally for chain in finished.chains if chain.tally]
    draws = sum(len(tally["monitors"]) for tally in tallies)
    scans = sum(tally["scans"] for tally in tallies)
    scaling, usable = window.scaling, window.usable

    def mean(name: str, count: int) -> Floats:
        total = sum((tally[name] for tally in tallies[1:]), tallies[0][name].astype(float))
        return total / count if name == "traits" else window.pieces.join(total / count)

    calcium = mean("calcium", draws)
    variance = (mean("calcium_square", draws) - calcium**2).clip(0)
    baseline = np.repeat(np.fmin.reduce(traces, axis=1)[:, None], traces.shape[1], axis=1)
    rest = mean("baseline", draws)
    baseline[usable], _ = scaling.undo(rest)
    denoised, slopes = scaling.undo(rest + calcium)
    noise, _, decay, rise, state_noise, drift = np.exp(mean("traits", draws))
    noise *= scaling.scales[:, 0]
    latency = _latency(rise, rate_hz) if latency_s is None else latency_s * rate_hz
    traits = {
        "noise": noise,
        "decay_s": decay / rate_hz,
        "rise_s": rise / rate_hz,
        "state_noise": state_noise * noise,
        "drift": drift * noise * rate_hz**0.5,
        "shot_noise": noise * (noise * scaling.growths[:, 0]),
        "frame_step": scaling.frame_steps[:, 0].astype(float),
    }
    return {
        "status": tuple(window.status),
        "spike_probability": for_all(usable, earlier(mean("spikes", scans), latency).clip(0, 1), 0),
        "activity": for_all(usable, earlier(mean("activity", scans), latency) * scaling.scales, 0),
        "calcium": for_all(usable, denoised - baseline[usable], 0),
        "calcium_sd": for_all(usable, np.sqrt(variance) * slopes, 0),
        "baseline": baseline,
        "traits": {name: for_all(usable, values, np.nan) for name, values in traits.items()},
        "latency_s": latency / rate_hz,
        "diagnostics": finished.diagnostics,
        "pieces": window.pieces.count,
    }


def _latency(rises: Floats, rate_hz: float) -> float:
    """In frames. A rise of under half a frame is hard to tell from none, so there it fades out."""
    rise = min(float(np.median(rises)), LONGEST_LATENCY_S * rate_hz)
    return rise * min(max(4 * rise - 1, 0), 1)


def earlier(values: Floats, frames: float) -> Floats:
    """Shifted along the last axis, between frames if need be. The end takes the mean."""
    if frames == 0:
        return values
    count = values.shape[-1]
    whole, part = divmod(min(frames, count), 1)
    tail = np.repeat(values.mean(axis=-1, keepdims=True), int(whole) + 1, axis=-1)
    later = np.concatenate([values, tail], axis=-1)[..., int(whole) :]
    return np.asarray((1 - part) * later[..., :-1] + part * later[..., 1:])


def for_all(usable: Any, values: Any, blank: float) -> Any:
    """`values`, with a blank row for each neuron that was left out."""
    if usable.all():
        return values
    full = np.full((len(usable), *values.shape[1:]), blank, values.dtype)
    full[usable] = values
    return full
