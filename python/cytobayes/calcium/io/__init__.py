"""Read fluorescence traces from imaging pipelines, plain tables and arrays."""

from pathlib import Path

from cytobayes._io.errors import ReadError, blaming, check_file
from cytobayes._runtime.arguments import FilePath
from cytobayes.calcium.io import arrays, caiman, nwb, suite2p
from cytobayes.calcium.io.contents import Contents
from cytobayes.calcium.io.isolation import isolated
from cytobayes.calcium.recording import Recording

__all__ = ["read"]

_HDF5 = (".nwb", ".h5", ".hdf5")
_MOVIES = (".tif", ".tiff", ".avi", ".isxd", ".czi", ".nd2", ".sbx")


def read(path: FilePath, *, series: str | None = None) -> Recording:
    """Read the accepted neurons' traces, with their locations and frame rate if the file has them.

    Args:
        path: A suite2p folder or Fall.mat, a CaImAn .hdf5, an .nwb file, an Inscopix or ImageJ
            export, a text table or workbook with a column for each neuron, or an .npy, .npz or
            .mat file with a row for each.
        series: Which traces to read, where an .nwb, .npz or .mat file holds several sets.
    """
    with blaming(path):
        return _contents(Path(path), series).recording(Path(path))


def _contents(path: Path, series: str | None) -> Contents:
    suffix = path.suffix.lower()
    if series is not None and suffix not in (".nwb", ".npz", ".mat"):
        raise ReadError("holds one set of traces; leave out series")
    if path.is_dir() or suite2p.is_part(path):
        return suite2p.read_folder(path if path.is_dir() else path.parent)
    if suffix in _MOVIES:
        raise ReadError("is not a file of traces; extract or export those from it first")
    check_file(path, read_whole=suffix not in _HDF5)  # these may hold the movie too
    match suffix:
        case ".npy":
            return arrays.read_npy(path)
        case ".npz":
            return arrays.read_npz(path, series)
        case ".mat":
            return isolated(arrays.read_mat, path, series)
        case ".nwb":
            return isolated(nwb.read_nwb, path, series)
        case ".h5" | ".hdf5":
            return isolated(caiman.read_caiman, path)
    from cytobayes.calcium.io.tabular import read_tabular  # pandas is slow to import

    return read_tabular(path)
