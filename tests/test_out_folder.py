"""No way of using --out loses a file or finished work."""

import errno
import fnmatch
import functools
import re
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import cytobayes
from cytobayes import calcium, migration
from cytobayes.cli import main, report_files
from cytobayes.report import Illustration

SCENE = calcium.simulate(4, 80, seed=1)
BRIEF = "--rate-hz 10 --chains 1 --warmup 5 --max-sweeps 20"
FIT = f"calcium deconvolve traces.csv {BRIEF}"
WHOLE = {"fit.cytobayes", "report.html", *report_files.DECONVOLUTION}
# The command, which says when it reaches a function and then waits there to be killed.
PAUSING = """
import signal, sys, unittest.mock
from cytobayes.cli import main

def pause(*arguments, **options):
    print("paused", file=sys.stderr, flush=True)
    signal.pause()

unittest.mock.patch(sys.argv[1], pause).start()
main(sys.argv[2].split())
"""


@pytest.fixture(autouse=True)
def beside_traces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("traces.csv", SCENE.traces.T, delimiter=",")


@pytest.fixture
def run(capsys):
    """Runs a command line; gives its status and its errors."""
    return lambda line: (main(line.split()), capsys.readouterr().err)


@pytest.fixture
def paused():
    """Starts a command in another process, and returns it once it has reached `function`."""
    processes = []

    def start(line, function):
        command = [sys.executable, "-c", PAUSING, function, line]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        assert "paused\n" in processes[-1].stderr
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def names(folder):
    return {file.name for file in Path(folder).iterdir()}


def failing_figures(failure):
    return mock.patch.object(Illustration, "png", side_effect=failure)


def without_fitting():
    """A fit that does any work keeps it in its checkpoint."""
    return mock.patch("cytobayes._runtime.checkpoints.Checkpoint.save", side_effect=AssertionError)


def assert_refused(run, line, cause, folder="out"):
    before = contents(folder)
    with without_fitting():
        status, errors = run(line)
    assert (status, cause in errors) == (1, True), errors
    assert contents(folder) == before


def test_a_folder_in_use_is_refused_until_its_run_is_killed(run, paused):
    run(f"{FIT} --out earlier")
    process = paused(f"{FIT} --out demo/calcium", "cytobayes.calcium.deconvolve")
    for line in (f"{FIT} --out demo/calcium", "report earlier --out demo/calcium", "demo"):
        for more in ("", " --overwrite"):
            assert_refused(run, line + more, "another run is writing", "demo/calcium")
    with pytest.raises(ValueError, match="another run is writing"):
        cytobayes.load("earlier/fit.cytobayes").report().write("demo/calcium")
    process.kill()
    process.wait()
    assert run(f"{FIT} --out demo/calcium")[0] == 0
    assert names("demo/calcium") == WHOLE


def test_two_simulations_cannot_share_a_file(run, paused):
    paused("calcium simulate --out scene.npz", "cytobayes.calcium.simulate")
    assert_refused(run, "calcium simulate --out scene.npz --overwrite", "another run", ".")


def test_a_file_system_without_locks_gives_a_warning(run):
    with mock.patch("os.lockf", side_effect=OSError(errno.ENOSYS, "Function not implemented")):
        status, errors = run(f"{FIT} --out out")
    assert (status, "out cannot be locked" in errors) == (0, True)


@pytest.mark.parametrize("name", ["activity.csv", "chains.png", "report.html", "fit.cytobayes"])
@pytest.mark.parametrize("place", [Path.write_text, Path.symlink_to, Path.hardlink_to])
def test_a_users_file_with_one_of_our_names_is_refused_before_the_fit(run, name, place):
    Path("out").mkdir()
    place(Path("out", name), str(Path("traces.csv").resolve()))
    assert_refused(run, f"{FIT} --out out --overwrite", f"{name} is in the way")


