"""Write calcium results into a copy of the NWB file that the traces came from."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from cytobayes._io.errors import ReadError, blaming, check_file, listing
from cytobayes._runtime.arguments import FilePath, Floats
from cytobayes._runtime.extras import optional
from cytobayes._runtime.files import replacing_path
from cytobayes.calcium.io import nwb

MODULE = "cytobayes"

_SERIES = {
    "spike_probability": ("probability", "Posterior probability of a spike in each frame"),
    "activity": ("a.u.", "Posterior mean of spike times amplitude in each frame"),
}


@runtime_checkable
class Spikes(Protocol):
    """What the results of `fit` and `deconvolve` have in common."""

    @property
    def spike_probability(self) -> Floats: ...
    @property
    def activity(self) -> Floats: ...
    @property
    def names(self) -> Sequence[str]: ...


def write_nwb(
    fit: Spikes,
    source: FilePath,
    destination: FilePath,
    *,
    series: str | None = None,
    overwrite: bool = False,
) -> None:
    """Copy the NWB file `source` to `destination`, and add the processing module "cytobayes".

    The module holds the series `spike_probability` and `activity`, on the clock and the regions
    of the source's traces, and for a fit with ensembles the table `ensembles`.

    Args:
        fit: A result of `fit` or `deconvolve`, with the names that `read` gave the neurons.
        source: The file that the traces were read from. It is never changed.
        destination: The file to write.
        series: As it was passed to `read`.
        overwrite: Whether to replace an existing `destination`.
    """
    if not isinstance(fit, Spikes):
        raise ValueError(
            f"fit is a {type(fit).__name__}; it must be a result of calcium.fit or "
            "calcium.deconvolve for the whole recording"
        )
    source, destination = Path(source), Path(destination)
    with blaming(source):
        check_file(source, read_whole=False)
    if destination.exists():
        if destination.samefile(source):
            raise ValueError(f"destination {destination} is the source; name a new file")
        if not overwrite:
            raise ValueError(f"{destination} exists; pass overwrite=True to replace it")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with replacing_path(destination) as copy:
        shutil.copyfile(source, copy)
        with blaming(source), nwb.open_nwb(copy, "r+") as (io, file):
            _add_results(fit, file, nwb.choose_series(file, series))
            io.write(file)


def _add_results(fit: Spikes, file: Any, traces: Any) -> None:
    if MODULE in file.processing:
        raise ReadError(f"already holds results in {MODULE!r}; start from the original file")
    rows, clock = _rows_of_neurons(fit, traces), nwb.series_clock(traces)
    frames, fitted = clock.frames[-1] + 1, fit.spike_probability.shape[1]
    if frames != fitted:
        raise ReadError(f"{traces.name} has {frames} frames, but the fit has {fitted}")
    module = file.create_processing_module(MODULE, f"Bayesian inference from {traces.name}")
    if traces.timestamps is not None:
        timing = {"timestamps": traces}
    elif clock.rate:
        timing = {"starting_time": traces.starting_time, "rate": clock.rate}
    else:
        raise ReadError(f"{traces.name} has no frame rate, which NWB requires of the results")
    for name, (unit, description) in _SERIES.items():
        module.add(
            optional("pynwb.ophys", "formats").RoiResponseSeries(
                name=name,
                description=description,
                unit=unit,
                data=getattr(fit, name).T[clock.frames],
                rois=traces.rois.table.create_roi_table_region("The fitted neurons", region=rows),
                **timing,
            )
        )
    if hasattr(fit, "clusters"):
        module.add(_ensembles(fit, traces.rois.table, rows))


def _rows_of_neurons(fit: Spikes, traces: Any) -> list[int]:
    """Each fitted neuron's row in the file's table of regions."""
    rows, names, accepted = nwb.regions(traces)
    row_of = {name: int(row) for name, row, cell in zip(names, rows, accepted, strict=True) if cell}
    if unknown := [name for name in fit.names if name not in row_of]:
        raise ReadError(
            f"has no accepted neuron called {listing(unknown)}; fit with names=recording.names"
        )
    return [row_of[name] for name in fit.names]


def _ensembles(fit: Any, regions: Any, rows: list[int]) -> Any:
    table = optional("pynwb.core", "formats").DynamicTable(
        name="ensembles", description="Which neurons fire together", id=list(range(len(rows)))
    )
    table.add_column("roi", "The neuron", data=rows, table=regions)
    table.add_column("ensemble", "Its ensemble", data=np.asarray(fit.clusters))
    table.add_column(
        "similarity",
        "Posterior probability that it shares an ensemble with the neuron of each row",
        data=np.asarray(fit.similarity),
    )
    return table
