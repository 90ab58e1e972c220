"""CaImAn's saved CNMF object."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, check_size, listing
from cytobayes._runtime.extras import optional
from cytobayes.calcium.io.contents import Contents, centre


def read_caiman(path: Path) -> Contents:
    """Read the raw traces, C + YrA: C alone is denoised, and has no noise left to model."""
    with optional("h5py", "formats").File(path, "r") as file:
        denoised, residual = _numbers(file, "estimates/C"), _numbers(file, "estimates/YrA")
        if denoised is None:
            raise ReadError(
                f"has no estimates/C, as CaImAn's results do; it holds {listing(file) or 'nothing'}"
            )
        if residual is None or residual.shape != denoised.shape:
            raise ReadError(
                "has no residuals (estimates/YrA) to match its denoised traces; "
                "call estimates.compute_residuals in CaImAn, store them as YrA, and save again"
            )
        accepted = None
        if (good := _numbers(file, "estimates/idx_components")) is not None:
            accepted = np.isin(np.arange(len(denoised)), good)
            if accepted.sum() != good.size:
                raise ReadError(f"its idx_components do not fit its {len(denoised)} components")
        rate_hz = _numbers(file, "params/data/fr")
        return Contents(denoised + residual, _locations(file), rate_hz, accepted=accepted)


def _numbers(file: Any, name: str) -> NDArray[Any] | None:
    """A dataset, unless it is absent or the text "NoneType", which is how CaImAn saves None."""
    if name not in file or file[name].dtype.kind not in "iuf":
        return None
    check_size(file[name].nbytes)
    return np.asarray(file[name])


def _locations(file: Any) -> list[NDArray[np.float64]] | None:
    """Centres of the footprints: the columns of A, a sparse matrix of images in Fortran order."""
    shapes = (_numbers(file, name) for name in ("dims", "estimates/dims", "params/data/dims"))
    shape = next((tuple(shape) for shape in shapes if shape is not None), None)
    weights, pixels, starts = (
        _numbers(file, f"estimates/A/{part}") for part in ("data", "indices", "indptr")
    )
    if shape is None or weights is None or pixels is None or starts is None:
        return None
    row, column, *depth = np.unravel_index(pixels, shape, order="F")
    points = np.column_stack([column, row, *depth])
    return [centre(points[a:b], weights[a:b]) for a, b in pairwise(starts)]
