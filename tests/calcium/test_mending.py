"""The faults of real recordings are mended, and nothing else is."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from cytobayes import calcium
from cytobayes.calcium.prepare.mending.mended import Mended
from reference.calcium_scenes import QUICK, SCENE, correlation

LONG = calcium.simulate(16, 900, noise=0.2, seed=1)
FRAMES = np.arange(900)


def mended(traces, rate_hz=10):
    return Mended.of(traces, rate_hz, calcium.Priors())


def assert_finds_the_spikes(found, spikes):
    assert correlation(found.activity, spikes) > 0.87
    assert found.spike_probability.sum() == pytest.approx(spikes.sum(), rel=0.12)


@pytest.mark.parametrize("frames", [[0], [100], [100, 101, 103, 200], range(100, 130), [298, 299]])
@pytest.mark.parametrize("glitch", [lambda y: -15, lambda y: y + 30], ids=["blank", "flash"])
def test_exactly_the_glitches_become_missing(frames, glitch):
    traces, expected = SCENE.traces.copy(), SCENE.traces.copy()
    traces[:, frames], expected[:, frames] = glitch(traces[:, frames]), np.nan
    traces[3, 50] = expected[3, 50] = np.nan
    np.testing.assert_array_equal(mended(traces).traces, expected)


@pytest.mark.parametrize("dark_noise", [0, 0.05])
def test_a_blank_over_half_of_the_recording_becomes_missing(dark_noise):
    blank = (FRAMES > 200) & (FRAMES < 700)
    dark = np.random.default_rng(0).normal(-20, dark_noise, LONG.traces.shape)
    found = mended(np.where(blank, dark, LONG.traces)).traces
    np.testing.assert_array_equal(found, np.where(blank, np.nan, LONG.traces))


def test_a_flash_that_towers_over_one_trace_becomes_missing():
    traces = SCENE.traces.copy()
    traces[4, [100, 200]] += 30
    assert np.argwhere(np.isnan(mended(traces).traces)).tolist() == [[4, 100], [4, 200]]


def test_a_blank_frame_leaves_the_fit_whole_and_is_reported():
    traces = SCENE.traces.copy()
    traces[:, 100] = -15
    found = calcium.fit(traces, rate_hz=10, **QUICK)
    assert correlation(found.activity, SCENE.spikes) > 0.8
    assert found.ensembles.size == 3
    assert "left out of 30 traces, at most 1 in each" in " ".join(str(found).split())
    assert (traces[:, 100] == -15).all()


@pytest.mark.parametrize(
    "baseline",
    [
        2.0 * (FRAMES > 450),
        -20.0 * (FRAMES > 450),
        np.random.default_rng(0).normal(0, 5, (16, 6))[:, FRAMES // 150],
    ],
    ids=["all up", "all down", "each its own"],
)
def test_the_baseline_follows_steps_and_no_frame_is_lost(baseline):
    found = calcium.fit(LONG.traces + baseline, LONG.locations, rate_hz=10, **QUICK)
    assert not np.isnan(found.traces).any()
    assert_finds_the_spikes(found, LONG.spikes)
    assert np.median(np.abs(found.baseline - baseline)) < 0.15
    assert "free to jump" in " ".join(str(found).split())


@pytest.mark.parametrize("frames", [25, 40])
def test_the_baseline_follows_trials_of_a_few_seconds(frames):
    baseline = np.array([0, 3, 6, -3, 2, 5])[FRAMES // frames % 6]
    found = calcium.deconvolve(LONG.traces + baseline, rate_hz=10, **QUICK)
    kept = ~np.isnan(found.traces).any(axis=0)
    assert kept[baseline < 5].all()  # the brightest trials cannot be told from flashes
    assert correlation(found.activity[:, kept], LONG.spikes[:, kept]) > 0.87


def test_a_shared_stimulus_with_a_slow_decay_is_not_taken_for_a_new_trial():
    rng = np.random.default_rng(0)
    spikes = rng.random((16, 900)) < np.where(FRAMES % 130 == 50, 0.9, 0.005)
    traces = lfilter([1], [1, -0.975], spikes) + rng.normal(0, 0.15, spikes.shape)
    assert_finds_the_spikes(calcium.deconvolve(traces, rate_hz=10, **QUICK), spikes)


@pytest.mark.parametrize("height", [4, -4])
def test_steps_are_followed_in_one_trace_that_is_cut_into_pieces(height):
    scene = calcium.simulate(1, 3000, noise=0.15, seed=1)
    trace = scene.traces + height * (np.arange(3000) // 700 % 2)
    trace[:, 1395:1405] = np.nan
    found = calcium.deconvolve(trace, rate_hz=10, **QUICK)
    assert found.pieces > 1
    assert_finds_the_spikes(found, scene.spikes)


def test_a_step_near_the_end_of_a_window_is_followed_beside_a_constant_trace():
    traces = LONG.traces + 5 * (FRAMES > 430)
    traces[0] = 1
    found = calcium.fit(traces, rate_hz=10, window=[(200, 450)], **QUICK).windows[0]
    assert correlation(found.activity[1:], LONG.spikes[1:, 200:450]) > 0.87


@pytest.mark.parametrize(("depth", "onset"), [(3, 1.5), (15, 1.5), (15, 0.1)])
def test_the_recovery_of_a_dimmed_field_is_not_taken_for_spikes(depth, onset):
    dimming = gaussian_filter1d(1.0 * (FRAMES % 200 // 10 == 7), onset)
    gains = np.random.default_rng(0).uniform(0.5, 1.5, (16, 1))
    found = calcium.deconvolve(LONG.traces - depth * gains * dimming, rate_hz=10, **QUICK)
    clear = gaussian_filter1d(dimming, 2) < 1e-4
    assert np.isnan(found.traces[:, dimming > 0.5]).all()
    assert not np.isnan(found.traces[:, clear]).any()
    assert correlation(found.activity[:, clear], LONG.spikes[:, clear]) > 0.87
    assert found.spike_probability.sum() == pytest.approx(LONG.spikes.sum(), rel=0.12)


@pytest.mark.parametrize("analyse", [calcium.fit, calcium.deconvolve])
@pytest.mark.parametrize("traces", [LONG.traces, calcium.simulate(1, 3000, seed=1).traces])
def test_traces_that_are_upside_down_are_refused(analyse, traces):
    with pytest.raises(ValueError, match=r"upside down.*by -1"):
        analyse(100 - traces, rate_hz=10)


@pytest.mark.parametrize(
    "shared",
    [
        -20 * np.exp(-(((FRAMES - 430) / 5) ** 2)),
        -30 * np.exp(-FRAMES / 20),
        -20.0 * (FRAMES > 470),
        20 * np.exp(-((FRAMES + 30) % 100) / 8),
    ],
    ids=["a dip", "a lamp warming up", "a step", "a stimulus"],
)
def test_what_befalls_a_silent_field_does_not_make_it_upside_down(shared):
    rng = np.random.default_rng(0)
    gains = rng.lognormal(0, 0.5, (60, 1)) * (rng.random((60, 1)) < 0.7)
    found = mended(gains * shared + rng.normal(size=(60, 900)))
    assert np.isnan(found.traces).mean() < 0.05


def test_calcium_may_jump_where_trials_were_joined():
    scene = calcium.simulate(60, 900, noise=0.05, events_per_s=1, seed=1)
    breaks = mended(scene.traces[:, FRAMES // 60 % 3 == 0]).breaks
    frames, neurons = np.unique(breaks[breaks[:, 2] > 0, 1], return_counts=True)
    assert frames[neurons == 60].tolist() == [60, 120, 180, 240]


def test_a_long_bout_of_firing_is_not_taken_for_a_step():
    rng = np.random.default_rng(0)
    spikes = rng.random((16, 900)) < np.where(FRAMES // 200 % 2, 0.3, 0.01)
    traces = lfilter([1], [1, -0.9], spikes) + rng.normal(0, 0.15, spikes.shape)
    assert_finds_the_spikes(calcium.deconvolve(traces, rate_hz=10, **QUICK), spikes)


@pytest.mark.parametrize("floor", [0, 0.2])
def test_noise_clipped_at_a_floor_is_not_taken_for_spikes(floor):
    traces = LONG.traces.clip(floor)
    found = calcium.deconvolve(traces, rate_hz=10, **QUICK)
    assert_finds_the_spikes(found, LONG.spikes)
    assert np.median(found.traits["noise"]) == pytest.approx(0.2, rel=0.2)
    np.testing.assert_array_equal(found.traces, traces)


def test_saturated_frames_become_missing():
    found = mended(LONG.traces.clip(max=2)).traces
    np.testing.assert_array_equal(np.isnan(found), LONG.traces >= 2)


@pytest.mark.parametrize("gain", [2, 5, 100])
def test_coarse_counts_are_left_alone(gain):
    counts = np.rint(gain * LONG.traces)
    assert np.mean(mended(counts).traces != counts) < 0.001


@pytest.mark.parametrize("mean", [1, 20])
def test_photon_counts_are_left_alone(mean):
    counts = np.random.default_rng(0).poisson(mean, (16, 900)).astype(float)
    assert np.mean(mended(counts).traces != counts) < 0.001


@pytest.mark.parametrize("stored", [np.asarray, lambda y: np.rint(500 * y)])
def test_frames_that_were_repeated_to_raise_the_rate_are_not_taken_for_spikes(stored):
    found = calcium.deconvolve(np.repeat(stored(LONG.traces), 3, axis=1), rate_hz=30, **QUICK)
    assert np.isnan(found.traces).mean() == pytest.approx(2 / 3, abs=0.01)
    assert found.spike_probability.sum() == pytest.approx(LONG.spikes.sum(), rel=0.2)


@pytest.mark.parametrize("decay_s", [0.08, 0.8])
@pytest.mark.parametrize("noise", [0, 0.01, 0.3])
def test_synchronous_spikes_and_bleaching_are_no_glitches(decay_s, noise):
    (trace,) = calcium.simulate(1, 2000, noise=0, drift=0, decay_s=decay_s, seed=1).traces
    traces = trace + np.linspace(3, 0, 2000) + np.random.default_rng(0).normal(0, noise, (8, 2000))
    np.testing.assert_array_equal(mended(traces).traces, traces)


def test_real_recordings_have_no_glitches_and_few_breaks(real_data):
    paths = [*real_data.glob("calcium/ground_truth/*.npz"), *real_data.glob("calcium/pop*/*.npz")]
    paths = [path for path in paths if not path.stem.endswith("_tail")]  # behaviour, not traces
    assert paths
    for path in paths:
        with np.load(path) as file:
            traces = np.atleast_2d(file["dff" if "dff" in file else "traces"]).astype(float)
            found = mended(traces, float(file["rate_hz"]))
        np.testing.assert_array_equal(found.traces, traces)
        assert len(found.breaks) < 0.005 * traces.size


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 5), st.integers(2, 60)),
        elements=st.sampled_from([np.nan, 0, 1, 2, -1e150, 1e150, 1e-300]) | st.floats(-9, 9),
    )
)
def test_any_traces_are_mended_without_a_warning_or_an_infinity(traces):
    try:
        found = mended(traces)
    except ValueError as refusal:
        assume("upside down" not in str(refusal))
        raise
    assert not np.isinf(found.traces).any()
    assert not (found.traces > traces).any()
    assert np.isfinite(found.breaks).all()
    assert (found.breaks[:, 1] > 0).all()
