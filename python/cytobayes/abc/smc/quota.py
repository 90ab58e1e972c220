"""Gathers the shares of a stage, and says when it is over."""

import math
from dataclasses import dataclass, field

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.memory import check_memory
from cytobayes.abc.smc.stage import Accepted

HOPELESS_RATE = 1e-4  # a stage gives up when it accepts fewer than this, ...
PATIENCE = 20  # ... by this many particles


@dataclass
class Quota:
    """Both ways of ending go by the proposals' numbers alone, not by how they were shared out."""

    wanted: int
    budget: float
    found: int = 0
    end: int = 0
    gave_up_at: int | None = None
    _columns: list[np.ndarray] = field(default_factory=list)

    @property
    def accepted(self) -> Accepted:
        return Accepted(self.end, *self._columns).take(slice(self.found))

    @property
    def over(self) -> bool:
        return self.found >= self.wanted or self.gave_up_at is not None

    def allowance(self, found: int) -> int:
        """The number of the proposal by which one more must have been accepted."""
        return math.ceil(self._deadlines(found))

    def add(self, accepted: Accepted) -> None:
        """Take the next share, in the order of the proposals' numbers."""
        accepted = accepted.take(slice(self.wanted - self.found))
        arrivals = accepted.indices
        if self.found + len(arrivals) < self.wanted:
            arrivals = np.append(arrivals, accepted.end)  # the soonest that the next could come
        ranks = self.found + np.arange(len(arrivals))
        if (late := ranks[arrivals >= self._deadlines(ranks)]).size:
            self.gave_up_at = self.allowance(int(late[0]))
        self._columns = self._columns or self._room_for(accepted)
        for column, array in zip(self._columns, accepted.arrays(), strict=True):
            column[self.found : self.found + len(array)] = array
        self.found += len(accepted.indices)
        self.end = accepted.end

    def _deadlines(self, found: int | Integers) -> Floats:
        return np.asarray(np.minimum((found + PATIENCE) / HOPELESS_RATE, self.budget))

    def _room_for(self, accepted: Accepted) -> list[np.ndarray]:
        """Columns to fill in place, so that a table is never held twice."""
        arrays = accepted.arrays()
        row_bytes = sum(array.itemsize * math.prod(array.shape[1:]) for array in arrays)
        remedy = "use fewer particles, or a shorter summary"
        check_memory(f"keeping {self.wanted:,} simulations", self.wanted * row_bytes, remedy)
        return [np.empty((self.wanted, *array.shape[1:]), array.dtype) for array in arrays]
