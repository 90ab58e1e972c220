"""One seed gives one answer, however the chains are run or stopped."""

import _thread
import multiprocessing
import shutil
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cytobayes
from cytobayes import calcium
from cytobayes._runtime import storage
from cytobayes.calcium.sampling import schedule
from cytobayes.calcium.sampling.convergence import agreement
from cytobayes.stats.convergence import effective_draws, effective_draws_of_chances, rhat

SCENE = calcium.simulate(19, 120, ensembles=2, seed=1)
SHORT = {"chains": 2, "warmup": 40, "min_sweeps": 40, "max_sweeps": 90, "seed": 1}


def windows(scene=SCENE, **options):
    return calcium.fit(scene, **SHORT | {"window": 60} | options)


def bits(result):
    arrays = []
    return storage.encode(result, arrays), [array.tobytes() for array in arrays]


@pytest.fixture(scope="module")
def expected():
    return bits(windows(threads=1))


def test_threads_and_executors_give_the_same_bits(expected):
    assert bits(windows(threads=5)) == expected
    assert bits(windows(seed=2)) != expected
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        assert bits(windows(executor=pool)) == expected


def test_threads_within_a_chain_give_the_same_bits():
    scene = calcium.simulate(70, 4400, seed=1)
    options = {"chains": 1, "warmup": 5, "max_sweeps": 20, "seed": 1}
    one, three = (bits(calcium.fit(scene, threads=n, **options)) for n in (1, 3))
    assert one == three


def test_avx2_and_avx512_give_the_same_bits(use_target):
    found = []
    for name in ("avx2", "avx512"):
        use_target(name)
        found.append(
            (bits(windows()), bits(calcium.deconvolve(SCENE.traces.ravel(), rate_hz=10, **SHORT)))
        )
    assert found[0] == found[1]


def test_an_executor_gets_every_chain_of_every_window():
    paths = set()

    class Watched(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            paths.add(arguments[-1])
            return super().submit(function, *arguments)

    with Watched(1) as pool:
        windows(executor=pool)
    assert paths == {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.mark.parametrize("steps", [1, 8, 12, 15])
def test_a_resumed_run_gives_the_bits_of_an_unbroken_one(tmp_path, stop_after, expected, steps):
    path = tmp_path / "checkpoint"
    stop_after(steps)
    with pytest.raises(cytobayes.Interrupted):
        windows(checkpoint=path)
    assert bits(windows(checkpoint=path)) == bits(cytobayes.load(path)) == expected


def test_the_shortest_fit_writes_ten_checkpoints_and_a_finished_one_is_not_redone(
    tmp_path, stop_after
):
    taken, options = (
        stop_after(0),
        {"warmup": 0, "max_sweeps": 20, "seed": 1, "checkpoint": tmp_path / "c"},
    )
    calcium.deconvolve(SCENE, **options)
    written = len(taken)
    calcium.deconvolve(SCENE, **options)
    assert len(taken) == written >= 10


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"seed": 2}, "seed"),
        ({"window": 40}, "window"),
        ({"priors": {"rise_s": 0}}, "priors"),
        ({"scene": replace(SCENE, traces=SCENE.traces[::-1])}, "traces"),
    ],
)
def test_a_checkpoint_from_another_run_is_refused_by_name(tmp_path, stop_after, change, name):
    stop_after(1)
    with pytest.raises(cytobayes.Interrupted):
        windows(checkpoint=tmp_path / "checkpoint")
    with pytest.raises(ValueError, match=f"different {name}"):
        windows(checkpoint=tmp_path / "checkpoint", **change)


def test_a_saved_fit_holds_what_is_needed_to_resume_its_saved_checkpoint(tmp_path):
    fixtures = Path(__file__).parents[1] / "fixtures"
    saved = cytobayes.load(fixtures / "format-1-calcium-ensembles.cytobayes")
    path = shutil.copy(fixtures / "format-1-calcium.checkpoint", tmp_path)
    settings = {
        "rate_hz": saved.rate_hz,
        "names": saved.names,
        "priors": saved.priors,
        **vars(saved.budget),
    }
    resumed = calcium.fit(saved.traces, saved.locations, **settings, checkpoint=path)
    assert (resumed.seed, saved.version) == (saved.seed, "0.1.0")
    np.testing.assert_array_equal(
        *(fit.diagnostics.draws["noise"][:, :2] for fit in (resumed, saved))
    )


