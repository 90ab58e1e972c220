"""Where packages that build on cytobayes find its C++ headers."""

from pathlib import Path

from cytobayes._core import _baseline  # type: ignore[attr-defined]

# CMake installs them beside the compiled core, which an editable install keeps apart from here.
_INSTALLED = Path(_baseline.__file__).parents[1]


def get_include() -> str:
    """The folder that holds cytobayes/simulator.hpp."""
    return str(_INSTALLED / "include")


def get_cmake_dir() -> str:
    """The value of `cytobayes_DIR` for `find_package(cytobayes CONFIG)`."""
    return str(_INSTALLED / "share/cmake/cytobayes")
