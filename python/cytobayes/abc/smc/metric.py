"""How far a simulation is from the data."""

from dataclasses import dataclass

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats


@dataclass(frozen=True, eq=False)
class Network:
    """Learned summaries, each in units of its own error."""

    centre: Floats
    scale: Floats
    reach: float
    layers: list[tuple[Floats, Floats]]

    def build(self) -> "_core.abc.Network":
        return _core.abc.Network(self.centre, self.scale, self.reach, self.layers)

    def __call__(self, outputs: Floats) -> Floats:
        summaries = np.empty((len(outputs), self.layers[-1][1].size))
        self.build().apply(outputs, summaries, 1)
        return summaries


@dataclass(frozen=True, eq=False)
class Metric:
    observed: Floats
    euclidean: bool = True
    network: Network | None = None

    def build(self) -> "_core.abc.Metric":
        if self.network is None:
            return _core.abc.Metric(self.observed, self.euclidean, None)
        return _core.abc.Metric(self.network(self.observed[None]), True, self.network.build())
