"""NumPy and MATLAB files, whose variables are told apart by name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, caution, check_archive, listing
from cytobayes._runtime.extras import optional
from cytobayes.calcium.io import suite2p
from cytobayes.calcium.io.contents import Contents

# In lower case and without underscores, the best first.
_TRACES = ("traces", "dff", "fluorescence", "craw", "f")
_LOCATIONS = ("locations", "centroids", "positions", "coordinates")
_RATE = ("ratehz", "framerate", "samplingrate", "fps", "fs", "fr", "rate")
_NAMES = ("names",)


def read_npy(path: Path) -> Contents:
    """Read one array of traces."""
    with _refusing_pickles(), path.open("rb") as file:
        return _from_variables({"traces": np.lib.format.read_array(file)}, None, path)


def read_npz(path: Path, series: str | None) -> Contents:
    """Read an archive of named arrays."""
    check_archive(path)
    with _refusing_pickles(), path.open("rb") as file, np.load(file) as variables:
        return _from_variables(variables, series, path)


def read_mat(path: Path, series: str | None) -> Contents:
    """Read a MATLAB file of any version, which may be suite2p's Fall.mat."""
    from scipy.io import matlab

    if matlab.matfile_version(str(path))[0] == 2:  # -v7.3, which is HDF5
        variables = optional("pymatreader", "formats").read_mat(path)
    else:
        variables = matlab.loadmat(str(path), simplify_cells=True)
    if series is None and {"F", "Fneu", "iscell"} <= variables.keys():
        return suite2p.from_outputs(variables)
    own = {name: value for name, value in variables.items() if not name.startswith("__")}
    return _from_variables(own, series, path)


@contextmanager
def _refusing_pickles() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise ReadError(
            "holds pickled Python objects, which could run code; save arrays of numbers or text"
        ) from error


def _find(variables: Mapping[str, object], names: tuple[str, ...]) -> str | None:
    spelled = {name.lower().replace("_", ""): name for name in variables}
    return next((spelled[name] for name in names if name in spelled), None)


def _from_variables(variables: Mapping[str, Any], series: str | None, path: Path) -> Contents:
    keys = [_find(variables, names) for names in (_LOCATIONS, _RATE, _NAMES)]
    locations, rate_hz, names = (variables[key] if key else None for key in keys)
    chosen = series or _find(variables, _TRACES)
    if chosen is None:
        others = [n for n in variables if n not in keys and getattr(variables[n], "size", 0) > 1]
        chosen = others[0] if len(others) == 1 else None
    if chosen is None or chosen not in variables:
        raise ReadError(
            f"has no variable {series or 'traces'!r} among {listing(variables) or 'none'}; "
            "pass the name of the (neurons, frames) array as series"
        )
    if names is not None:
        names = np.char.strip(np.ravel(names).astype(str))
    neurons = next((len(x) for x in (names, locations) if x is not None and np.ndim(x)), None)
    traces = _neurons_first(np.asarray(variables[chosen]), neurons, path)
    return Contents(traces, locations, rate_hz, names)


def _neurons_first(traces: NDArray[Any], neurons: int | None, path: Path) -> NDArray[Any]:
    if traces.ndim != 2 or len(traces) == neurons:
        return traces
    rows, columns = traces.shape
    if columns in (1, neurons):
        return traces.T
    if rows > columns and neurons is None:
        caution(
            path,
            f"is read as {rows} neurons by {columns} frames; if its rows are frames, transpose it",
        )
    return traces
