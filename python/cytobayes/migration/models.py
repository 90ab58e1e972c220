"""The paper's three models, and a way to add more."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, number
from cytobayes.kernels.migration import LARGEST, PAPER_PARAMETERS, paper_law
from cytobayes.migration.laws import compile_law, drifts_along

DEFAULT_PRIORS = {
    "b_in": (0.0, 5.0),
    "b_out": (0.0, 2.0),
    "diffusivity": (0.0, 200.0),  # D in eq. 6
    "depletion": (0.0, 0.1),  # lambda in eq. 7
}
DRIFTS = ("b_in", "b_out")
UNITS = {
    "b_in": "µm/min",
    "b_out": "µm/min",
    "diffusivity": "µm²/min",
    "depletion": "1/min",
    "field_range": "µm",  # L in eq. 7
}
MOTION_UNITS = dict.fromkeys(("drift", "flow_x", "flow_y", "flow_z", "speed"), "µm/min")


@dataclass(frozen=True, eq=False)
class Model:
    """Diffusion, plus a drift of your own.

    `law(distance, *states, *parameters)` is a function of plain numbers that numba can compile. It
    returns a cell's drift away from the wound in µm/min, followed by each state's rate of change
    per minute. `states` names what each cell carries, with its first value. Every other argument
    needs an entry in `priors`.
    """

    name: str
    law: Callable[..., Any]
    priors: Mapping[str, Any]
    states: Mapping[str, float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not callable(self.law):
            raise ValueError(f"law must be a function, not {self.law!r}")
        for argument in ("priors", "states", "units"):
            if not isinstance(getattr(self, argument), Mapping):
                raise ValueError(f"{argument} must be a dict, not {getattr(self, argument)!r}")
        number("the number of states", len(self.states), most=_core.migration.MOST_STATES)
        for state, first in self.states.items():
            number(f"state {state}", first, least=-LARGEST, most=LARGEST)
        named = [*self.states, *(name for name in self.priors if name != "diffusivity")]
        if sorted(named) != sorted(self._arguments):
            raise ValueError(
                f"after the distance, law takes {self._arguments}, but states and priors name "
                f"{named}; diffusivity is added for you"
            )

    @property
    def parameters(self) -> tuple[str, ...]:
        return *(name for name in self._arguments if name not in self.states), "diffusivity"

    @property
    def free(self) -> tuple[str, ...]:
        return self.parameters

    def in_core(self) -> "_core.migration.Law":
        address = self._compiled().address
        signature = _core.abc.Signature(self.name, self.parameters)
        return _core.migration.Law(signature, list(self.states.values()), address)

    def behaviour(self, parameters: Floats, distances: Floats, dt: float) -> Floats:
        """The drifts at `distances`, (steps, cells), with a row of `parameters` for each cell."""
        return drifts_along(self._compiled(), list(self.states.values()), parameters, distances, dt)

    def _compiled(self) -> Any:
        return compile_law(self.law, tuple(self._arguments), tuple(self.states))

    @property
    def _arguments(self) -> list[str]:
        return list(inspect.signature(self.law).parameters)[1:]


@dataclass(frozen=True)
class PaperModel:
    """Eq. 6 and 7, with the parameters that are not `free` switched off."""

    name: str
    free: tuple[str, ...]
    parameters: tuple[str, ...] = PAPER_PARAMETERS

    def in_core(self) -> "_core.migration.Law":
        return paper_law(self.name)


PAPER_MODELS = {
    "diffusion": PaperModel("diffusion", ("diffusivity",)),
    "inward": PaperModel("inward", ("b_in", "diffusivity", "depletion", "field_range")),
    "full": PaperModel("full", PAPER_PARAMETERS),
}

# For cells with no wound. The flow's prior is set by the method, which knows the axes.
FLOW = PaperModel("flow", ("diffusivity",), ("diffusivity",))
BUILT_IN = (*PAPER_MODELS, FLOW.name)

AnyModel = Model | PaperModel


def law_in_core(model: str, own: Mapping[str, Model]) -> "_core.migration.Law":
    if model in own:
        return own[model].in_core()
    if model not in BUILT_IN:
        raise ValueError(f"a saved fit does not hold the law of {model!r}: give it in models=")
    return paper_law(model)