def test_ctrl_c_reaches_a_run_that_would_take_hours_and_keeps_its_sweeps(tmp_path):
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(cytobayes.Interrupted) as caught:
        calcium.fit(SCENE, min_sweeps=10**7, chains=1)
    caught.value.save(tmp_path / "rescued")
    steps = storage.read(path := tmp_path / "rescued")["steps"]
    (run,) = storage.restore(path, steps["runs"], schedule.OWNER.records)
    assert run.chains[0].sweep > 0


def test_a_run_goes_on_until_it_converges_and_says_so_if_it_does_not():
    scene = calcium.simulate(8, 200, ensembles=1, seed=1)
    stopped = calcium.fit(scene, warmup=100, max_sweeps=20, seed=1)
    assert not stopped.converged
    assert "NOT converged" in str(stopped)
    finished = calcium.fit(scene, warmup=100, min_sweeps=20, seed=1)
    assert finished.converged
    assert 20 < finished.diagnostics.sweeps < finished.budget.max_sweeps


def test_chains_stuck_in_different_partitions_are_joined_by_more_within_the_budget(monkeypatch):
    monkeypatch.setattr(schedule, "STUCK_RHAT", 0)
    monkeypatch.setattr(schedule, "STUCK_SWEEPS", 0)
    monkeypatch.setattr("cytobayes.calcium.sampling.convergence.LEAST_AGREEMENT", 2)
    fit = calcium.fit(SCENE, **SHORT | {"max_sweeps": 250})
    assert fit.diagnostics.draws["spikes"].shape == (2 * 290 // 80, 40 // 5)
    assert "consensus" in str(fit)


def test_chains_that_join_after_a_longer_warm_up_leave_out_as_much_as_the_others(monkeypatch):
    for name, value in (("UNSETTLED_RHAT", 0), ("STUCK_RHAT", 0), ("STUCK_SWEEPS", 41)):
        monkeypatch.setattr(schedule, name, value)
    monkeypatch.setattr("cytobayes.calcium.sampling.convergence.LEAST_AGREEMENT", 2)
    found = calcium.fit(SCENE, **SHORT | {"max_sweeps": 400}).diagnostics
    assert found.warmup > SHORT["warmup"]
    assert len(found.draws["spikes"]) > SHORT["chains"]
    assert found.draws["spikes"].shape[1] == found.sweeps // 5


@pytest.mark.parametrize("memory", [0, 0.6, 0.95])
@pytest.mark.parametrize(("apart", "wider", "digits"), [(0, 1, 9), (1, 1, 9), (0, 3, 9), (1, 1, 0)])
def test_rhat_and_effective_draws_agree_with_arviz(memory, apart, wider, digits):
    from scipy.signal import lfilter

    arviz = pytest.importorskip("arviz")
    draws = lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(4, 1000)))
    draws[0] = wider * draws[0] + apart
    draws = draws.round(digits)
    assert rhat(draws) == pytest.approx(arviz.rhat(draws, method="rank"), rel=1e-6)
    assert effective_draws(draws) == pytest.approx(arviz.ess(draws, method="bulk"), rel=1e-6)


def test_constant_draws_have_converged_unless_the_chains_differ():
    draws = np.full((2, 10), 0.1)
    assert (rhat(draws), effective_draws(draws)) == (1, 20)
    assert rhat(draws + np.array([[0], [1]])) > 100


def test_chains_agree_on_a_flat_posterior_but_not_when_one_has_merged_two_ensembles():
    flat = np.random.default_rng(0).integers(0, 2, (4, 200, 20))
    assert agreement(flat, threads=1) > 0.95
    sharp = np.tile(np.arange(20) // 4, (4, 50, 1))
    assert agreement(sharp, threads=1) == 1
    sharp[0] = sharp[0].clip(1)
    assert agreement(sharp, threads=1) == pytest.approx(0.6 + 0.4 * 2 / 3)


def test_effective_size_of_chances_counts_independent_draws():
    rng = np.random.default_rng(0)
    chances = rng.binomial(20, rng.random((3, 5000)), (4, 3, 5000)) / 20
    np.testing.assert_allclose(effective_draws_of_chances(chances), 80, rtol=0.08)


def test_deconvolution_stops_once_its_spike_probabilities_repeat():
    scene = calcium.simulate(16, 400, noise=0.5, seed=1)
    first, second = (calcium.deconvolve(scene, seed=seed) for seed in (1, 2))
    assert first.converged
    assert first.diagnostics.sweeps < first.budget.max_sweeps
    assert not calcium.deconvolve(scene, max_sweeps=20, seed=1).converged
    chances = np.array([first.spike_probability, second.spike_probability])
    assert np.median(effective_draws_of_chances(chances)) > 100
