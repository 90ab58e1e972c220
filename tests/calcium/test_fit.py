"""The ensembles that the default model finds, in simulated and in real recordings."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from cytobayes import calcium
from cytobayes.calcium.prepare.proximity import spatial_basis
from reference.calcium_scenes import QUICK, SCENE, correlation


@pytest.fixture(scope="module")
def fit():
    return calcium.fit(SCENE, seed=1)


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
    # In a shorter recording, loners that resemble an ensemble join it in some runs.
    scene = calcium.simulate(30, 900, ensembles=3, events_per_s=0.7, seed=1)
    loners = calcium.simulate(30, 900, ensembles=30, events_per_s=0.7, seed=2).traces
    found = calcium.fit(np.vstack([scene.traces, loners]), rate_hz=10, **QUICK)
    assert adjusted_rand_score(scene.clusters, found.clusters[:30]) > 0.9
    assert found.ensembles.size == 3
    assert (found.correlation > 0.4).all()


def test_ensembles_stand_in_heavy_noise():
    scene = calcium.simulate(60, 300, ensembles=4, events_per_s=0.5, noise=1.3, seed=1)
    longer = QUICK | {"chains": 4, "max_sweeps": 400}  # short chains may leave a stray pair
    tested, untested = (calcium.fit(scene, priors={"chance_margin": z}, **longer) for z in (4, 0))
    assert untested.ensembles.size >= 3
    np.testing.assert_array_equal(tested.clusters, untested.clusters)


def test_one_ensemble_is_found_where_there_is_one():
    found = calcium.fit(calcium.simulate(30, 300, ensembles=1, events_per_s=0.7, seed=2), seed=1)
    assert np.bincount(found.clusters).max() >= 29


def test_a_chain_that_starts_with_one_ensemble_splits_a_long_recording(monkeypatch):
    monkeypatch.setattr("cytobayes.calcium.sampling.start.FIRST_ENSEMBLES", 1)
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


def test_silent_neurons_do_not_hide_in_an_ensemble_with_invisible_spikes():
    scene, silent = calcium.simulate(48, 900, noise=0, drift=0, seed=1), np.arange(48) % 2 == 0
    noise = np.random.default_rng(0).normal(0, 0.2, scene.traces.shape)
    traces = scene.traces * ~silent[:, None] + noise
    found = calcium.fit(traces, scene.locations, rate_hz=10, chains=2, max_sweeps=100, seed=1)
    # In most runs a few silent neurons still get small events, so this holds the rest to none.
    assert (found.alone != silent).sum() <= 3
    assert found.to_pandas()["events_per_s"][silent].median() < 0.1  # the others have 0.4
