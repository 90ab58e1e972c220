"""Bayesian inference on live-cell imaging."""

from cytobayes import _core
from cytobayes._checkpoint import Interrupted
from cytobayes._headers import get_cmake_dir, get_include
from cytobayes._storage import load

__version__ = _core.version
__all__ = ["Interrupted", "__version__", "get_cmake_dir", "get_include", "load"]
