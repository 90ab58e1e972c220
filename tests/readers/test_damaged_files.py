"""A truncated or damaged file gives a sound answer or a ValueError that names it."""

import warnings

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from cytobayes import calcium
from cytobayes.calcium.io import isolation
from cytobayes.migration.io import read_positions, read_sightings, read_wound
from readers import samples


def in_suite2p(path):
    return samples.suite2p_folder(path.parent) / path.name


def beside_results(path):
    samples.roi_set(path)
    return samples.text(path.with_name("Results.csv"), samples.MULTI_MEASURE)


def beside_traces(path):
    rows = "".join(f"{name},accepted,1,2\n" for name in "abc")
    samples.text(path, f"Name,Status,CentroidX,CentroidY\n{rows}")
    return samples.text(path.with_name("cells.csv"), samples.PLAIN_TRACES)


def table(content):
    return lambda path: samples.text(path, content)


# The file to damage: a function that writes it and returns the path to read, and the reader.
FILES = {
    "spots.csv": (table(samples.PLAIN), read_positions),
    "sightings.csv": (table(samples.PLAIN), read_sightings),
    "wound.csv": (table("x_um,y_um\n0.5,1\n90,2.5\n80,70\n3,60\n"), read_wound),
    "spots.xml": (samples.trackmate_session, read_positions),
    "spots.xlsx": (samples.imaris_workbook, read_positions),
    "spots.xls": (samples.imaris_workbook, read_positions),
    "traces.csv": (table(samples.PLAIN_TRACES), calcium.read),
    "Results.csv": (table(samples.MULTI_MEASURE), calcium.read),
    "RoiSet.zip": (beside_results, calcium.read),
    "cells-props.csv": (beside_traces, calcium.read),
    "traces.npy": (samples.npy, calcium.read),
    "traces.npz": (samples.npz, calcium.read),
    **dict.fromkeys(["F.npy", "iscell.npy", "stat.npy", "ops.npy"], (in_suite2p, calcium.read)),
}
ISOLATED_FILES = {
    "Fall.mat": (samples.fall_mat, calcium.read),
    "results.hdf5": (samples.caiman, calcium.read),
    "session.nwb": (samples.nwb, calcium.read),
}
WRECKAGE = st.binary(min_size=1, max_size=8) | st.text(',;\t\n".-e09', min_size=1).map(str.encode)


def outcome(read, path):
    """The values read, or None after a clear refusal."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            found = read(path)
        except ValueError as refusal:
            message = str(refusal)
        else:
            return sound_values(found, " ".join(str(warning.message) for warning in caught))
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return None


def sound_values(found, cautions):
    if not isinstance(found, calcium.Recording):
        is_wound = isinstance(found, np.ndarray)
        values = found if is_wound else found.filter(["time", "x", "y"]).to_numpy()
        assert np.isfinite(values).all()
        return values
    assert not np.isinf(found.traces).any()
    assert "missing" in cautions or not np.isnan(found.traces).any()
    assert len(found.names) == len(found.traces)
    assert found.locations is None or np.isfinite(found.locations).all()
    assert found.rate_hz is None or 0 < found.rate_hz < np.inf
    return found.traces.T


def prepare(folder, name):
    write, read = (FILES | ISOLATED_FILES)[name]
    path = write(folder / name)
    return (folder / name).read_bytes(), lambda: outcome(read, path)


@pytest.mark.parametrize("name", FILES | ISOLATED_FILES)
@pytest.mark.usefixtures("in_process")
def test_a_truncated_file_gives_its_first_rows_or_is_refused(tmp_path, name):
    content, read = prepare(tmp_path, name)
    whole = read()

    @given(st.integers(0, len(content) - 1))
    def check(length):
        (tmp_path / name).write_bytes(content[:length])
        if (part := read()) is not None:
            rows = len(part) - 1  # text cut within its last number looks whole
            np.testing.assert_array_equal(part[:rows], whole[:rows, : part.shape[1]])

    check()


@pytest.mark.parametrize("name", [*FILES, "Fall.mat", "results.hdf5"])
def test_a_damaged_file_gives_sound_values_or_is_refused(tmp_path, name):
    content, read = prepare(tmp_path, name)

    @settings(max_examples=2 if name in ISOLATED_FILES else settings().max_examples)
    @given(st.randoms(use_true_random=True), WRECKAGE)
    def check(random, wreckage):
        at = random.randrange(len(content))
        (tmp_path / name).write_bytes(content[:at] + wreckage + content[at + len(wreckage) :])
        read()

    check()


def test_a_matlab_file_that_crashes_scipy_is_refused(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"F": samples.TRACES})
    content = bytearray(path.read_bytes())
    content[content.index(samples.TRACES[0, 0].tobytes()) - 8] = 0  # the type of the numbers
    path.write_bytes(content)
    with pytest.raises(ValueError, match="a.mat: cannot be read"):
        calcium.read(path)


def test_a_reader_that_gives_no_answer_in_time_is_stopped(tmp_path, monkeypatch):
    content = samples.nwb(path := tmp_path / "a.nwb").read_bytes()
    heap = content.index(b"GCOL") + 16  # HDF5 loops on a heap of empty objects
    path.write_bytes(content[:heap] + bytes(512) + content[heap + 512 :])
    monkeypatch.setattr(isolation, "PATIENCE_SECONDS", 0.5)
    with pytest.raises(ValueError, match="a.nwb: .*gave no answer"):
        calcium.read(path)


def test_results_warnings_and_errors_come_back_from_the_readers_process(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"F": samples.TRACES.T})
    with pytest.warns(UserWarning, match="30 neurons by 3 frames"):
        np.testing.assert_array_equal(calcium.read(path).traces, samples.TRACES.T)
    with pytest.raises(ValueError, match="a.mat: has no variable 'G'"):
        calcium.read(path, series="G")
