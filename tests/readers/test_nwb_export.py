"""Results go into a valid copy of the source file, beside the regions that they belong to."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cytobayes import calcium
from readers import samples

pynwb = pytest.importorskip("pynwb")


def spikes(**changes):
    values = np.random.default_rng(0).random((2, 2, 30))
    fields = {"spike_probability": values[0], "activity": values[1], "names": ("12", "10")}
    return SimpleNamespace(**fields | changes)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return samples.nwb(tmp_path_factory.mktemp("nwb") / "source.nwb")


@pytest.mark.usefixtures("in_process")
def test_a_fit_is_added_to_a_valid_copy(source, tmp_path):
    before, copy = source.read_bytes(), tmp_path / "results.nwb"
    fit = spikes(clusters=np.array([1, 0]), similarity=np.array([[1, 0.2], [0.2, 1]]))
    calcium.write_nwb(fit, source, copy)

    assert source.read_bytes() == before
    assert pynwb.validate(path=str(copy)) == []
    assert_array_equal(calcium.read(copy).traces, calcium.read(source).traces)
    with pynwb.NWBHDF5IO(copy) as io:
        results = io.read().processing["cytobayes"]
        for name in ("spike_probability", "activity"):
            assert_array_equal(results[name].data, getattr(fit, name).T)
            assert (results[name].rate, list(results[name].rois.data)) == (20, [2, 0])
        assert_array_equal(results["ensembles"]["roi"].data, [2, 0])
        assert_array_equal(results["ensembles"]["ensemble"].data, fit.clusters)
        assert_array_equal(results["ensembles"]["similarity"].data, fit.similarity)


def test_a_deconvolution_keeps_the_sources_timestamps(tmp_path):
    times = 5 + np.arange(30) / 10
    source = samples.nwb(tmp_path / "source.nwb", timestamps=times)
    calcium.write_nwb(spikes(), source, tmp_path / "results.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "results.nwb") as io:
        results = io.read().processing["cytobayes"]
        assert_array_equal(results["activity"].timestamps, times)
        assert "ensembles" not in results.data_interfaces


@pytest.mark.usefixtures("in_process")
def test_frames_put_in_for_lost_ones_are_left_out_again(tmp_path):
    frames = np.delete(np.arange(32), [7, 8])
    source = samples.nwb(tmp_path / "source.nwb", timestamps=frames / 10)
    with pytest.warns(UserWarning, match="2 missing frame"):
        assert_array_equal(calcium.read(source).traces[0, frames], samples.TRACES[0])
    values = np.random.default_rng(0).random((2, 32))
    fit = spikes(spike_probability=values, activity=values)
    calcium.write_nwb(fit, source, tmp_path / "results.nwb")
    with pynwb.NWBHDF5IO(tmp_path / "results.nwb") as io:
        assert_array_equal(io.read().processing["cytobayes"]["activity"].data, values.T[frames])


def test_nothing_is_overwritten_unasked(source, tmp_path):
    earlier = samples.text(tmp_path / "results.nwb", "earlier")
    with pytest.raises(ValueError, match="overwrite=True"):
        calcium.write_nwb(spikes(), source, earlier)
    with pytest.raises(ValueError, match="is the source"):
        calcium.write_nwb(spikes(), source, source, overwrite=True)
    assert earlier.read_text() == "earlier"
    calcium.write_nwb(spikes(), source, earlier, overwrite=True)
    assert earlier.stat().st_size > source.stat().st_size


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"names": ("10", "11")}, "no accepted neuron called 11"),
        ({"spike_probability": np.zeros((2, 29))}, "30 frames, but the fit has 29"),
    ],
)
def test_a_fit_of_other_data_leaves_no_file(source, tmp_path, changes, cause):
    with pytest.raises(ValueError, match=cause):
        calcium.write_nwb(spikes(**changes), source, tmp_path / "results.nwb")
    assert not list(tmp_path.iterdir())


def test_what_is_not_a_fit_is_refused(source, tmp_path):
    with pytest.raises(ValueError, match="fit is a ndarray"):
        calcium.write_nwb(samples.TRACES, source, tmp_path / "results.nwb")
