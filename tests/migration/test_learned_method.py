import numpy as np
import pandas as pd
import pytest

from cytobayes import migration

QUICK = {"particles": 500, "seed": 1}
LEARNED = {"method": "learned", **QUICK}


def covers(posterior, **truth):
    return all(
        low <= value <= high
        for name, value in truth.items()
        for low, high in [posterior.interval(name, 0.995)]
    )


def test_estimates_are_sharp_and_hold_the_truth_with_some_cells_hidden():
    cells = migration.simulate_experiment(dt=8, seed=3)
    seen = np.random.default_rng(0).random(cells.times.size) < 0.9
    cells = migration.Observations(cells.times[seen], cells.distances[seen])
    fit = migration.fit(cells, dt=8, field_range=300, **QUICK)
    assert (fit.model_probabilities["diffusion"], fit.warnings) == (0, [])
    assert covers(fit.posterior("inward"), b_in=2.1, diffusivity=83, depletion=0.0046)
    assert np.ptp(fit.posterior("inward").interval("diffusivity")) < 100
    assert str(fit).startswith("These cells move with direction")


def test_an_unknown_field_range_is_inferred_so_that_it_biases_nothing():
    cells = migration.simulate_experiment(200, 12, 80, wound=(0, 0), dt=20, seed=2)
    fit = migration.fit(cells, models=["inward"], priors={"b_in": 2.1}, dt=20, **QUICK)
    assert covers(fit.posterior(), diffusivity=83, depletion=0.0046, field_range=300)
    assert fit.warnings == []


def test_cells_that_travel_far_may_have_begun_in_a_small_field():
    truth = {"b_out": 1.7, "depletion": 0.06, "field_range": 60}
    cells = migration.simulate_experiment(b_in=3.5, diffusivity=50, dt=8, seed=1, **truth)
    fit = migration.fit(cells, models=["full"], priors={"b_out": (0, 3)}, dt=8, **QUICK)
    assert cells.distances.max() > 1500
    assert covers(fit.posterior(), **truth)


def test_default_priors_widen_for_cells_that_outrun_them():
    cells = migration.simulate_experiment(
        30, 8, 1, start=(200, 400), b_in=13, diffusivity=50, tracked=True, seed=1
    )
    options = {"models": ["inward"], "dt": 1, **LEARNED}
    fit = migration.fit(cells, priors={"depletion": 0, "diffusivity": (0, 200)}, **options)
    assert covers(fit.posterior(), b_in=13, diffusivity=50)
    assert (fit.settings["rescaled"], fit.warnings) == ({"b_in": 20}, [])

    held = migration.fit(
        cells, priors={"depletion": 0, "b_in": (0, 12), "diffusivity": 50}, **options
    )
    assert "b_in presses on its prior's bound of 12" in " ".join(held.warnings)


def test_default_priors_narrow_for_far_slower_cells():
    # The odds of a drift are near 0.4 under the default priors and near 25 under narrowed ones, so
    # both are about eight times from the 3.2 that counts as directed.
    noise = np.random.default_rng(0).normal(0, 1, 40)
    noise = (noise - noise.mean()) / noise.std(ddof=1)
    moved = 0.11 * (noise - 3 / np.sqrt(40))  # inwards, by 3 standard errors
    cells = migration.Observations(
        np.repeat([0, 1], 40), np.append([200] * 40, 200 + moved), [*range(40)] * 2
    )
    options = {"priors": {"depletion": 0}, "dt": 0.2, "particles": 2000, "seed": 1}
    fit = migration.fit(cells, models=["diffusion", "inward"], method="learned", **options)
    assert fit.settings["rescaled"]["b_in"] < 0.5
    assert fit.directed


def test_hidden_cells_do_not_pass_for_diffusion_where_cells_mix_slowly():
    cells = migration.simulate_experiment(64, 12, 3, start=(0, 600), diffusivity=20, dt=3, seed=1)
    seen = np.random.default_rng(0).random(cells.times.size) < 0.8
    cells = migration.Observations(cells.times[seen], cells.distances[seen])
    fit = migration.fit(cells, models=["diffusion"], total_cells=64, dt=3, **QUICK)
    assert covers(fit.posterior(), diffusivity=20)
    assert fit.warnings == []


def test_diffusion_across_a_line_does_not_read_as_outward_drift():
    steps = np.random.default_rng(0).normal(0, np.sqrt(80), (12, 300, 2))
    places = steps.cumsum(axis=0).reshape(-1, 2)
    cells = migration.Observations.from_positions(
        np.repeat(range(12), 300), places, [(0, 0), (0, 1)]
    )
    options = {"models": ["diffusion", "full"], "priors": {"b_in": 0, "depletion": 0}, "dt": 1}
    fit = migration.fit(cells, **options, **QUICK)
    assert fit.model_probabilities["diffusion"] > 0.5
    assert covers(fit.posterior("diffusion"), diffusivity=40)


def test_a_fit_says_first_that_no_model_fits():
    resting, roaming = (
        migration.simulate([300.0] * 60, range(8), diffusivity=value, seed=1)[0]
        for value in (0.1, 90)
    )
    paths = np.hstack([resting, roaming])
    cells = migration.Observations(np.repeat(range(8), 120), paths.ravel())
    fit = migration.fit(cells, models=["diffusion"], dt=1, **QUICK)
    assert str(fit).startswith("No model fits")


