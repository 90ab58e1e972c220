"""Approximate Bayesian computation for any simulator."""

from cytobayes._failure import SimulationError
from cytobayes.abc.evidence import BayesFactor
from cytobayes.abc.fitting import fit
from cytobayes.abc.model import Model
from cytobayes.abc.posterior import Posterior
from cytobayes.abc.priors import Prior
from cytobayes.abc.results import Fit, Generation
from cytobayes.abc.simulators import NUMBA_SIGNATURE, Compiled, Vectorised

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
