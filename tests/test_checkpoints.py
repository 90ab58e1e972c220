import _thread
import errno
import os
import sys
import threading
import types
from dataclasses import dataclass

import numpy as np
import pytest

import cytobayes
from cytobayes import abc, calcium, migration
from cytobayes._runtime.checkpoints import Owner
from toy_models import DRAWS, gaussian

CELLS = migration.simulate_experiment(20, 8, seed=1)


def paper(cells=CELLS, **options):
    return migration.fit(cells, **{"method": "paper", "particles": 300, "seed": 1} | options)


def learned(**options):
    return abc.fit(gaussian("compiled"), DRAWS, particles=200, simulations=10**5, seed=1, **options)


@pytest.mark.parametrize("run", [paper, learned])
@pytest.mark.parametrize("steps", [1, 3])
def test_a_resumed_run_gives_the_bits_of_an_unbroken_one(tmp_path, stop_after, run, steps):
    expected, path = run(), tmp_path / "checkpoint"
    taken = stop_after(steps)
    with pytest.raises(cytobayes.Interrupted):
        run(checkpoint=path)
    for fit in (run(checkpoint=path), run(checkpoint=path), cytobayes.load(path)):
        assert (fit.generations, fit.simulations) == (expected.generations, expected.simulations)
        np.testing.assert_array_equal(fit.posterior().weights, expected.posterior().weights)
    assert len(taken) == len(set(taken))  # no step was done twice


def test_work_is_not_lost_without_a_checkpoint_or_a_seed(tmp_path, stop_after):
    taken = stop_after(2)
    with pytest.raises(cytobayes.Interrupted) as caught:
        paper(seed=None)
    caught.value.save(tmp_path / "rescued")
    fit = paper(seed=None, checkpoint=tmp_path / "rescued")
    assert len(taken) == len(set(taken))
    assert fit.generations == paper(seed=fit.seed).generations


def test_ctrl_c_reaches_a_generation_that_would_take_hours():
    cells = migration.simulate_experiment(500, 25, seed=1)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(cytobayes.Interrupted):
        paper(cells, particles=10**7)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"particles": 301},
        {"priors": {"b_in": (0, 4)}},
        {"dt": 2},
        {"models": ["inward"]},
        {"cells": migration.simulate_experiment(20, 8, seed=2)},
    ],
)
def test_a_checkpoint_from_another_run_is_refused_by_name_and_left_alone(tmp_path, change):
    paper(checkpoint=tmp_path / "checkpoint")
    before = (tmp_path / "checkpoint").read_bytes()
    with pytest.raises(ValueError, match=f"different.*{next(iter(change))}"):
        paper(checkpoint=tmp_path / "checkpoint", **change)
    assert (tmp_path / "checkpoint").read_bytes() == before


NOISE = 1.0


@dataclass
class Noisy:
    noise: float

    def __call__(self, rng, a):
        return rng.normal(a, self.noise)


@pytest.mark.parametrize(
    "simulator",
    [
        lambda noise: lambda rng, a: rng.normal(a, noise),
        lambda noise: lambda rng, a: [rng.normal(a, NOISE) for _ in range(1)],
        lambda noise: Noisy(noise).__call__,
        Noisy,
    ],
)
def test_a_checkpoint_from_another_simulator_is_refused(tmp_path, monkeypatch, simulator):
    def run(noise):
        monkeypatch.setitem(globals(), "NOISE", noise)
        options = {"distance": "euclidean", "tolerances": [1], "checkpoint": tmp_path / "saved"}
        return abc.fit(abc.Model("m", simulator(noise), {"a": (0, 1)}), 0, particles=20, **options)

    assert run(1.0).seed == run(1.0).seed
    with pytest.raises(ValueError, match="different models"):
        run(2.0)


@pytest.fixture
def biology(monkeypatch):
    """A module that a simulator calls, and that a test edits."""
    monkeypatch.setitem(sys.modules, "biology", module := types.ModuleType("biology"))
    module.response = module.summary = lambda value: value
    return module


