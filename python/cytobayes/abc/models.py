"""A simulator and its priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cytobayes import _core
from cytobayes._runtime.arguments import number
from cytobayes.abc.simulators import Setting, as_simulator
from cytobayes.stats.priors import as_prior


class Model:
    """One candidate for the data.

    `simulator` is a Python function, a `Vectorised` one, a numba cfunc or a `Compiled` function.
    `priors` gives each parameter, in the order that a compiled simulator reads them, a number, a
    range or a frozen scipy.stats distribution. `probability` is relative to the other models'.
    """

    def __init__(
        self, name: str, simulator: Any, priors: Mapping[str, Any], probability: float = 1.0
    ) -> None:
        if not isinstance(name, str):
            raise ValueError(f"a model's name must be text, not {name!r}")
        if not isinstance(priors, Mapping) or not all(isinstance(key, str) for key in priors):
            raise ValueError(f"priors must map parameters' names to priors, not {priors!r}")
        self.name = name
        self.simulator = as_simulator(simulator)
        self.priors = {key: as_prior(key, given) for key, given in priors.items()}
        self.probability = number(f"the probability of {name}", probability, above=0)
        self.free = tuple(key for key, prior in self.priors.items() if not prior.fixed)
        most = _core.abc.MOST_DIMENSIONS
        number(f"the number of free parameters in {name}", len(self.free), most=most)

    def __repr__(self) -> str:
        return f"Model({self.name!r}, priors={self.priors})"


@dataclass(frozen=True, eq=False)
class Problem:
    """The models, in a form that can be sent to a worker and built there."""

    models: Sequence[Model]
    shape: tuple[int, ...]  # of a simulator's output

    @property
    def needs_gil(self) -> bool:
        return any(model.simulator.needs_gil for model in self.models)

    def build(self, threads: int) -> list["_core.abc.Model"]:
        # Weights are kept under equal prior probabilities, so that no model starves for want of
        # proposals. Results put the true ones back.
        return [
            _core.abc.Model(
                model.simulator.in_core(
                    Setting(model.name, tuple(model.priors), self.shape, threads)
                ),
                [prior.knots for prior in model.priors.values()],
                1 / len(self.models),
            )
            for model in self.models
        ]
