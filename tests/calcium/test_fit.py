"""What the default model finds, in simulated and in real recordings."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score

from cytobayes import calcium
from cytobayes.calcium.problem import Pieces
from cytobayes.calcium.scaling import Scaling
from cytobayes.calcium.space import spatial_basis

SCENE = calcium.simulate(30, 300, ensembles=3, events_per_s=0.7, seed=1)
QUICK = {"chains": 2, "warmup": 150, "max_sweeps": 150, "seed": 1, "threads": 1}


@pytest.fixture(scope="module")
def fit():
    return calcium.fit(SCENE, seed=1)


def correlation(first, second):
    return np.corrcoef(np.ravel(first), np.ravel(second))[0, 1]


def test_a_default_fit_converges_on_the_true_ensembles_and_spikes(fit):
    assert fit.converged
    assert adjusted_rand_score(SCENE.clusters, fit.clusters) > 0.9
    assert fit.ensemble_count.argmax() == 3
    assert correlation(fit.spike_probability, SCENE.spikes) > 0.85
    assert np.median(fit.traits["decay_s"]) == pytest.approx(0.8, rel=0.15)
    assert np.median(fit.traits["noise"]) == pytest.approx(0.3, rel=0.15)
    together = SCENE.clusters[:, None] == SCENE.clusters
    assert fit.similarity[together].mean() > 0.9 > 0.1 > fit.similarity[~together].mean()


def test_spike_probabilities_are_calibrated_and_calls_keep_their_error_rate(fit):
    bins = np.digitize(fit.spike_probability, [0.02, 0.2, 0.5, 0.8, 0.98])
    for inside in (bins == index for index in range(6)):
        chances = fit.spike_probability[inside]
        assert (
            abs(SCENE.spikes[inside].sum() - chances.sum())
            < 4 * np.sqrt(chances @ (1 - chances)) + 2
        )
    for fdr in (0.05, 0.2):
        assert 1 - SCENE.spikes[fit.spikes(fdr, tolerance_s=0)].mean() == pytest.approx(
            fdr, abs=0.04
        )


def test_firing_curves_follow_their_members_spikes(fit):
    for label, curve, low, high in zip(fit.ensembles, fit.firing, *fit.firing_band, strict=True):
        assert correlation(curve, SCENE.spikes[fit.clusters == label].mean(axis=0)) > 0.75
        assert np.mean((low <= curve) & (curve <= high)) > 0.95


def assert_no_ensembles(found):
    assert found.ensembles.size == found.firing.size == 0
    assert (found.similarity == np.eye(len(found.names))).all()
    assert found.ensemble_count.tolist() == [1]
    assert "No neurons fire together" in " ".join(str(found).split())


def test_independent_bursty_neurons_with_shared_gaps_form_groups_but_no_ensemble(tmp_path):
    loners = calcium.simulate(30, 400, ensembles=30, events_per_s=0.7, seed=1).traces
    loners[:, 100:300] = np.nan
    assert calcium.fit(loners, rate_hz=10, priors={"chance_margin": 0}, **QUICK).ensembles.size
    found = calcium.fit(loners, SCENE.locations, rate_hz=10, **QUICK)
    assert_no_ensembles(found)
    found.report().write(tmp_path)


def test_real_traces_shifted_against_each_other_have_no_ensemble(real_data):
    recording = calcium.read(real_data / "calcium/populations/zebrafish_hindbrain.npz")
    rng, rate = np.random.default_rng(1), recording.rate_hz
    shifted = [np.roll(trace, rng.integers(trace.size))[:300] for trace in recording.traces[::2]]
    assert_no_ensembles(calcium.fit(shifted, rate_hz=rate, **QUICK))
    assert calcium.fit(recording.traces[::2, :300], rate_hz=rate, **QUICK).ensembles.size > 2


def test_ensembles_stand_among_independent_neurons():
    loners = calcium.simulate(30, 300, ensembles=30, events_per_s=0.7, seed=2).traces
    found = calcium.fit(np.vstack([SCENE.traces, loners]), rate_hz=10, **QUICK)
    assert adjusted_rand_score(SCENE.clusters, found.clusters[:30]) > 0.9
    assert found.ensembles.size == 3
    assert (found.correlation > 0.4).all()


def test_ensembles_stand_in_heavy_noise():
    scene = calcium.simulate(60, 300, ensembles=4, events_per_s=0.5, noise=1.3, seed=1)
    tested, untested = (calcium.fit(scene, priors={"chance_margin": z}, **QUICK) for z in (3, 0))
    assert untested.ensembles.size >= 3
    np.testing.assert_array_equal(tested.clusters, untested.clusters)


def test_one_ensemble_is_found_where_there_is_one():
    found = calcium.fit(calcium.simulate(30, 300, ensembles=1, events_per_s=0.7, seed=2), seed=1)
    assert np.bincount(found.clusters).max() >= 29


def test_a_chain_that_starts_with_one_ensemble_splits_a_long_recording(monkeypatch):
    monkeypatch.setattr("cytobayes.calcium.start.FIRST_ENSEMBLES", 1)
    scene = calcium.simulate(32, 2000, ensembles=3, seed=3)
    found = calcium.fit(scene, **QUICK | {"chains": 1, "max_sweeps": 20})
    assert adjusted_rand_score(scene.clusters, found.clusters) == 1


def test_units_and_offsets_change_nothing():
    gains = np.logspace(-6, 6, 30)[:, None]
    other = replace(SCENE, traces=gains * (SCENE.traces + 50), locations=SCENE.locations / 1e3 - 7)
    plain, scaled = (calcium.fit(scene, **QUICK) for scene in (SCENE, other))
    assert adjusted_rand_score(plain.clusters, scaled.clusters) > 0.9
    assert correlation(plain.activity, scaled.activity / gains) > 0.97
    np.testing.assert_allclose(scaled.baseline / gains - 50, plain.baseline, atol=0.2)


def test_constant_and_empty_neurons_are_reported_and_disturb_nothing():
    traces = np.vstack([np.full(300, 7.0), SCENE.traces, np.full(300, np.nan)])
    locations = np.vstack([[1e4, 0], SCENE.locations, [0, 1e4]])
    found, plain = calcium.fit(traces, locations, rate_hz=10, **QUICK), calcium.fit(SCENE, **QUICK)
    assert found.status == ("constant", *["ok"] * 30, "empty")
    np.testing.assert_array_equal(found.clusters, [-1, *plain.clusters, -1])
    np.testing.assert_array_equal(found.activity[1:-1], plain.activity)
    assert not found.spike_probability[[0, -1]].any()
    assert "Left out as constant: 0. Left out as empty: 31." in " ".join(str(found).split())


@pytest.mark.parametrize(
    "options",
    [
        {"locations": None},
        {"locations": np.ones((30, 3))},
        {"locations": SCENE.locations.round(-3)[:, 0]},
        {"proximity": np.exp(-np.abs(np.subtract.outer(*[SCENE.locations[:, 0]] * 2)) / 100)},
        {"priors": calcium.Priors.poster(), "locations": SCENE.locations},
        {
            "priors": {"time_kernel": "matern12", "spatial_kernel": "exponential"},
            "locations": SCENE.locations,
        },
        {"priors": {"time_kernel": "matern52", "spatial_length": 50}, "locations": SCENE.locations},
    ],
)
def test_other_kernels_and_layouts_find_the_ensembles(options):
    found = calcium.fit(SCENE.traces, rate_hz=10, **options | QUICK)
    assert adjusted_rand_score(SCENE.clusters, found.clusters) > 0.8


def test_the_posters_model_has_one_decay_one_noise_and_flat_baselines():
    found = calcium.fit(SCENE, priors=calcium.Priors.poster(), **QUICK)
    assert np.ptp(found.traits["decay_s"]) == np.ptp(found.traits["noise"]) == 0
    assert np.ptp(found.baseline, axis=1).max() < 1e-3
    assert found.traits["rise_s"].max() < 1e-9


def test_a_fixed_value_stays_fixed():
    priors = {"decay_s": 2.0, "decay_spread": 0, "max_ensembles": 2}
    found = calcium.fit(SCENE, priors=priors, **QUICK)
    np.testing.assert_allclose(found.traits["decay_s"], 2)
    assert len(found.ensembles) == 2


def test_one_neuron_works():
    found = calcium.fit(SCENE.traces[0], [[3, 4]], rate_hz=10, **QUICK)
    assert (found.clusters.tolist(), found.similarity.tolist()) == ([0], [[1]])
    assert correlation(found.spike_probability, SCENE.spikes[0]) > 0.7


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
def test_the_spatial_basis_factors_the_proximity_matrix(kernel):
    priors = calcium.Priors(spatial_kernel=kernel, spatial_length=200)
    basis = spatial_basis(30, SCENE.locations, None, priors)
    apart = np.linalg.norm(SCENE.locations[:, None] - SCENE.locations, axis=2) / 200
    expected = np.exp(-(apart**2) / 2 if kernel == "gaussian" else -apart)
    assert np.abs(basis @ basis.T - expected).mean() < 0.01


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
def test_noise_that_grows_with_the_fluorescence_is_measured_and_not_taken_for_spikes(bleaching):
    spikes, clean, _ = slow_indicator()
    rest = bleaching * np.linspace(1, 0, clean.size)
    trace = rest + clean + np.random.default_rng(1).normal(0, np.sqrt(0.002 + 0.02 * clean))
    found, uneven = (
        calcium.deconvolve(trace, rate_hz=30, priors={"shot_noise": on}, **QUICK)
        for on in (True, False)
    )
    assert found.traits["shot_noise"][0] > 0.005
    errors = [abs(fit.spike_probability.sum() - spikes.sum()) for fit in (found, uneven)]
    assert errors[0] < min(errors[1], 0.15 * spikes.sum())
    assert np.abs(found.calcium + found.baseline - clean - rest).mean() < 0.04


def test_even_noise_is_left_alone():
    traces = calcium.simulate(200, 2000, seed=1).traces
    scaling = Scaling.of(traces, calcium.Priors())
    assert np.mean(scaling.growths * scaling.scales > 0.02) < 0.05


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


def test_pure_noise_has_no_called_spikes():
    noise = np.random.default_rng(0).normal(size=(16, 500))
    assert calcium.deconvolve(noise, rate_hz=10, **QUICK).spikes().sum() <= 1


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
