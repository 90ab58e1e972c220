"""When did each neuron fire, and which fire together?"""

from typing import TYPE_CHECKING

from cytobayes._runtime.extras import lazy_exports
from cytobayes.calcium.fitting import deconvolve, fit
from cytobayes.calcium.io import read
from cytobayes.calcium.io.nwb_export import write_nwb
from cytobayes.calcium.priors import Priors
from cytobayes.calcium.recording import Recording
from cytobayes.calcium.results import Deconvolution, EnsembleFit, WindowedFit
from cytobayes.calcium.simulation import Simulation, simulate

if TYPE_CHECKING:
    from cytobayes.calcium import plots
else:
    __getattr__ = lazy_exports(__name__, {"plots": "plots"})

__all__ = [
    "Deconvolution",
    "EnsembleFit",
    "Priors",
    "Recording",
    "Simulation",
    "WindowedFit",
    "deconvolve",
    "fit",
    "plots",
    "read",
    "simulate",
    "write_nwb",
]