def test_a_table_that_the_user_has_edited_is_theirs(run):
    run(f"{FIT} --out out")
    Path("out/neurons.csv").write_text("my notes")
    for line in (FIT, "report out"):
        assert_refused(run, f"{line} --out out --overwrite", "neurons.csv is in the way")


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_an_earlier_runs_table_is_spared_when_it_is_the_input(run, link):
    run(f"{FIT} --out out")
    source = Path("link.csv" if link else "out/activity.csv")
    if link:
        link(source, "out/activity.csv")
    line = f"calcium deconvolve {source} {BRIEF} --out out --overwrite"
    assert_refused(run, line, "would replace its input")


def test_a_wound_file_is_spared(run):
    Path("spots.csv").write_text("time_min,x_um,y_um\n0,1,1\n1,2,2\n")
    Path("models.csv").write_text("x_um,y_um\n0,0\n")
    line = "migration fit spots.csv --wound models.csv --out . --overwrite"
    assert_refused(run, line, "models.csv is in the way", ".")


def test_results_may_go_beside_the_data_again_and_again(run):
    Path("models.csv").write_text("a name that only another command uses")
    before = contents(".")
    for seed in (1, 2):
        assert run(f"{FIT} --seed {seed} --out . --overwrite")[0] == 0
    assert before.items() <= contents(".").items()
    assert (names(".") - set(before), cytobayes.load("fit.cytobayes").seed) == (WHOLE, 2)


def test_the_results_of_the_first_release_can_be_overwritten_and_stay_private(run):
    run(f"{FIT} --out out")
    page = Path("out/report.html")
    page.write_bytes(re.sub(rb"(\.csv|\.png)=\w+", rb"\1", page.read_bytes()))
    page.chmod(0o600)
    assert run(f"{FIT} --out out --overwrite")[0] == 0
    assert page.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("command", "name"), [("migration", "cells.csv"), ("calcium", "scene.npz")]
)
def test_a_simulation_replaces_only_a_simulation(run, command, name):
    line = f"{command} simulate --out {name} --overwrite"
    assert [run(line)[0], run(line)[0]] == [0, 0]
    np.savez("scene.npz", traces=SCENE.traces)
    Path("cells.csv").write_text("time_min,distance_um\n0,1\n")
    assert_refused(run, line, "not an earlier simulation", ".")


def test_a_file_that_appears_during_the_fit_costs_neither_it_nor_the_fit(run):
    def fit_and_make_a_file(*arguments, fit=calcium.deconvolve, **options):
        Path("out/spikes.csv").write_text("mine")
        return fit(*arguments, **options)

    with mock.patch.object(calcium, "deconvolve", fit_and_make_a_file):
        assert "the fit is kept in out/checkpoint.cytobayes" in run(f"{FIT} --out out")[1]
    assert Path("out/spikes.csv").rename("out/mine.csv").read_text() == "mine"
    with without_fitting():
        assert run(f"{FIT} --out out")[0] == 0


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError, OSError("the disk is full")])
def test_the_same_command_finishes_a_report_that_failed(run, failure):
    with failing_figures(failure):
        assert "the same command resumes" in run(f"{FIT} --out out")[1]
    seed = cytobayes.load("out/checkpoint.cytobayes").seed
    with without_fitting():
        assert run(f"{FIT} --out out")[0] == 0
    assert (names("out"), cytobayes.load("out/fit.cytobayes").seed) == (WHOLE, seed)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_finishes_a_report_that_a_signal_stopped(run, paused, stop):
    process = paused(f"{FIT} --out out", "cytobayes.report.Illustration.png")
    process.send_signal(stop)
    process.wait()
    with without_fitting():
        assert run(f"{FIT} --out out")[0] == 0
    assert names("out") == WHOLE


@pytest.mark.parametrize("moved", [0, 1, 2, 4])
def test_the_same_command_finishes_when_only_some_files_were_moved_in(run, moved):
    def move_some(file, target, replace=Path.replace):
        if target.parent == Path("out") and len(names("out") & WHOLE) == moved:
            raise KeyboardInterrupt
        return replace(file, target)

    with mock.patch.object(Path, "replace", move_some):
        assert run(f"{FIT} --out out")[0] == 130
    with without_fitting():
        assert run(f"{FIT} --out out")[0] == 0
    assert names("out") == WHOLE


