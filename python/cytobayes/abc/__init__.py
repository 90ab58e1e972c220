"""Approximate Bayesian computation for any simulator."""

from cytobayes._runtime.errors import SimulationError
from cytobayes.abc.fitting import fit
from cytobayes.abc.history import Generation
from cytobayes.abc.models import Model
from cytobayes.abc.simulators import NUMBA_SIGNATURE, Compiled, Vectorised
from cytobayes.stats.evidence import BayesFactor
from cytobayes.stats.fit import Fit
from cytobayes.stats.posterior import Posterior
from cytobayes.stats.priors import Prior

__all__ = [
    "NUMBA_SIGNATURE",
    "BayesFactor",
    "Compiled",
    "Fit",
    "Generation",
    "Model",
    "Posterior",
    "Prior",
    "SimulationError",
    "Vectorised",
    "fit",
]
