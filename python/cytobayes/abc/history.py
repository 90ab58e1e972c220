"""What a run of ABC-SMC did on the way to its answer."""

from dataclasses import dataclass

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.results import Block, PrintedTable
from cytobayes.stats.fit import Sampling


@dataclass(frozen=True)
class Generation:
    tolerance: float
    particles: int
    simulations: int
    acceptance_rate: float
    effective_sample_size: float


@dataclass(frozen=True, eq=False)
class History(Sampling):
    generations: tuple[Generation, ...]
    simulations: int
    stop_reason: str | None
    observed: Floats  # as the sampler compared it

    def warnings(self) -> list[str]:
        if self.stop_reason is None:
            return []
        return [f"The run stopped early, as {self.stop_reason}. This is its last good generation."]

    def diagnostics(self) -> list[Block]:
        header = "generation", "tolerance", "particles", "accepted", "effective size"
        rows = [
            (n, g.tolerance, g.particles, f"{g.acceptance_rate:.1%}", g.effective_sample_size)
            for n, g in enumerate(self.generations, 1)
        ]
        return [f"The fit took {self.simulations:,} simulations.", PrintedTable(header, rows)]