def test_an_overwrite_that_fails_leaves_the_earlier_result_whole_and_guarded(run):
    run(f"{FIT} --seed 1 --out out")
    before = contents("out")
    with failing_figures(OSError("the disk is full")):
        assert run(f"{FIT} --seed 2 --out out --overwrite")[0] == 1
    assert before.items() <= contents("out").items()
    assert_refused(run, f"{FIT} --seed 2 --out out", "add --overwrite")
    with without_fitting():
        assert run(f"{FIT} --seed 2 --out out --overwrite")[0] == 0


def test_ctrl_c_promises_to_resume_only_where_there_is_a_checkpoint(run):
    run(f"{FIT} --out out")
    for line, function in [
        ("report out --out again", "cytobayes.report.Illustration.png"),
        ("calcium simulate --out scene.npz", "cytobayes.calcium.simulate"),
        (f"{FIT} --out other", "cytobayes.calcium.deconvolve"),
    ]:
        with mock.patch(function, side_effect=KeyboardInterrupt):
            assert run(line) == (130, "cytobayes: stopped\n")
        assert run(line)[0] == 0


def test_a_demo_stopped_between_its_halves_does_not_fit_the_first_again(run, monkeypatch):
    quick = functools.partial(migration.fit, method="paper", particles=50, models=["diffusion"])
    monkeypatch.setattr(migration, "fit", quick)
    monkeypatch.setattr(calcium, "simulate", lambda **options: SCENE)
    with mock.patch.object(calcium, "fit", side_effect=KeyboardInterrupt):
        assert run("demo") == (130, "cytobayes: stopped; the same command resumes\n")
    seed = cytobayes.load("demo/migration/fit.cytobayes").seed
    monkeypatch.setattr(calcium, "fit", functools.partial(calcium.fit, warmup=5, max_sweeps=20))
    assert run("demo")[0] == 0
    assert cytobayes.load("demo/migration/fit.cytobayes").seed == seed
    assert not list(Path("demo").rglob("checkpoint*"))


def test_a_report_is_redrawn_beside_its_own_fit_and_beside_no_other(run):
    run(f"{FIT} --seed 1 --out out")
    run(f"{FIT} --seed 2 --out other")
    before = contents("out")
    Path("out/report.html").unlink()
    assert run("report out --out out --overwrite")[0] == 0
    assert contents("out") == before
    assert_refused(run, "report other --out out --overwrite", "is another fit")


def test_a_report_from_python_is_as_careful(run, recwarn):
    run(f"{FIT} --seed 1 --out out")
    cytobayes.load("out/fit.cytobayes").report().write("out")
    assert not recwarn
    report = calcium.deconvolve(SCENE, seed=2, warmup=5, max_sweeps=20).report()
    before = contents("out")
    with failing_figures(MemoryError), pytest.raises(MemoryError):
        report.write("out")
    assert contents("out") == before
    assert "is not this report's fit" in str(recwarn.pop().message)

    Path("traces.csv").rename("activity.csv")
    with pytest.raises(ValueError, match="activity.csv is in the way"):
        report.write(".")
    assert names(".") == {"activity.csv", "out"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("calcium fit traces.csv", report_files.CALCIUM_FIT),
        ("calcium fit traces.csv --window 40", report_files.CALCIUM_FIT),
        ("migration fit cells.csv", report_files.MIGRATION_FIT),
        ("migration sweep cells.csv", report_files.SWEEP),
        ("migration compare --first cells.csv --second cells.csv", report_files.COMPARISON),
        ("migration calibrate cells.csv --datasets 3", report_files.CALIBRATION),
    ],
)
def test_each_command_knows_beforehand_which_files_it_may_write(run, line, expected):
    run("migration simulate --cells 20 --snapshots 6 --seed 1 --out cells.csv")
    brief = BRIEF if "calcium" in line else "--method paper --particles 100 --dt 20"
    assert run(f"{line} {brief} --seed 1 --out out")[0] == 0
    foreseen = {name for each in expected for name in fnmatch.filter(names("out"), each)}
    assert names("out") - foreseen == {"fit.cytobayes", "report.html"}