@pytest.mark.parametrize("moving", [0, 30])
def test_tracks_that_rest_on_one_pixel_do_not_read_as_drift(moving):
    paths = migration.simulate(np.full(60, 200), range(8), diffusivity=4, seed=2)[0].round()
    paths[:, moving:] = 200
    cells = migration.Observations(np.repeat(range(8), 60), paths.ravel(), np.tile(range(60), 8))
    assert not migration.fit(cells, dt=1, priors={"depletion": 0}, **QUICK).directed


def test_diffusion_around_a_point_does_not_read_as_outward_drift():
    cells = migration.simulate_experiment(
        150, 6, 10, start=(0, 10), diffusivity=30, wound=(0, 0, 0), dt=5, seed=1
    )
    options = {"models": ["diffusion", "full"], "priors": {"b_in": 0, "depletion": 0}, "dt": 5}
    assert migration.fit(cells, **options, **QUICK).model_probabilities["diffusion"] > 0.5
    as_line = migration.Observations(cells.times, cells.distances)
    assert migration.fit(as_line, **options, **QUICK).model_probabilities["diffusion"] < 0.05


def test_animals_with_their_own_times_and_wounds_share_one_fit():
    truth = {"b_in": 1.5, "diffusivity": 30}
    line = migration.simulate_experiment(40, 5, 3, start=(30, 200), tracked=True, seed=1, **truth)
    rng, square = np.random.default_rng(0), migration.Outline([(0, 0), (40, 0), (40, 40), (0, 40)])
    places = [rng.uniform(-80, 120, (40, 2))]
    for _ in range(12):  # the outline's model again, in NumPy
        away = square.distances(places[-1])
        slope = np.column_stack([square.distances(places[-1] + 1e-4 * e) - away for e in np.eye(2)])
        drift = np.clip(away, 0, 1.5)[:, None] * slope / 1e-4
        places.append(places[-1] - drift + rng.normal(0, np.sqrt(60), (40, 2)))
    outlined = migration.Observations.from_positions(
        np.repeat(range(13), 40), np.vstack(places), square, np.tile(range(40), 13)
    )
    assert (outlined.distances < 0).any()
    fit = migration.fit(
        [line, outlined], models=["inward"], priors={"depletion": 0}, dt=1, **LEARNED
    )
    assert covers(fit.posterior(), **truth)
    assert np.ptp(fit.posterior().interval("b_in")) < 1.2


def test_a_custom_model_is_fitted_beside_the_papers():
    spring = migration.Model("spring", lambda distance, k: -k * (distance - 150), {"k": (0, 0.1)})
    cells = migration.simulate_experiment(
        50, 6, 10, start=(0, 400), model=spring, k=0.04, diffusivity=20, dt=5, seed=1
    )
    fit = migration.fit(cells, models=["diffusion", spring], dt=5, **QUICK)
    assert fit.model_probabilities["spring"] > 0.99
    assert covers(fit.posterior(), k=0.04, diffusivity=20)
    assert len(fit.report().illustrations) == 3


def test_real_neutrophils_show_their_drift_with_tracks_and_nothing_without(real_data):
    table = pd.read_csv(real_data / "migration/mouse_ear_neutrophils.csv")
    assert migration.fit(migration.read(table, tracks=False), seed=1).cannot_tell
    priors = {"depletion": 0, "b_in": (0, 10)}
    fit = migration.fit(migration.read(table), models=["inward"], priors=priors, **LEARNED)
    steps = (
        table.sort_values("time_min").groupby("track_id")[["distance_um", "time_min"]].diff().sum()
    )
    assert fit.posterior().mean("b_in") == pytest.approx(
        -steps.distance_um / steps.time_min, rel=0.2
    )


def test_two_groups_differ_only_in_the_parameter_that_was_changed():
    drug, control = (
        migration.simulate_experiment(
            80, 5, 4, start=(200, 300), b_in=speed, diffusivity=40, tracked=True, seed=speed
        )
        for speed in (1, 3)
    )
    options = {"models": ["inward"], "priors": {"depletion": 0}, "dt": 4, **LEARNED}
    comparison = migration.compare(drug, control, names=("drug", "control"), **options)
    assert np.median(comparison.differences["b_in"]) == pytest.approx(-2, abs=0.8)
    assert comparison.probability_greater("b_in") < 0.01
    assert 0.02 < comparison.probability_greater("diffusivity") < 0.98
    assert "In drug, b_in (µm/min) is lower" in str(comparison)


def test_calibration_shows_that_more_cells_pick_the_true_model_more_often():
    def calibrate(cells):
        design = migration.simulate_experiment(cells, 3, 10, start=(150, 250), seed=1)
        options = {"models": ["diffusion", "inward"], "priors": {"depletion": 0}, "dt": 10}
        return migration.calibrate(
            design, datasets=60, method="paper", particles=100, seed=1, **options
        )

    few, many = calibrate(2), calibrate(100)
    assert many.confusion["inward"]["inward"] > max(0.8, few.confusion["inward"]["inward"])
    assert 0.78 < few.coverage["diffusivity"] <= 0.98
    assert sum(few.confusion["diffusion"].values()) == pytest.approx(1)
