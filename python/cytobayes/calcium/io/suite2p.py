"""suite2p's output: accepted cells, with the neuropil subtracted as suite2p does it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cytobayes._io.errors import ReadError, blaming, check_file, listing
from cytobayes.calcium.io import pickled
from cytobayes.calcium.io.contents import Contents

DEFAULT_NEUROPIL_COEFFICIENT = 0.7

_PARTS = ("F.npy", "Fneu.npy", "iscell.npy", "stat.npy", "ops.npy", "settings.npy", "spks.npy")
_PLANES = ("F.npy", "combined/F.npy", "plane*/F.npy")  # the best first


def is_part(path: Path) -> bool:
    """Whether `path` is one of the files of a suite2p plane."""
    return path.name in _PARTS and path.is_file() and path.with_name("Fneu.npy").exists()


def read_folder(folder: Path) -> Contents:
    """Read a plane's folder, the suite2p folder above it, or the folder above that."""
    plane = _find_plane(folder)
    outputs: dict[str, Any] = {}
    for name in ("F", "Fneu", "iscell"):
        with blaming(f"{name}.npy"):
            check_file(plane / f"{name}.npy")
            with (plane / f"{name}.npy").open("rb") as file:
                outputs[name] = np.lib.format.read_array(file)
    # From version 1, settings.npy takes the place of ops.npy.
    for name, part in (("stat", "stat.npy"), ("ops", "ops.npy"), ("ops", "settings.npy")):
        if name not in outputs and (plane / part).exists():
            with blaming(part):
                check_file(plane / part)
                items = pickled.load(plane / part)
                outputs[name] = items[0] if name == "ops" else items
    return from_outputs(outputs)


def from_outputs(outputs: Mapping[str, Any]) -> Contents:
    """Combine suite2p's arrays, which have the same names in a folder and in Fall.mat."""
    settings = outputs.get("ops", {})
    coefficient = settings.get("extraction", {}).get(
        "neuropil_coefficient", settings.get("neucoeff", DEFAULT_NEUROPIL_COEFFICIENT)
    )
    traces = subtract_neuropil(outputs["F"], outputs["Fneu"], float(pickled.value(coefficient)))
    regions = outputs.get("stat")
    if isinstance(regions, dict):  # MATLAB files lose the list around a single region
        regions = [regions]
    return Contents(
        traces,
        locations=None if regions is None else [_location(region) for region in regions],
        rate_hz=pickled.value(settings.get("fs")),
        accepted=np.atleast_2d(outputs["iscell"])[:, 0] if np.size(outputs["iscell"]) else None,
    )


def subtract_neuropil(cells: ArrayLike, neuropil: ArrayLike, coefficient: float) -> NDArray[Any]:
    """F - coefficient * Fneu."""
    if np.shape(cells) != np.shape(neuropil):
        raise ReadError(
            f"F has shape {np.shape(cells)} but Fneu {np.shape(neuropil)}; "
            "they must come from one run of suite2p"
        )
    return np.asarray(np.asarray(cells) - coefficient * np.asarray(neuropil))


def _location(region: Any) -> tuple[float, float]:
    y, x = pickled.value(region["med"])
    return x, y


def _find_plane(folder: Path) -> Path:
    for pattern in _PLANES:
        found = sorted([*folder.glob(pattern), *folder.glob(f"suite2p/{pattern}")])
        if len(found) == 1:
            return found[0].parent
        if found:
            planes = listing(file.parent.relative_to(folder) for file in found)
            raise ReadError(f"holds several planes ({planes}); name the folder of one")
    raise ReadError("is a folder without suite2p's F.npy; name a suite2p folder or a file")
