"""What a result says of its chains."""

from dataclasses import dataclass

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.results import Block, PrintedTable

# Of up to 128 neurons. Their spikes are counted in stretches of about 300 frames.
NEURON_MONITORS = ("neuron_spikes", "neuron_noise", "neuron_decay")

# Results are about single neurons, so those decide convergence, by their figure for the 90th
# percentile of neurons. The worst of a hundred would measure chance more than mixing.
PERCENTILE = 90


@dataclass(frozen=True, eq=False)
class Diagnostics:
    draws: dict[str, Floats]  # (chains, draws) of each quantity of the whole population
    rhat: dict[str, float]  # of those, and of the neurons' own quantities
    ess: dict[str, float]
    agreement: float | None  # between the chains' partitions, from 0 to 1
    spike_ess: float | None  # of the frames' spikes, from several chains without ensembles
    warmup: int  # sweeps left out, for each chain
    sweeps: int  # and used
    converged: bool
    verdict: str

    @property
    def worst_rhat(self) -> float:
        return max(self.rhat[name] for name in NEURON_MONITORS)

    def table(self) -> Block:
        rows = [(name, f"{rhat:.3f}", round(self.ess[name])) for name, rhat in self.rhat.items()]
        return PrintedTable(("quantity", "R-hat", "effective draws"), rows)
