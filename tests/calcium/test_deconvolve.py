"""The spikes that the default model finds, in simulated and in real traces."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from cytobayes import calcium
from cytobayes.calcium.prepare.pieces import Pieces
from cytobayes.calcium.prepare.scaling import Scaling
from reference.calcium_scenes import QUICK, SCENE, correlation


def slow_indicator(seed=0, frames=6000):
    """At 30 Hz, with a rise of 0.1 s and a decay of 1 s."""
    rng = np.random.default_rng(seed)
    spikes = rng.random(frames) < 0.01
    influx = lfilter([1 - np.exp(-1 / 3)], [1, -np.exp(-1 / 3)], spikes)
    clean = lfilter([1], [1, -np.exp(-1 / 30)], influx)
    return spikes, clean, clean + rng.normal(0, 0.1, frames)


@pytest.mark.parametrize("cut", [True, False])
def test_rise_bleaching_and_missing_frames_are_modelled(cut):
    spikes, clean, trace = slow_indicator(frames=3000)
    bleaching = 3 * np.exp(-np.arange(3000) / 2000)
    trace[np.random.default_rng(1).random(3000) < 0.1] = np.nan
    found = calcium.deconvolve(
        trace + bleaching, rate_hz=30, priors={"latency_s": 0}, cut=cut, **QUICK
    )
    assert found.pieces == (12 if cut else 1)
    assert correlation(*gaussian_filter1d([found.activity[0], spikes], 2)) > 0.95
    assert found.traits["rise_s"][0] == pytest.approx(0.1, rel=0.25)
    assert np.abs(found.baseline - bleaching).mean() < 0.06
    low, high = found.calcium_band(0.9)
    assert np.mean((low <= clean) & (clean <= high)) > 0.75


def test_at_a_high_frame_rate_calls_allow_for_a_spikes_uncertain_frame():
    spikes, _, trace = slow_indicator()
    noisy = trace + np.random.default_rng(1).normal(0, 0.25, trace.size)
    found = calcium.deconvolve(noisy, rate_hz=30, priors={"latency_s": 0}, **QUICK)
    (called,), near = (
        found.spikes(),
        np.convolve(spikes, np.ones(5), "same") > 0,
    )
    assert called.sum() > max(0.8 * spikes.sum(), 2 * found.spikes(0.05, tolerance_s=0).sum())
    assert near[called].mean() > 0.88


def test_a_spike_that_the_latency_puts_between_two_frames_is_called_once():
    spikes, _, trace = slow_indicator(seed=3)
    found = calcium.deconvolve(trace, rate_hz=30, priors={"latency_s": 0.05}, **QUICK)
    assert found.spikes().sum() == pytest.approx(spikes.sum(), rel=0.12)


def test_small_events_from_neuropil_are_not_called():
    (spikes, _, trace), (_, neuropil, _) = slow_indicator(), slow_indicator(seed=1)
    found = calcium.deconvolve(trace + 0.3 * neuropil, rate_hz=30, **QUICK)
    near = np.convolve(spikes, np.ones(9), "same") > 0
    assert near[found.spikes()[0]].mean() > 0.9 > near[found.spikes(least_size=0)[0]].mean()
    assert found.spikes().sum() > 0.9 * spikes.sum()


def test_spikes_are_reported_earlier_by_the_latency():
    _, _, trace = slow_indicator(frames=1000)
    none, three, inferred = (
        calcium.deconvolve(trace, rate_hz=30, priors={"latency_s": s}, **QUICK)
        for s in (0, 0.1, None)
    )
    np.testing.assert_allclose(three.activity[:, :-3], none.activity[:, 3:], atol=1e-12)
    assert inferred.latency_s == pytest.approx(min(inferred.traits["rise_s"][0], 0.05))


def test_bursts_are_not_taken_for_a_slow_rise():
    scene = calcium.simulate(32, 600, events_per_s=0.5, noise=0.6, seed=2)
    found = calcium.deconvolve(scene, seed=1)
    assert np.median(found.traits["rise_s"]) < 0.05
    assert found.spike_probability.sum() > 0.7 * scene.spikes.sum()
    assert correlation(found.activity, scene.spikes) > 0.6


def test_rise_and_decay_do_not_trade_places_in_heavy_noise():
    scene = calcium.simulate(8, 200, noise=2, seed=1)
    priors = {"decay_s": (0.1, 1), "rise_s": (0.05, 0.9)}
    found = calcium.deconvolve(
        scene, priors=priors, chains=8, min_sweeps=500, max_sweeps=500, seed=1
    )
    assert (found.diagnostics.draws["rise"] < found.diagnostics.draws["decay"]).all()


def test_a_slow_rise_does_not_move_spikes_by_a_frame():
    found = calcium.deconvolve(SCENE.traces[0], rate_hz=5, priors={"rise_s": 0.3}, **QUICK)
    assert found.latency_s == 0


@pytest.mark.parametrize("bleaching", [0, 3])
def test_noise_that_grows_with_the_fluorescence_is_measured(bleaching):
    spikes, clean, _ = slow_indicator()
    rest = bleaching * np.linspace(1, 0, clean.size)
    trace = rest + clean + np.random.default_rng(1).normal(0, np.sqrt(0.002 + 0.02 * clean))
    found = calcium.deconvolve(trace, rate_hz=30, **QUICK)
    assert found.traits["shot_noise"][0] > 0.005
    assert found.spike_probability.sum() == pytest.approx(spikes.sum(), rel=0.15)
    assert np.abs(found.calcium + found.baseline - clean - rest).mean() < 0.04


def test_heavy_shot_noise_is_taken_for_spikes_only_if_it_is_not_evened_out():
    spikes, clean, _ = slow_indicator()
    trace = clean + np.random.default_rng(1).normal(0, np.sqrt(0.002 + 0.2 * clean))
    evened, uneven = (
        calcium.deconvolve(trace, rate_hz=30, priors={"shot_noise": on}, **QUICK)
        for on in (True, False)
    )
    assert evened.spike_probability.sum() == pytest.approx(spikes.sum(), rel=0.15)
    assert uneven.spike_probability.sum() > 1.5 * spikes.sum()


def test_even_noise_is_left_alone():
    traces = calcium.simulate(200, 2000, seed=1).traces
    scaling = Scaling.of(traces, calcium.Priors())
    assert np.mean(scaling.growths * scaling.scales > 0.02) < 0.05


def test_a_trace_clipped_at_zero_is_not_taken_to_have_shot_noise():
    found = calcium.deconvolve(SCENE.traces.clip(0), rate_hz=10, **QUICK)
    assert not found.traits["shot_noise"].any()


def test_transients_of_a_frame_or_two_are_not_taken_for_shot_noise():
    scene = calcium.simulate(16, 600, rate_hz=1, decay_s=0.5, events_per_s=0.2, noise=0.05, seed=1)
    found = calcium.deconvolve(scene, **QUICK)
    assert found.activity.sum() == pytest.approx(scene.spikes.sum(), rel=0.15)


def test_busy_firing_in_a_clean_trace_is_taken_for_neither_smoothing_nor_shot_noise():
    scene = calcium.simulate(32, 1000, events_per_s=2, noise=0.05, seed=1)
    found = calcium.deconvolve(scene, **QUICK)
    assert (found.traits["frame_step"] == 1).all()
    assert found.activity.sum() == pytest.approx(scene.spikes.sum(), rel=0.1)


def test_scaling_is_undone_exactly():
    rng = np.random.default_rng(0)
    clean = np.array([slow_indicator(seed)[1] for seed in range(3)]) + np.linspace(1, 0.1, 6000)
    traces = rng.poisson(200 * clean).astype(float)
    scaling = Scaling.of(traces, calcium.Priors())
    assert scaling.growths.all()
    np.testing.assert_allclose(scaling.undo(scaling.apply(traces))[0], traces, atol=1e-3)


def test_a_long_gap_adds_no_spikes_to_the_count_or_the_calls():
    traces = np.insert(SCENE.traces[:8], [150] * 400, np.nan, axis=1)
    found = calcium.deconvolve(traces, rate_hz=10, **QUICK)
    assert not found.spikes(fdr=0.3)[:, 150:549].any()
    assert int(str(found).split("about ")[1].split()[0]) < 1.15 * SCENE.spikes[:8].sum()


@pytest.mark.parametrize(("width", "most"), [(1.2, 1.5), (2, 2.5)])  # a blurred onset can split
def test_smoothed_noise_is_not_taken_for_spikes(width, most):
    spikes, _, trace = slow_indicator()
    found = calcium.deconvolve(gaussian_filter1d(trace, width), rate_hz=30, **QUICK)
    assert found.traits["frame_step"][0] > 1
    assert found.spike_probability.sum() < most * spikes.sum()


def test_a_noiseless_trace_gives_its_spikes():
    scene = calcium.simulate(4, 400, noise=0, drift=0, seed=1)
    found = calcium.deconvolve(scene, **QUICK)
    assert correlation(found.spike_probability, scene.spikes) > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_pure_noise_has_no_called_spikes(seed):
    noise = np.random.default_rng(seed).normal(size=(16, 500))
    found = calcium.deconvolve(noise, rate_hz=10, **QUICK)
    assert not found.spikes().any()
    assert "No event stands out" in " ".join(str(found).split())


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_rise_in_a_very_clean_trace_is_one_spike(seed):
    spikes, clean, _ = slow_indicator(seed)
    trace = clean + np.random.default_rng(1).normal(0, 0.02, clean.size)
    found = calcium.deconvolve(trace, rate_hz=30, seed=seed)
    assert found.spike_probability.sum() == pytest.approx(spikes.sum(), rel=0.1)


@pytest.mark.parametrize(
    ("neurons", "frames"), [(1, 4001), (3, 977), (8, 600), (9, 5000), (1, 100)]
)
def test_pieces_join_up_again(neurons, frames):
    traces = np.random.default_rng(0).normal(size=(neurons, frames))
    pieces = Pieces.for_lanes(neurons, frames, 10)
    assert len(pieces.cut(traces)) == neurons * pieces.count <= 16
    np.testing.assert_array_equal(pieces.join(pieces.cut(traces)), traces)


@pytest.mark.parametrize("name", ["DS31_jGCaMP8m_472180_2", "DS21_Mohar16_jRGECO1a_V1_3"])
def test_activity_follows_electrically_recorded_spikes(real_data, name):
    neuron = np.load(real_data / f"calcium/ground_truth/{name}.npz")
    rate = float(neuron["rate_hz"])
    (activity,) = calcium.deconvolve(neuron["dff"], rate_hz=rate, seed=1).activity
    counts = np.histogram(neuron["spike_times_s"] * rate, np.arange(activity.size + 1) - 0.5)[0]
    assert correlation(*gaussian_filter1d([activity, counts], 0.1 * rate)) > 0.93
