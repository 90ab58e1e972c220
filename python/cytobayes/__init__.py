"""Bayesian inference on live-cell imaging."""

from cytobayes import _core
from cytobayes._runtime.checkpoints import Interrupted
from cytobayes._runtime.headers import get_cmake_dir, get_include
from cytobayes._runtime.storage import load

__version__ = _core.version
__all__ = ["Interrupted", "__version__", "get_cmake_dir", "get_include", "load"]
