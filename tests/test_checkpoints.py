import _thread
import errno
import os
import threading
from dataclasses import dataclass

import numpy as np
import pytest

import cytobayes
from cytobayes import abc, migration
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
