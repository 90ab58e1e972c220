"""How long the chains may run."""

import math
from dataclasses import dataclass
from typing import Self

from cytobayes._runtime.arguments import whole_number

THINNING = 5  # sweeps between recorded draws
GROWTH = 1.3  # of a run, from one look at its diagnostics to the next
MOST_WIDENING = 8  # times the chains asked for
MOST_CHAIN_VALUES = 20_000_000  # chains times neurons times frames, after widening


@dataclass(frozen=True)
class Budget:
    """After its warm-up, a chain makes `min_sweeps`, and more until the diagnostics are good.

    A window never takes more work than `chains` chains of `warmup + max_sweeps`.
    """

    chains: int
    warmup: int
    min_sweeps: int
    max_sweeps: int

    def __post_init__(self) -> None:
        whole_number("chains", self.chains, least=1, most=1024)
        whole_number("warmup", self.warmup, most=10**7)
        whole_number("min_sweeps", self.min_sweeps, least=4 * THINNING, most=10**7)
        whole_number("max_sweeps", self.max_sweeps, least=self.min_sweeps, most=10**7)

    def changed(
        self, chains: int | None, warmup: int | None, least: int | None, most: int | None
    ) -> Self:
        """A limit that is given moves the other one out of its way."""
        if most is not None:
            most = whole_number("max_sweeps", most, least=4 * THINNING, most=10**7)
        if least is None:
            least = min(most or self.min_sweeps, self.min_sweeps)
        if most is None:
            most = max(whole_number("min_sweeps", least), self.max_sweeps)
        chains = self.chains if chains is None else chains
        return type(self)(chains, self.warmup if warmup is None else warmup, least, most)

    def looks(self) -> list[int]:
        """The sweeps, warm-up included, after which the diagnostics are looked at."""
        count = math.ceil(math.log(self.max_sweeps / self.min_sweeps, GROWTH) - 0.5)
        sweeps = [int(self.min_sweeps * GROWTH**look) for look in range(count)]
        return [self.warmup + n // THINNING * THINNING for n in (*sweeps, self.max_sweeps)]

    def widest(self, sweeps: int, values: int) -> int:
        """How many chains of this length it pays for, on data with this many values."""
        paid_for = self.chains * (self.warmup + self.max_sweeps) // sweeps
        return min(paid_for, MOST_WIDENING * self.chains, MOST_CHAIN_VALUES // values)
