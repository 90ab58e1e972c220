"""What a run of Markov chains says of itself."""

from dataclasses import dataclass

from cytobayes._runtime.results import Block, PrintedTable
from cytobayes.stats.fit import Sampling

MOST_RHAT, FEWEST_EFFECTIVE = 1.1, 50


@dataclass(frozen=True, eq=False)
class Chains(Sampling):
    count: int
    warmup: int  # sweeps of each that were left out
    sweeps: int  # and kept
    rhat: dict[str, float]
    ess: dict[str, float]

    generations = ()
    simulations = 0
    stop_reason = None

    def warnings(self) -> list[str]:
        slow = [n for n in self.rhat if self.rhat[n] > MOST_RHAT or self.ess[n] < FEWEST_EFFECTIVE]
        if not slow:
            return []
        return [f"The chains have not mixed well on {', '.join(slow)}: use more particles."]

    def diagnostics(self) -> list[Block]:
        rows = [(name, f"{rhat:.3f}", round(self.ess[name])) for name, rhat in self.rhat.items()]
        return [
            f"{self.count} chains made {self.sweeps:,} sweeps each after {self.warmup} of warm-up.",
            PrintedTable(("quantity", "R-hat", "effective draws"), rows),
        ]
