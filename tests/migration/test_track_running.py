"""One seed gives one fit of tracks, however its chains are run or stopped."""

import _thread
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import cytobayes
from cytobayes import _core, migration
from cytobayes._runtime import storage
from cytobayes.migration.tracks import chains
from reference import track_cases as cases


def walkers(count, frames, axes=2):
    """Of several lengths, with some frames missing."""
    rng = np.random.default_rng(0)
    moves = rng.normal(0, 2, (frames, count, axes)) * rng.choice([0.2, 1], (frames, count, 1))
    places = rng.uniform(-100, 100, (count, axes)) + moves.cumsum(axis=0)
    frame, cell = np.nonzero(rng.random((frames, count)) < 0.9)
    return migration.Observations.from_positions(frame, places[frame, cell], [0] * axes, cell)


CELLS = walkers(37, 12)


def fitted(cells=CELLS, **options):
    """All that a saved fit would hold."""
    arrays, fit = [], migration.fit(cells, **{"seed": 1, "particles": 400} | options)
    return storage.encode(fit, arrays), [array.tobytes() for array in arrays]


@pytest.fixture(scope="module")
def expected():
    return fitted(threads=1)


def test_any_threads_give_the_same_bits(expected):
    assert fitted(threads=3) == fitted(threads=9) == expected != fitted(seed=2)


def test_executors_give_the_same_bits(expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert fitted(executor=pool) == expected
    with ThreadPoolExecutor(3) as pool:
        assert fitted(executor=pool) == expected


def test_threads_within_a_chain_give_the_same_bits(monkeypatch):
    """The core shares out runs of about 33,000 steps, and these tracks make three."""
    monkeypatch.setattr(chains, "WARMUP", 8)
    monkeypatch.setattr(chains, "SHORTEST_CHAIN", 16)
    chain, granted = _core.tracks.Chain, []
    monkeypatch.setattr(_core.tracks, "Chain", lambda *a: granted.append(a[-1]) or chain(*a))
    cells = walkers(1500, 60)
    assert fitted(cells, threads=1, particles=100) == fitted(cells, threads=12, particles=100)
    assert max(granted) > 1


@pytest.mark.parametrize("axes", [2, 3])
def test_avx2_and_avx512_give_the_same_bits(use_target, axes):
    found = []
    for name in ("avx2", "avx512"):
        use_target(name)
        found.append(fitted(walkers(37, 12, axes)))
    assert found[0] == found[1]


def test_a_chain_that_is_run_in_slices_gives_the_draws_of_one_that_is_not():
    rng = np.random.default_rng(0)
    tracks = [cases.uneven_track(9, 2, rng) for _ in range(20)]
    for track in tracks:
        track.velocity[:] = rng.normal(size=(9, 2))
    model = cases.simple_model([([0, 1], [0, 1])], law=(cases.RECEPTORS, [[0, 1], [9, 99]]))
    whole, sliced = cases.chain_on(tracks, model), cases.chain_on(tracks, model)
    slices = [sliced.run(10, 30, 0) for _ in range(30)]
    np.testing.assert_array_equal(np.concatenate(slices), whole.run(10, 30, np.inf))
    assert slices[-1].size


@pytest.mark.parametrize("steps", [1, 3])
def test_a_resumed_fit_gives_the_bits_of_an_unbroken_one(tmp_path, stop_after, expected, steps):
    taken = stop_after(steps)
    with pytest.raises(cytobayes.Interrupted):
        fitted(checkpoint=tmp_path / "checkpoint", threads=1)
    assert fitted(checkpoint=tmp_path / "checkpoint") == expected
    assert len(taken) == len(set(taken))  # no chain was run twice


def test_ctrl_c_reaches_a_chain_that_would_take_hours(monkeypatch):
    monkeypatch.setattr(chains, "WARMUP", 10**9)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(cytobayes.Interrupted):
        fitted()
