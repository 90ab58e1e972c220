"""Each pipeline's output gives its accepted neurons, by name and in their places."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose

from cytobayes import calcium
from readers import samples
from readers.samples import NEUROPIL, PLACES, TRACES

pytestmark = pytest.mark.usefixtures("in_process")

CELLS = [0, 2]


def assert_recording(found, traces, locations, rate_hz, names):
    assert_allclose(found.traces, traces)
    if locations is None:
        assert found.locations is None
    else:
        assert_allclose(found.locations, locations, atol=0.5)
    assert found.rate_hz == (rate_hz and pytest.approx(rate_hz))
    assert found.names == tuple(names.split())


@pytest.fixture
def write(tmp_path):
    return lambda content, name="traces.csv": samples.text(tmp_path / name, content)


@pytest.mark.parametrize(
    "named", ["", "suite2p", "suite2p/plane0", "suite2p/plane0/F.npy", "Fall.mat"]
)
def test_suite2p_gives_cells_less_its_own_share_of_neuropil(tmp_path, named):
    samples.suite2p_folder(tmp_path / "suite2p/plane0")
    samples.fall_mat(tmp_path / "Fall.mat")
    found = calcium.read(tmp_path / named)
    assert_recording(found, (TRACES - 0.5 * NEUROPIL)[CELLS], PLACES[CELLS], 15, "0 2")


def test_suite2p_1_keeps_its_settings_in_another_file(tmp_path):
    (samples.suite2p_folder(tmp_path) / "ops.npy").unlink()
    np.save(tmp_path / "settings.npy", {"fs": 7.5, "extraction": {"neuropil_coefficient": 1.0}})
    assert_recording(calcium.read(tmp_path), (TRACES - NEUROPIL)[CELLS], PLACES[CELLS], 7.5, "0 2")


def test_several_suite2p_planes_need_a_choice_unless_combined(tmp_path):
    for plane in ("plane0", "plane1"):
        samples.suite2p_folder(tmp_path / plane)
    with pytest.raises(ValueError, match="several planes \\(plane0, plane1\\)"):
        calcium.read(tmp_path)
    samples.suite2p_folder(tmp_path / "combined")
    assert calcium.read(tmp_path).names == ("0", "2")


def test_pickles_run_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    np.save(samples.suite2p_folder(tmp_path / "plane0") / "ops.npy", {"fs": 5, "x": MakesFolder()})
    assert calcium.read(tmp_path).rate_hz == 5
    with pytest.raises(ValueError, match="pickled"):
        calcium.read(samples.npy(tmp_path / "traces.npy", np.array([MakesFolder()])))
    assert not (tmp_path / "made").exists()


def test_caiman_gives_raw_traces_and_never_denoised_ones(tmp_path):
    path = tmp_path / "results.hdf5"
    raw = TRACES + NEUROPIL
    assert_recording(calcium.read(samples.caiman(path)), raw[CELLS], PLACES[CELLS], 30, "0 2")
    unevaluated = samples.caiman(path, accepted="NoneType")
    assert_recording(calcium.read(unevaluated), raw, PLACES, 30, "0 1 2")
    with pytest.raises(ValueError, match="no residuals"):
        calcium.read(samples.caiman(path, residuals="NoneType"))


@pytest.mark.parametrize(
    ("options", "rate_hz"),
    [({"rate": 0.0}, 8), ({"mask": "pixel_mask", "timestamps": np.arange(30) / 10}, 10)],
)
def test_nwb_gives_cells_by_id(tmp_path, options, rate_hz):
    found = calcium.read(samples.nwb(tmp_path / "session.nwb", **options))
    assert_recording(found, TRACES[CELLS], PLACES[CELLS], rate_hz, "10 12")


def test_nwb_from_suite2p_has_its_neuropil_subtracted(tmp_path):
    series = {
        "Fluorescence/plane0": TRACES,
        "Neuropil/plane0": NEUROPIL,
        "Deconvolved/plane0": TRACES,
    }
    found = calcium.read(samples.nwb(tmp_path / "ophys.nwb", series))
    assert_allclose(found.traces, (TRACES - 0.7 * NEUROPIL)[CELLS])


def test_several_nwb_series_need_a_choice(tmp_path):
    path = samples.nwb(tmp_path / "session.nwb", {"Raw/a": TRACES.T, "Raw/b": NEUROPIL.T})
    with pytest.raises(ValueError, match="series.*'ophys/Raw/a', 'ophys/Raw/b'"):
        calcium.read(path)
    assert_allclose(calcium.read(path, series="b").traces, NEUROPIL[CELLS])


@pytest.mark.parametrize(
    ("statuses", "kept"),
    [("accepted, rejected, undecided", [0]), ("undecided, rejected, undecided", CELLS)],
)
@pytest.mark.parametrize("centroids", ["CentroidX,CentroidY", "Centroid(X),Centroid(Y)"])
def test_inscopix_gives_cells_by_status_with_their_props(write, statuses, kept, centroids):
    header = f" , C0, C1, C2\nTime(s)/Cell Status, {statuses}"
    path = write(samples.trace_table(header, "{seconds}, {0}, {1}, {2}"))
    rows = [f"C{i},undecided,{x},{y}\n" for i, (x, y) in enumerate(PLACES)]
    write(f"Name,Status,{centroids}\n" + "".join(reversed(rows)), "traces-props.csv")
    names = " ".join(f"C{i}" for i in kept)
    assert_recording(calcium.read(path), TRACES[kept], PLACES[kept], 20, names)


def test_multi_measure_takes_places_from_the_roi_set(write, tmp_path):
    path = write(samples.MULTI_MEASURE)
    assert_recording(calcium.read(path), TRACES, None, None, "1 2 3")
    samples.roi_set(tmp_path / "RoiSet.zip")
    assert_recording(calcium.read(path), TRACES, PLACES, None, "1 2 3")
    samples.roi_set(tmp_path / "RoiSet.zip", ["only", "two"])
    with pytest.warns(UserWarning, match="3 traces do not match the 2 ROIs"):
        assert calcium.read(path).locations is None


def test_multi_measure_matches_named_rois_and_ignores_other_measurements(write, tmp_path):
    samples.roi_set(tmp_path / "RoiSet.zip", ["a", "b", "c"])
    header = " ,Area(c),Mean(c),Max(c),Area(a),Mean(a),Max(a)"
    found = calcium.read(write(samples.trace_table(header, "{slice},9,{2},255,9,{0},255")))
    assert_recording(found, TRACES[[2, 0]], PLACES[[2, 0]], None, "c a")


def test_imagej_measurements_of_one_roi_are_one_neuron(write):
    found = calcium.read(write(samples.trace_table(" ,Area,Mean,X,Y", "{slice},9,{0},2,5")))
    assert_recording(found, TRACES[:1], PLACES[:1], None, "1")


@pytest.mark.parametrize(
    ("header", "row", "rate_hz", "names"),
    [
        ("", "{0} {1} {2}", None, "0 1 2"),
        ("", "{seconds},{0},{1},{2}", None, "0 1 2"),
        (",0,1,2", "{slice},{0},{1},{2}", None, "0 1 2"),
        ("14,20,31", "{0},{1},{2}", None, "14 20 31"),
        ("time,7,8,9", "{seconds},{0},{1},{2}", None, "7 8 9"),
        ("Frame,Time (ms),a,b,c", "{slice},{slice}00,{0},{1},{2}", 10, "a b c"),
        ("Mouse 1,,\na,b,c", "{0},{1},{2}", None, "a b c"),
    ],
)
def test_a_plain_table_has_a_column_for_each_neuron(write, header, row, rate_hz, names):
    found = calcium.read(write(samples.trace_table(header, row)))
    assert_recording(found, TRACES, None, rate_hz, names)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("time_s,cell,value\n0,1,5\n0,2,6\n", "line 3: 'time_s' does not increase"),
        ("time_s,a\n0 s,1\n1 s,2\n", "line 2: 'time_s' is '0 s'"),
        ("5,6,7,8\n8,7,6,5\n", "either could be frames"),
        ("time_s,a,a\n0,1,2\n", "several neurons are called a"),
        (" ,Area,Mean\n1,9,5\n2,12,6\n", "One row per slice"),
        (" ,C0,C1\nTime(s)/Cell Status,accepted,maybe\n0,1,2\n", "status of 'C1'"),
        (" ,C0\nTime(s)/Cell Status,rejected\n0,1\n", "none of its 1 regions"),
    ],
)
def test_a_table_that_is_not_traces_is_refused(write, content, cause):
    with pytest.raises(ValueError, match=f"traces.csv: .*{cause}"):
        calcium.read(write(content))


@pytest.mark.parametrize(
    ("content", "caution", "traces"),
    [
        ("a,b\n1,2\nNaN,NaN\n3,4\n", "2 missing", [[1, np.nan, 3], [2, np.nan, 4]]),
        ("a,b\n1,2\n,\n3,4\n", "empty rows are skipped", [[1, 3], [2, 4]]),
        ("time_s,a\n0,5\n1,6\n2,7\n4,8\n", "jumps.*after frame 3", [[5, 6, 7, np.nan, 8]]),
        ("frame,a\n1,5\n4,6\n5,7\n", "2 missing frame", [[5, np.nan, np.nan, 6, 7]]),
        ("time_s,a\n0,5\n1,6\n1e300,7\n", "cut to 100 frames", [[5, 6, *[np.nan] * 100, 7]]),
        ("time_s,a,note\n0,5,ok\n1,6,\n", "'note' holds no plain numbers", [[5, 6]]),
        ("time_s,a,b\n0,5,\n1,6,\n", "neuron b has no values", [[5, 6]]),
    ],
)
def test_nothing_is_missing_or_left_out_in_silence(write, content, caution, traces):
    with pytest.warns(UserWarning, match=caution):
        assert_allclose(calcium.read(write(content)).traces, traces)


def test_a_column_of_typographic_minus_signs_is_a_neuron(write):
    found = calcium.read(write("time_s,a,b\n0,5,−1\n1,6,−2\n"))
    assert_allclose(found.traces, [[5, 6], [-1, -2]])


def test_arrays_are_found_by_name(tmp_path):
    assert_recording(calcium.read(samples.npz(tmp_path / "a.npz")), TRACES, PLACES, 20, "a b c")
    assert_recording(calcium.read(samples.npy(tmp_path / "a.npy")), TRACES, None, None, "0 1 2")
    variables = {"dFF": TRACES.T, "centroids": PLACES, "Fs": 20, "names": ["a", "bb", "c"]}
    scipy.io.savemat(tmp_path / "a.mat", variables)
    assert_recording(calcium.read(tmp_path / "a.mat"), TRACES, PLACES, 20, "a bb c")


def test_matlab_hdf5_files_are_read(tmp_path):
    pytest.importorskip("pymatreader")
    assert_recording(calcium.read(samples.mat_v73(tmp_path / "a.mat")), TRACES, None, 20, "0 1 2")


def test_unclear_arrays_need_a_choice_or_bring_a_warning(tmp_path):
    np.savez(path := tmp_path / "a.npz", green=TRACES, red=NEUROPIL)
    with pytest.raises(ValueError, match="green, red.*series"):
        calcium.read(path)
    assert_allclose(calcium.read(path, series="red").traces, NEUROPIL)
    with pytest.warns(UserWarning, match="30 neurons by 3 frames"):
        calcium.read(samples.npy(tmp_path / "a.npy", TRACES.T))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"traces": np.zeros((3, 4, 5))}, "shape \\(3, 4, 5\\)"),
        ({"traces": [[1, np.inf]]}, "neuron 0 at frame 2 is infinite"),
        ({"locations": PLACES[:2]}, "2 locations but 3 traces"),
        ({"rate_hz": -1}, "frame rate is -1"),
    ],
)
def test_arrays_that_disagree_are_refused(tmp_path, change, cause):
    np.savez(tmp_path / "a.npz", **{"traces": TRACES} | change)
    with pytest.raises(ValueError, match=cause):
        calcium.read(tmp_path / "a.npz")


def test_a_recording_prints_as_a_summary(tmp_path):
    summary = " ".join(repr(calcium.read(samples.npz(tmp_path / "a.npz"))).split())
    assert "neurons 3 (a, b, c) frames 30 (1.5 s) rate 20 Hz" in summary


def test_a_missing_library_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ImportError, match="h5py.*formats"):
        calcium.read(samples.text(tmp_path / "results.hdf5", "x"))


def test_format_libraries_are_not_imported_until_needed():
    code = "import sys; from cytobayes import calcium, migration; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "h5py", "pynwb", "roifile", "scipy.io"} & set(loaded)


@pytest.mark.filterwarnings("error")
def test_a_late_timestamp_is_not_a_lost_frame(write):
    found = calcium.read(write("time_s,a\n0,5\n1,6\n2.9,7\n3,8\n4,9\n5,4\n"))
    assert (found.traces.tolist(), found.rate_hz) == ([[5, 6, 7, 8, 9, 4]], 1)


def test_the_rows_of_imagejs_summarize_are_not_read_as_frames(write):
    rows = " ,Label,Mean1,Mean2\n1,a.tif,1,2\n2,a.tif,3,4\n3,Mean,2,3\n4,SD,1,1\n5,Min,1,2\n"
    with pytest.raises(ValueError, match="line 4 is headed 'Mean'"):
        calcium.read(write(rows))
