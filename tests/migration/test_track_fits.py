"""What the default fit of tracks says, on cells from simulators that are not its own model."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cytobayes
from cytobayes import migration

TUMBLERS = Path(__file__).parents[2] / "bench/tumblers.py"
MODELS = ["diffusion", "inward"]
FAR_LINE = [(400, 0), (400, 1)]


def wandering(seed, velocity=lambda here, frame: 0, cells=60, frames=30, noise=2, reach=100):
    """(frames, cells, 2) of Brownian cells, seen once a minute."""
    rng = np.random.default_rng(seed)
    path = [rng.uniform(-reach, reach, (cells, 2))]
    for frame in range(frames - 1):
        path.append(path[-1] + velocity(path[-1], frame) + rng.normal(0, noise, (cells, 2)))
    return np.array(path)


def inwards(speed):
    return lambda here, frame: -speed * here / np.linalg.norm(here, axis=1, keepdims=True)


def steady(*velocity):
    return lambda here, frame: np.array(velocity)


def fit_of(path, wound=(0, 0), seen=None, jitter=0, **options):
    """A cell that is lost and found again keeps its track."""
    frame, cell = np.nonzero(np.ones(path.shape[:2], bool) if seen is None else seen)
    times = frame + np.random.default_rng(0).uniform(0, jitter, frame.size)
    cells = migration.Observations.from_positions(times, path[frame, cell], wound, cell)
    return migration.fit(cells, **{"particles": 1000, "seed": 1} | options)


def score(fit, name, truth):
    return (fit.motion.mean(name) - truth) / fit.motion.samples[name].std()


@pytest.mark.parametrize(("speed", "way"), [(1, "towards the wound"), (-1, "away from the wound")])
def test_the_verdict_says_which_way_the_cells_drift(speed, way):
    fit = fit_of(wandering(0, inwards(speed)))
    assert fit.directed is True
    assert f"they drift {way} at" in fit.answer
    assert "receptor" not in fit.answer
    assert fit.motion.mean("drift") == pytest.approx(speed, abs=0.2)
    assert fit.posterior().mean("diffusivity") == pytest.approx(2, rel=0.35)


def test_diffusion_through_a_window_is_not_called_directed():
    fits = []
    for seed in range(8):
        path = wandering(seed, cells=500, noise=3)
        stayed = np.cumprod((abs(path) < 45).all(axis=2), axis=0).astype(bool)
        fits.append(fit_of(path, seen=stayed))
    assert sum(fit.directed is True for fit in fits) <= 1
    assert abs(np.mean([score(fit, "drift", 0) for fit in fits])) < 1.2


def test_cells_that_move_at_random_get_a_bound_on_their_drift():
    fit = fit_of(wandering(1, cells=200), None)
    assert fit.directed is False
    assert fit.answer.startswith("These cells move at random. Any drift is under 0.")


def test_cells_that_stream_past_a_wound_do_not_move_at_random():
    fit = fit_of(wandering(1, steady(0, 1), cells=150), FAR_LINE)
    assert fit.directed is None
    assert "The whole field flows" in fit.answer
    assert fit.motion.mean("flow_y") == pytest.approx(1, abs=0.15)


def test_a_flow_over_a_wound_is_not_a_drift():
    fit = fit_of(wandering(1, steady(1.5, 0), cells=150), (40, 0))
    assert fit.directed is None
    assert abs(score(fit, "drift", 0)) < 3.5


@pytest.mark.parametrize(("sign", "way"), [(1, "along"), (-1, "against")])
def test_a_drift_is_measured_along_a_given_direction(sign, way):
    fit = fit_of(wandering(2, steady(0.6, 0.8)), migration.Direction((3 * sign, 4 * sign)))
    assert f"{way} the given direction at" in fit.answer
    assert fit.motion.mean("drift") == pytest.approx(sign, abs=0.2)


@pytest.mark.parametrize("wound", [None, migration.Direction((1, 0))])
@pytest.mark.parametrize("noise", [0.01, 0.2, 1])
def test_a_drift_far_above_the_noise_is_found_sharply(noise, wound):
    fit = fit_of(wandering(3, steady(3, 0), cells=30, noise=noise), wound)
    assert fit.directed is True
    assert fit.motion.interval("drift" if wound else "flow_x") == pytest.approx(
        (3, 3), abs=0.002 + noise / 4
    )


def test_directions_that_cells_keep_to_themselves_are_not_a_shared_one():
    scores = []
    for seed in range(12):
        own = np.random.default_rng([seed, 1]).normal(0, 2, (30, 2))
        fit = fit_of(wandering(seed, lambda *_, own=own: own, cells=30, noise=1), None)
        scores += [score(fit, name, 0) for name in ("flow_x", "flow_y")]
    assert np.sqrt(np.mean(np.square(scores))) < 1.7  # over 2 if each step is fresh evidence


@pytest.mark.parametrize(
    ("velocity", "wound"),
    [
        (lambda here, frame: np.array([0, np.sign(frame - 14)]), None),
        (lambda here, frame: np.sign(frame - 14) * inwards(1)(here, frame), (0, 0)),
    ],
)
def test_a_drift_that_turns_round_is_not_called_random(velocity, wound):
    fit = fit_of(wandering(4, velocity, cells=100), wound, models=wound and MODELS)
    assert fit.directed is None
    assert "drift at some times" in fit.warnings[0]


def test_missing_frames_and_own_time_stamps_change_no_figure():
    path = wandering(5, inwards(1), cells=150)
    seen = np.random.default_rng(5).random(path.shape[:2]) < 0.6
    for fit in fit_of(path, seen=seen), fit_of(path, jitter=0.02):
        assert fit.motion.mean("drift") == pytest.approx(1, abs=0.15)
        assert fit.posterior().mean("diffusivity") == pytest.approx(2, rel=0.3)


def test_cells_that_pause_have_their_mean_drift_and_their_pauses_measured():
    rng = np.random.default_rng(6)
    running = np.repeat(rng.random((6, 150, 1)) < 0.5, 8, axis=0)
    steps = running * rng.normal((2, 0), 3, (48, 150, 2)) + rng.normal(0, 0.1, (48, 150, 2))
    fit = fit_of(rng.uniform(-300, 300, (150, 2)) + steps.cumsum(axis=0), FAR_LINE)
    assert fit.motion.mean("drift") == pytest.approx(1, abs=0.2)
    assert fit.motion.mean("paused") == pytest.approx(0.5, abs=0.07)
    table = fit.track_table()
    np.testing.assert_allclose(table["paused_min"], (~running[1:]).sum(axis=0)[:, 0], atol=3)


def test_steps_inside_an_outline_do_not_dilute_the_drift_by_time():
    outline = [(-60, -60), (60, -60), (60, 60), (-60, 60)]

    def velocity(here, frame):
        beyond = here - here.clip(-60, 60)
        return -beyond / np.linalg.norm(beyond, axis=1, keepdims=True).clip(1e-9)

    fit = fit_of(wandering(7, velocity, cells=300, reach=130), outline)
    assert fit.drift_by_time()["drift"].mean() == pytest.approx(1, abs=0.15)
    assert (fit.drift_by_distance()["distance_um"] > 0).all()


def test_steps_that_all_start_at_the_wound_cannot_tell():
    cells = migration.simulate_experiment(
        20, 5, 10, start=(0, 10), b_in=8, diffusivity=50, tracked=True, seed=1
    )
    fit = migration.fit(cells, particles=200, seed=1)
    assert "more than three usual steps from the wound" in fit.warnings[0]
    assert fit.directed is None


def test_a_law_of_your_own_is_found():
    spring = migration.Model("spring", lambda distance, k: -k * (distance - 150), {"k": (0, 0.1)})
    truth = {"model": spring, "k": 0.04, "diffusivity": 20, "tracked": True, "seed": 1}
    cells = migration.simulate_experiment(100, 30, 1, start=(0, 400), **truth)
    fit = migration.fit(cells, models=["diffusion", "inward", spring], particles=1000, seed=1)
    assert fit.best_model == "spring"
    assert fit.posterior().mean("k") == pytest.approx(0.04, abs=0.008)
    assert fit.simulate(seed=1).times.size == cells.times.size


def test_a_saved_fit_says_and_simulates_the_same(tmp_path):
    fit = fit_of(wandering(8, inwards(1), cells=20), particles=200)
    fit.save(tmp_path / "fit.cytobayes")
    loaded = cytobayes.load(tmp_path / "fit.cytobayes")
    assert str(loaded) == str(fit)
    np.testing.assert_array_equal(loaded.simulate(2).positions, fit.simulate(2).positions)
    pd.testing.assert_frame_equal(loaded.track_table(), fit.track_table())


def test_an_abc_fit_says_why_it_has_no_motion():
    fit = fit_of(wandering(8, cells=10, frames=4), method="paper", particles=20, models=MODELS)
    assert not hasattr(fit, "motion")
    with pytest.raises(ValueError, match="method='likelihood'"):
        fit.simulate()
    assert len(fit.track_table()) == 10


def test_real_controls_with_their_tracks_turned_at_random_share_no_direction(real_data):
    table = pd.read_csv(real_data / "migration/electrotaxis.csv")
    well = table[(table["animal"] == "200mV-1") & table["time_min"].between(60, 180)]
    x, y = (
        well.pivot_table(name, "time_min", "track_id").dropna(axis=1) for name in ("x_um", "y_um")
    )
    path, scores = (x + 1j * y).to_numpy(), []
    for seed in range(12):
        turns = np.exp(2j * np.pi * np.random.default_rng(seed).random(path.shape[1]))
        turned = 5 * path[0] + (path - path[0]) * turns
        fit = fit_of(np.stack([turned.real, turned.imag], axis=2), None)
        scores += [score(fit, name, 0) for name in ("flow_x", "flow_y")]
    assert np.sqrt(np.mean(np.square(scores))) < 1.7


def test_tracks_that_break_often_do_not_turn_a_drift_into_a_depletion():
    scene = runpy.run_path(str(TUMBLERS))["Scene"](bias=0.3, loss=0.1)
    rng = np.random.default_rng(9)
    fit = migration.fit(scene.watch(*scene.move(rng), rng), particles=1000, seed=1)
    assert fit.motion.mean("drift") == pytest.approx(fit.drift_by_time()["drift"].mean(), rel=0.3)
    assert "receptors" not in fit.answer
