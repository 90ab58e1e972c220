"""Blank frames and flashes are left out, and nothing else is."""

import numpy as np
import pytest

from cytobayes import calcium
from cytobayes.calcium.glitches import without_glitches
from reference.calcium_scenes import QUICK, SCENE, correlation


@pytest.mark.parametrize("frames", [[0], [100], [100, 101, 103, 200], range(100, 130), [298, 299]])
@pytest.mark.parametrize("glitch", [lambda y: -15, lambda y: y + 30], ids=["blank", "flash"])
def test_exactly_the_glitches_become_missing(frames, glitch):
    traces, expected = SCENE.traces.copy(), SCENE.traces.copy()
    traces[:, frames], expected[:, frames] = glitch(traces[:, frames]), np.nan
    traces[3, 50] = expected[3, 50] = np.nan
    np.testing.assert_array_equal(without_glitches(traces), expected)


def test_a_flash_that_towers_over_one_trace_becomes_missing():
    traces = SCENE.traces.copy()
    traces[4, [100, 200]] += 30
    assert np.argwhere(np.isnan(without_glitches(traces))).tolist() == [[4, 100], [4, 200]]


def test_a_blank_frame_leaves_the_fit_whole_and_is_reported():
    traces = SCENE.traces.copy()
    traces[:, 100] = -15
    found = calcium.fit(traces, rate_hz=10, **QUICK)
    assert correlation(found.activity, SCENE.spikes) > 0.8
    assert found.ensembles.size == 3
    assert "left out of 30 traces, at most 1 in each" in " ".join(str(found).split())
    assert (traces[:, 100] == -15).all()


@pytest.mark.parametrize("decay_s", [0.08, 0.8])
@pytest.mark.parametrize("noise", [0, 0.01, 0.3])
def test_synchronous_spikes_and_bleaching_are_no_glitches(decay_s, noise):
    (trace,) = calcium.simulate(1, 2000, noise=0, drift=0, decay_s=decay_s, seed=1).traces
    traces = trace + np.linspace(3, 0, 2000) + np.random.default_rng(0).normal(0, noise, (8, 2000))
    assert not np.isnan(without_glitches(traces)).any()


def test_real_recordings_have_no_glitches(real_data):
    folder = real_data / "calcium"
    recordings = [np.load(path)["dff"][None] for path in folder.glob("ground_truth/*.npz")]
    recordings += [np.load(path)["traces"] for path in folder.glob("populations/*.npz")]
    assert recordings
    for traces in recordings:
        assert np.isnan(without_glitches(traces.astype(float))).sum() == np.isnan(traces).sum()