def through_module(biology, **options):
    def simulate(rng, a):
        return biology.response(a) + rng.normal(0, 1e-3, a.shape)

    model = abc.Model("m", abc.Vectorised(simulate, 64), {"a": (0, 1000)})
    given = {"summary": lambda value: biology.summary(value), "distance": "euclidean", "seed": 1}
    return abc.fit(model, 500, particles=100, **given | options)


@pytest.mark.parametrize(
    ("name", "edited"),
    [
        ("response", lambda a: 2 * a),
        ("response", lambda a: np.where(a > 700, 500, a)),  # only far from the answer
        ("response", lambda a: np.where(abs(a - 500) < 0.01, a + 0.002, a)),  # only at it
        ("summary", lambda value: 500 + 2 * (value - 500)),
    ],
)
def test_a_checkpoint_is_refused_once_code_that_it_called_is_edited(
    tmp_path, biology, name, edited
):
    through_module(biology, checkpoint=(path := tmp_path / "checkpoint"))
    before = path.read_bytes()
    setattr(biology, name, edited)
    with pytest.raises(ValueError, match="checkpoint.*different models, summary or distance"):
        through_module(biology, checkpoint=path)
    assert path.read_bytes() == before


def test_rescued_work_knows_the_code_as_it_ran_and_not_as_it_was_saved(
    tmp_path, biology, stop_after
):
    stop_after(2)
    with pytest.raises(cytobayes.Interrupted) as caught:
        through_module(biology)
    biology.response = lambda a: 2 * a
    caught.value.save(tmp_path / "rescued")
    with pytest.raises(ValueError, match="different models"):
        through_module(biology, checkpoint=tmp_path / "rescued")


@pytest.mark.parametrize("tolerances", [None, "pilot"])
def test_code_that_is_rewritten_but_does_the_same_resumes_cheaply(tmp_path, biology, tolerances):
    options = {"checkpoint": tmp_path / "checkpoint", "tolerances": tolerances}
    first, calls = through_module(biology, **options), []
    biology.response = lambda a: calls.append(a.size) or a + 0
    assert through_module(biology, **options).generations == first.generations
    assert 0 < sum(calls) < first.simulations / 4


def test_a_law_of_drift_is_known_by_what_it_does(tmp_path):
    def run(law):
        model = migration.Model("own", law, {"pull": (0, 1)}, {"energy": 1.0})
        return paper(models=[model], particles=30, seed=None, checkpoint=tmp_path / "checkpoint")

    first = run(lambda distance, energy, pull: (-pull * energy, -0.01 * energy))
    assert run(lambda distance, energy, pull: (energy * -pull, -(energy * 0.01))).seed == first.seed
    with pytest.raises(ValueError, match="different models"):
        run(lambda distance, energy, pull: (-pull * energy, -0.02 * energy))


def test_another_sampler_refuses_an_unfinished_checkpoint_and_leaves_it(
    tmp_path, stop_after, monkeypatch
):
    stop_after(1)
    with pytest.raises(cytobayes.Interrupted):
        paper(checkpoint=(path := tmp_path / "checkpoint"))
    before = path.read_bytes()
    with pytest.raises(ValueError, match="another sampler"):
        calcium.deconvolve(np.arange(9.0), rate_hz=1, checkpoint=path)
    monkeypatch.setattr("cytobayes.abc.smc.inference.OWNER", Owner("abc 99"))
    with pytest.raises(ValueError, match=r"another sampler \(abc 1, where this is abc 99\)"):
        paper(checkpoint=path)
    assert path.read_bytes() == before


def test_ctrl_c_stops_a_calibration_within_its_data_sets():
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(cytobayes.Interrupted):
        migration.calibrate(migration.simulate_experiment(500), method="paper", particles=10**6)


def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    paper().save(tmp_path / "fit")
    for name in ("notes.txt", "fit"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(ValueError, match=name):
            paper(checkpoint=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_full_disk_leaves_the_last_good_checkpoint(tmp_path, monkeypatch):
    writes = iter(range(2))

    def fsync(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space left.*checkpoint"):
            paper(checkpoint=tmp_path / "checkpoint")
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint"]
    assert paper(checkpoint=tmp_path / "checkpoint").generations == paper().generations
