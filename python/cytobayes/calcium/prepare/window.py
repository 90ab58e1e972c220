"""One window of a recording, made ready for the sampler."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.core_model import core_model
from cytobayes.calcium.prepare.mending.breaks import NO_BREAKS
from cytobayes.calcium.prepare.noise import extremes, quantile
from cytobayes.calcium.prepare.pieces import Pieces
from cytobayes.calcium.prepare.proximity import spatial_basis
from cytobayes.calcium.prepare.scaling import Scaling
from cytobayes.calcium.priors import Priors
from cytobayes.kernels.calcium_model import CalciumModel


@dataclass(frozen=True, eq=False)
class Window:
    """One window's usable neurons, scaled."""

    model: CalciumModel
    atoms: int
    status: list[str]  # of every neuron: "ok", "constant" or "empty"
    scaling: Scaling  # of the usable ones
    pieces: Pieces

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.array([status == "ok" for status in self.status])

    @cached_property
    def peaks(self) -> Floats:
        """How high each usable neuron's scaled trace goes. Every chain's start asks."""
        return quantile(np.reshape(self.model.traces, (len(self.scaling.scales), -1)), 0.99)[:, 0]


def prepare_window(
    traces: Floats,
    locations: Floats | None,
    proximity: Floats | None,
    rate_hz: float,
    priors: Priors,
    *,
    ensembles: bool,
    cut: bool = False,
    breaks: Floats = NO_BREAKS,
    clipped: NDArray[np.bool_] | None = None,
) -> Window:
    lowest, highest = np.squeeze(extremes(traces), axis=2)
    usable = lowest < highest
    status = np.where(usable, "ok", np.where(np.isnan(lowest), "empty", "constant")).tolist()
    if not usable.any():
        raise ValueError("traces has no neuron that varies: each is constant or missing")
    traces, breaks = traces[usable], breaks[usable[breaks[:, 0].astype(int)]]
    breaks[:, 0] = np.flatnonzero(usable).searchsorted(breaks[:, 0])
    scaling = Scaling.of(traces, priors)
    if clipped is not None:  # their noise at rest is made up, so its growth cannot be measured
        scaling.growths[clipped[usable]] = 0
    scaled = scaling.apply(traces)
    neurons, frames = scaled.shape
    pieces = Pieces.for_lanes(neurons, frames, rate_hz) if cut else Pieces(1, frames, 0)
    if np.median(scaling.frame_steps) > 1:
        # Smoothing makes one spike look like a short burst, so there bursts get no higher rate.
        priors = replace(priors, burst_rate_hz=priors.pause_rate_hz)
    basis = None
    if ensembles:
        basis = spatial_basis(
            neurons,
            None if locations is None else locations[usable],
            None if proximity is None else proximity[np.ix_(usable, usable)],
            priors,
        )
    model = core_model(scaled, breaks, pieces, basis, priors, rate_hz)
    return Window(model, priors.amplitude_atoms, status, scaling, pieces)
