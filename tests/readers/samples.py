"""Small simulated files, laid out as each program writes them."""

import datetime
import warnings
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

TRACES = np.random.default_rng(0).normal(100, 5, (3, 30)).round(3)
NEUROPIL = np.random.default_rng(1).normal(20, 2, (3, 30)).round(3)
PLACES = np.array([[2.0, 5.0], [7.0, 1.0], [4.0, 3.0]])  # x, y in an image 9 wide and 6 high

SPOTS = pd.DataFrame(
    {
        "frame": [0, 0, 1, 1, 2],
        "x": [10.5, 1200.25, 11.5, 1190.75, 12.125],
        "y": [3.5, 4.5, -5.25, 6.5, 7.75],
        "track": [1, 2, 1, 2, 1],
    }
)


def spot_table(header, row):
    """`SPOTS` as text. `row` is a template that may also use `minutes`, `seconds` and `slice`."""
    rows = (
        row.format(**s._asdict(), minutes=s.frame / 2, seconds=s.frame * 30.0, slice=s.frame + 1)
        for s in SPOTS.itertuples()
    )
    return "\n".join([header, *rows, ""])


def trace_table(header, row):
    """`TRACES` at 20 Hz as text. `row` is a template of {0}, {1}, {2}, `seconds` and `slice`."""
    rows = (row.format(*f, seconds=i / 20, slice=i + 1) for i, f in enumerate(TRACES.T))
    return "\n".join([header, *rows, ""])


PLAIN = spot_table("time_min,x_um,y_um,track_id", "{minutes},{x},{y},{track}")
PLAIN_TRACES = trace_table("time_s,a,b,c", "{seconds},{0},{1},{2}")
MULTI_MEASURE = trace_table(" ,Mean1,Mean2,Mean3", "{slice},{0},{1},{2}")


def text(path, content, encoding="utf-8"):
    path.write_bytes(content.encode(encoding))
    return path


def trackmate_session(path, hidden_spot=None, passed_tracks=(1, 2)):
    spots = "".join(
        f'<SpotsInFrame><Spot ID="{s.Index}" FRAME="{s.frame}" POSITION_T="{s.frame * 30.0}" '
        f'POSITION_X="{s.x}" POSITION_Y="{s.y}" POSITION_Z="0.0" '
        f'VISIBILITY="{int(s.Index != hidden_spot)}"/></SpotsInFrame>'
        for s in SPOTS.itertuples()
    )
    edge = '<Edge SPOT_SOURCE_ID="{}" SPOT_TARGET_ID="{}"/>'.format
    passed = "".join(f'<TrackID TRACK_ID="{track}"/>' for track in passed_tracks)
    return text(
        path,
        f'<TrackMate><Model spatialunits="µm" timeunits="sec"><AllSpots>{spots}</AllSpots>'
        f'<AllTracks><Track TRACK_ID="1">{edge(0, 2)}{edge(2, 4)}</Track>'
        f'<Track TRACK_ID="2">{edge(1, 3)}</Track></AllTracks>'
        f"<FilteredTracks>{passed}</FilteredTracks></Model></TrackMate>",
    )


def imaris_workbook(path):
    position = [
        ["Position"],
        ["Position X", "Position Y", "Unit", "Category", "Time", "TrackID"],
        *([s.x, s.y, "um", "Spot", s.frame + 1, s.track] for s in SPOTS.itertuples()),
    ]
    means = [["Track Position X", "Unit", "ID"], [1.0, "um", 1]]
    return workbook(path, {"Track Position": means, "Position": position})


def workbook(path, sheets):
    if path.suffix == ".xlsx":
        book = pytest.importorskip("openpyxl").Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(path)
        return path
    book = pytest.importorskip("xlwt").Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
    book.save(path)
    return path


