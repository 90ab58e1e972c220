"""One seed gives one answer, whatever runs it."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numba
import numpy as np
import pytest
from distributed import Client

import cytobayes
from cytobayes import abc, migration
from cytobayes.cli import main
from toy_models import DRAWS, gaussian

CELLS = migration.simulate_experiment(20, 8, seed=1)


def paper(**options):
    return migration.fit(CELLS, method="paper", particles=2000, seed=1, **options)


def assert_same(first, second):
    assert first.generations == second.generations
    np.testing.assert_array_equal(first.posterior().weights, second.posterior().weights)


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **options) as started:
        yield started


@pytest.fixture
def command(tmp_path):
    """The arguments that repeat `paper()`, writing into tmp_path / "out"."""
    CELLS.to_pandas().to_csv(tmp_path / "cells.csv", index=False)
    options = ["--method", "paper", "--particles", "2000", "--seed", "1", "--threads", "1", "--out"]
    return ["migration", "fit", str(tmp_path / "cells.csv"), *options, str(tmp_path / "out")]


@pytest.mark.parametrize("kind", ["plain", "vectorised", "compiled"])
def test_each_kind_of_simulator_reaches_other_processes(pool, kind):
    def run(**options):
        given = {"summary": lambda draws: draws.mean(), "distance": "euclidean", "particles": 100}
        return abc.fit(gaussian(kind), DRAWS, tolerances="pilot", seed=1, **given, **options)

    assert_same(run(executor=pool), run(threads=3))


def test_a_cfuncs_options_reach_other_processes(pool):
    @numba.cfunc(abc.NUMBA_SIGNATURE, error_model="numpy", locals={"rounded": numba.float32})
    def saturating(parameters, data, seed, out):
        rounded = parameters[0]
        out[0] = rounded + np.exp(-1.0 / int(parameters[0]))
        return 1

    def run(**options):
        model = abc.Model("m", saturating, {"rate": (0, 5)})
        return abc.fit(model, [2], distance="euclidean", tolerances=[1], seed=1, **options)

    assert_same(run(executor=pool), run())


def test_learned_summaries_do_not_depend_on_threads_or_executor():
    def run(**options):
        return abc.fit(
            gaussian("compiled"), DRAWS, particles=200, simulations=10**5, seed=1, **options
        )

    with ThreadPoolExecutor(3) as executor:
        assert_same(run(executor=executor, threads=2), run(threads=1))


def test_a_run_gives_up_at_the_same_place_on_an_executor(pool):
    options = {"tolerances": [30, 1e-3], "dt": 40}
    assert_same(paper(executor=pool, **options), paper(**options))


def test_calibration_spreads_its_data_sets(pool):
    def run(**options):
        return migration.calibrate(
            CELLS, datasets=3, method="paper", particles=50, seed=1, **options
        )

    assert run(executor=pool).trials == run().trials


def test_a_failure_in_a_worker_reaches_the_user(pool):
    model = abc.Model("frail", lambda rng, a: 1 / (a < 0.9), {"a": (0, 1)})
    with pytest.raises(abc.SimulationError, match="ZeroDivisionError"):
        abc.fit(model, 1, distance="euclidean", executor=pool)


def test_a_dask_worker_that_is_killed_changes_nothing(client, command, tmp_path):
    executor, victim = client.get_executor(), next(iter(client.run(os.getpid).values()))
    submit, tasks = executor.submit, []

    def submit_then_kill(*arguments):
        tasks.append(submit(*arguments))
        if len(tasks) == 8:
            os.kill(victim, signal.SIGKILL)
        return tasks[-1]

    executor.submit = submit_then_kill
    assert_same(paper(executor=executor), paper())
    assert len(tasks) > 8

    assert main([*command, "--dask", client.scheduler.address]) == 0
    assert_same(cytobayes.load(tmp_path / "out/fit.cytobayes"), paper())


@pytest.mark.skipif(not shutil.which("mpiexec"), reason="mpiexec is not installed")
def test_mpi_ranks_give_the_same_fit(command, tmp_path):
    local = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_oob_tcp_if_include": "lo",
    }
    launch = ["mpiexec", "-n", "3", sys.executable, "-m", "cytobayes", *command, "--mpi"]
    done = subprocess.run(
        launch, env=os.environ | local, capture_output=True, text=True, timeout=200
    )
    assert (done.returncode, done.stdout.count("Wrote")) == (0, 1), done.stderr
    assert_same(cytobayes.load(tmp_path / "out/fit.cytobayes"), paper())
