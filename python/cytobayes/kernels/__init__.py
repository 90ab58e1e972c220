"""The array-in, array-out layer. Importing it loads only NumPy.

Inputs may have any real dtype and any strides, and are copied only if they must be.
"""

from cytobayes.kernels.abc import dense_network, mixture_log_density, propose
from cytobayes.kernels.calcium import (
    calcium_log_likelihood,
    calcium_paths,
    calcium_steps,
    calcium_update,
    central_partition,
    label_log_weights,
    similarity,
)
from cytobayes.kernels.calcium_model import CalciumModel, CalciumState
from cytobayes.kernels.migration import cha_srihari, histogram, simulate_cells
from cytobayes.kernels.random import normals

__all__ = [
    "CalciumModel",
    "CalciumState",
    "calcium_log_likelihood",
    "calcium_paths",
    "calcium_steps",
    "calcium_update",
    "central_partition",
    "cha_srihari",
    "dense_network",
    "histogram",
    "label_log_weights",
    "mixture_log_density",
    "normals",
    "propose",
    "similarity",
    "simulate_cells",
]