def suite2p_outputs():
    return {
        "F": TRACES,
        "Fneu": NEUROPIL,
        "iscell": np.array([[1, 0.9], [0, 0.1], [1, 0.8]]),
        "stat": np.array([{"med": [y, x], "xpix": np.arange(3)} for x, y in PLACES]),
        "ops": {"fs": np.float64(15), "neucoeff": 0.5},
    }


def suite2p_folder(folder):
    folder.mkdir(parents=True, exist_ok=True)
    outputs = suite2p_outputs()
    outputs["ops"] |= {"date_proc": datetime.datetime(2020, 1, 1), "path": PurePosixPath("movie")}
    for name, value in outputs.items():
        np.save(folder / f"{name}.npy", value)
    return folder


def fall_mat(path):
    scipy.io.savemat(path, suite2p_outputs())
    return path


def npz(path):
    np.savez(path, traces=TRACES, locations=PLACES, rate_hz=20, names=["a", "b", "c"])
    return path


def npy(path, array=TRACES):
    np.save(path, array)
    return path


def mat_v73(path):
    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        for name, value in {"traces": TRACES, "fs": np.array([[20.0]])}.items():
            file.create_dataset(name, data=value.T).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


def masks():
    """(regions, y, x) images, each with one bright pixel at its place."""
    images = np.zeros((3, 6, 9))
    images[range(3), PLACES[:, 1].astype(int), PLACES[:, 0].astype(int)] = 1
    return images


def caiman(path, accepted=(0, 2), residuals=NEUROPIL):
    footprints = scipy.sparse.csc_array(np.array([m.ravel(order="F") for m in masks()]).T)
    with pytest.importorskip("h5py").File(path, "w") as file:
        file["dims"], file["params/data/fr"] = (6, 9), 30
        file["estimates/C"], file["estimates/YrA"] = TRACES, residuals
        file["estimates/idx_components"] = accepted
        for part in ("data", "indices", "indptr", "shape"):
            file[f"estimates/A/{part}"] = getattr(footprints, part)
    return path


def roi_set(path, names=("0005-0002", "0001-0007", "0003-0004")):
    roifile = pytest.importorskip("roifile")
    rois = [
        roifile.ImagejRoi.frompoints([place - 1, place + 1], name=name)
        for name, place in zip(names, PLACES, strict=False)
    ]
    roifile.roiwrite(path, rois, mode="w")
    return path


def nwb(path, series=None, mask="image_mask", **clock):
    """`series` maps "container/name" to its data. The regions' ids are 10, 11 (no cell) and 12."""
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("simulated", "1", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    plane = file.create_imaging_plane(
        name="plane",
        optical_channel=pynwb.ophys.OpticalChannel(
            name="green", description="green", emission_lambda=520.0
        ),
        description="plane",
        device=file.create_device("microscope"),
        excitation_lambda=920.0,
        imaging_rate=8.0,
        indicator="GCaMP",
        location="V1",
    )
    module = file.create_processing_module("ophys", "traces")
    module.add(segmentation := pynwb.ophys.ImageSegmentation())
    regions = segmentation.create_plane_segmentation("regions", plane, "regions")
    for row, (image, (x, y)) in enumerate(zip(masks(), PLACES.astype(int), strict=True)):
        regions.add_roi(id=10 + row, **{mask: image.T if mask == "image_mask" else [(x, y, 1.0)]})
    regions.add_column("iscell", "label and probability", suite2p_outputs()["iscell"])
    for place, data in (series or {"Fluorescence/cells": TRACES.T}).items():
        container, name = place.split("/")
        if container not in module.data_interfaces:
            module.add(pynwb.ophys.Fluorescence(name=container))
        rois = regions.create_roi_table_region("all", region=[0, 1, 2])
        with warnings.catch_warnings(action="ignore"):  # some tests break the standard's advice
            module[container].create_roi_response_series(
                name=name, data=data, rois=rois, unit="a.u.", **(clock or {"rate": 20.0})
            )
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path
