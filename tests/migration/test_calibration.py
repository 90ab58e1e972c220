"""`calibrate` runs what `fit` runs, on data sets whose truth is what it says."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cytobayes
from cytobayes import migration
from cytobayes._runtime.checkpoints import Checkpoint
from cytobayes._runtime.running import Run
from cytobayes._runtime.tasks import Job
from cytobayes.migration.options import with_defaults
from cytobayes.migration.snapshots.defaults import make_plan
from cytobayes.migration.studies.sources import FittedCells, PaperCells
from cytobayes.migration.tracks.plan import plan_tracks


def walkers(wound, cells=40, frames=12, drift=0.0):
    """Cells that keep their heading, and differ in speed."""
    rng, velocity = np.random.default_rng(1), np.zeros((frames, cells, 2))
    sizes = rng.lognormal(1, 0.5, (cells, 1))
    for frame in range(frames):
        velocity[frame] = 0.5 * velocity[frame - 1] + sizes * rng.normal(size=(cells, 2))
    places = rng.uniform(-400, 400, (cells, 2)) + np.cumsum(velocity + np.array([drift, 0]), axis=0)
    times, tracks = np.divmod(np.arange(frames * cells), cells)
    return migration.Observations.from_positions(times, places.reshape(-1, 2), wound, tracks)


class Pickling(ThreadPoolExecutor):
    """Its tasks get copies, as those in another process do."""

    def submit(self, *task):
        return super().submit(*pickle.loads(pickle.dumps(task)))


def moves(animal):
    before, after = animal.steps()
    return animal.positions[after] - animal.positions[before]


@pytest.mark.parametrize("wound", [None, [0, 0]])
def test_tracks_are_calibrated_by_the_likelihood_with_its_verdicts(wound):
    found = migration.calibrate(walkers(wound), datasets=24, wander="brownian", seed=1)
    assert found.settings["method"] == "likelihood"
    drifting = "flow" if wound is None else "inward"
    assert found.verdicts["diffusion"]["directed"] < 0.3 < found.verdicts[drifting]["directed"]
    assert found.coverage["flow_x" if wound is None else "b_in"] > 0.55
    assert found.coverage["diffusivity"] > 0.62


@pytest.mark.parametrize("real_drift", [0, 5])
def test_simulated_tracks_have_the_drawn_drift_and_the_real_wander(real_drift):
    real = walkers(migration.Direction([1, 0]), 150, drift=real_drift)
    plan = plan_tracks((real,), with_defaults({"priors": {"b_in": 6}}))
    source, rng = FittedCells.of(plan, Run.within(Job(1), 1)), np.random.default_rng(1)
    drifting, still = (
        np.concatenate([moves(source.draw(model, rng, 1)[1][0]) for _ in range(10)])
        for model in ("inward", "diffusion")
    )
    assert drifting.mean(axis=0) == pytest.approx([6, 0], abs=0.9)
    assert still.mean(axis=0) == pytest.approx([0, 0], abs=0.4)
    assert still.std() == pytest.approx(moves(real)[:, 1].std(), rel=0.25)


def test_a_prior_on_the_diffusivity_of_tracks_is_drawn_from():
    options = {"models": "diffusion", "priors": {"diffusivity": (200, 900)}, "wander": "brownian"}
    found = migration.calibrate(walkers(None), datasets=20, seed=1, **options)
    assert np.ptp([trial.truth["diffusivity"] for trial in found.trials]) > 300
    assert found.coverage["diffusivity"] > 0.6
    assert found.verdicts == {}


def test_a_law_of_your_own_is_simulated_for_tracks():
    law = migration.Model("pulled", lambda distance, pull: -pull, {"pull": (2, 6)})
    found = migration.calibrate(
        walkers([0, 0]), datasets=4, models=[law], wander="brownian", seed=1
    )
    table = found.to_pandas().query("parameter == 'pull'")
    assert ((table.low + table.high) / 2).tolist() == pytest.approx(table.truth.tolist(), abs=1.2)


def test_snapshots_are_called_random_only_in_a_field_that_is_known_to_be_closed():
    def verdicts(**more):
        design = migration.simulate_experiment(100, 3, 10, start=(150, 250), seed=1)
        options = {"models": ["diffusion", "inward"], "priors": {"depletion": 0}, "dt": 10}
        options |= {"method": "paper", "particles": 200, "datasets": 16, "seed": 1}
        return migration.calibrate(design, **options, **more).verdicts["diffusion"]

    assert verdicts()["random"] == 0
    assert verdicts(total_cells=100)["random"] > 0.3


@pytest.mark.parametrize("tracked", [False, True])
def test_simulated_cells_are_seen_when_the_real_ones_were(tracked):
    whole = migration.simulate_experiment(20, 6, 10, start=(500, 600), tracked=True, seed=1)
    kept = np.random.default_rng(1).random(whole.times.size) < 0.7
    tracks = whole.tracks[kept] if tracked else None
    real = migration.Observations(whole.times[kept], whole.distances[kept], tracks)
    priors = {"b_in": 2, "diffusivity": 0, "depletion": 0}
    plan = make_plan((real,), with_defaults({"method": "paper", "priors": priors}))
    _, (made,) = PaperCells(plan).draw("inward", np.random.default_rng(1), 1)
    assert made.times.tolist() == real.times.tolist()
    if tracked:
        first = real.track_starts()[0]
        began = dict(zip(real.tracks[first], (real.distances + 2 * real.times)[first], strict=True))
        expected = [began[track] for track in made.tracks]
        assert made.distances + 2 * made.times == pytest.approx(expected, abs=0.01)
    else:
        gaps = (made.distances + 2 * made.times)[:, None] - real.distances[real.times == 0]
        assert abs(gaps).min(axis=1).max() < 0.01


def test_a_calibration_of_tracks_is_the_same_resumed_or_on_an_executor(tmp_path, monkeypatch):
    def run(**options):
        return migration.calibrate(walkers(None, 16, 5), datasets=4, seed=1, **options)

    whole, put = run(threads=2), Checkpoint.put
    with Pickling(1) as pool:
        assert run(executor=pool).trials == whole.trials

    def stop_once(self, name, value):
        put(self, name, value)
        if name == "data set 1":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "put", stop_once)
        with pytest.raises(cytobayes.Interrupted):
            run(threads=1, checkpoint=tmp_path / "checkpoint")
    assert run(threads=1, checkpoint=tmp_path / "checkpoint").trials == whole.trials
    page = whole.report().write(tmp_path / "report").read_text()
    assert "wandered as the given ones do" in page
    assert "called directed" in page
