"""The paper's three models, and a way to add more."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import number
from cytobayes._runtime.extras import optional
from cytobayes.kernels.migration import LARGEST, PAPER_PARAMETERS, paper_law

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
        address = _compile(self.law, tuple(self._arguments), tuple(self.states)).address
        signature = _core.abc.Signature(self.name, self.parameters)
        return _core.migration.Law(signature, list(self.states.values()), address)

    @property
    def _arguments(self) -> list[str]:
        return list(inspect.signature(self.law).parameters)[1:]


@dataclass(frozen=True)
class PaperModel:
    """Eq. 6 and 7, with the parameters that are not `free` switched off."""

    name: str
    free: tuple[str, ...]
    parameters = PAPER_PARAMETERS

    def in_core(self) -> "_core.migration.Law":
        return paper_law(self.name)


PAPER_MODELS = {
    "diffusion": PaperModel("diffusion", ("diffusivity",)),
    "inward": PaperModel("inward", ("b_in", "diffusivity", "depletion", "field_range")),
    "full": PaperModel("full", PAPER_PARAMETERS),
}

AnyModel = Model | PaperModel

# numba cannot spread a varying number of arguments, so the loop is written out for each law.
# With no branch and a fixed stride, it is vectorised. A state that is not finite spoils the drift.
_LOOP = """
def apply(count, distances, states, parameters, dt, drifts):
    for i in range(count):
        drift{rates} = law(distances[i]{arguments})
        reported = np.float32(drift)
{updates}
        drifts[i] = reported
    return 1
"""
_UPDATE = """
        state = np.float32({place} + rate{k} * dt)
        {place} = state
        reported += state - state
"""


@functools.cache  # which also keeps the machine code alive for as long as the core may call it
def _compile(law: Callable[..., Any], arguments: tuple[str, ...], states: tuple[str, ...]) -> Any:
    numba = optional("numba", "numba")
    parameters = [name for name in arguments if name not in states]
    places = {
        name: f"{table}[{k * _core.migration.LAW_STRIDE} + i]"
        for table, names in (("parameters", parameters), ("states", states))
        for k, name in enumerate(names)
    }
    source = _LOOP.format(
        rates="".join(f", rate{k}" for k in range(len(states))),
        arguments="".join(f", {places[name]}" for name in arguments),
        updates="".join(_UPDATE.format(k=k, place=places[name]) for k, name in enumerate(states)),
    )
    jitted = numba.njit(getattr(law, "py_func", law), error_model="numpy", forceinline=True)
    scope = {"law": jitted, "np": np}
    exec(source, scope)
    floats = numba.types.CPointer(numba.float32)
    signature = numba.int32(numba.int64, floats, floats, floats, numba.float32, floats)
    try:
        return numba.cfunc(signature, error_model="numpy")(scope["apply"])
    except numba.core.errors.NumbaError as error:
        wanted = f"a drift and {len(states)} rates" if states else "one number"
        raise ValueError(f"law must compile with numba, and return {wanted}") from error
