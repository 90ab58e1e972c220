"""What the command writes and says, whichever analysis it runs."""

import functools
import io
import os
import shutil
import subprocess
import sys
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import cytobayes
from cytobayes import calcium, migration
from cytobayes.cli import main
from cytobayes.report.spreadsheet import write_csv


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_redrawn_report_still_says_that_its_data_are_simulated(tmp_path, monkeypatch):
    quick = functools.partial(migration.fit, method="paper", particles=50, models=["diffusion"])
    monkeypatch.setattr(migration, "fit", quick)
    monkeypatch.setattr(calcium, "fit", mock.Mock(side_effect=KeyboardInterrupt))
    monkeypatch.setattr(calcium, "simulate", mock.Mock())
    assert main(["demo"]) == 130
    assert main(["report", "demo/migration", "--out", "again"]) == 0
    page = (tmp_path / "again/report.html").read_text()
    assert "(simulated data)</h1>" in page
    assert page == (tmp_path / "demo/migration/report.html").read_text()


def test_a_file_named_twice_gets_each_of_its_wounds_and_a_warning_is_one_line(tmp_path, capsys):
    rows = "".join(f"{t},{30 + k - t},{k}\n" for t in range(3) for k in range(4))
    (tmp_path / "spots.csv").write_text(f"time_min,x_um,y_um\n{rows}3,,\n")
    line = "migration fit spots.csv spots.csv --method paper --particles 50 --models full --out out"
    assert main([*line.split(), "--wound", "0,0 0,1", "--wound", "9,0 9,1"]) == 0
    assert set(capsys.readouterr().err.splitlines()) == {
        "cytobayes: warning: spots.csv: 1 row(s) without a position are left out, from line 14"
    }
    assert [a.distances[0] for a in cytobayes.load("out/fit.cytobayes").animals] == [30, 21]


def test_a_table_keeps_late_times_apart_leaves_gaps_empty_and_holds_no_formula():
    columns = {"time_s": [86400.001, -0.5], "=a": np.float32([0.1, np.nan]), "name": ["-µ,1", None]}
    write_csv(pd.DataFrame(columns), file := io.BytesIO())
    lines = ["\ufefftime_s,'=a,name", '86400.001,0.1,"\'-µ,1"', "-0.5,,"]
    assert file.getvalue().decode().splitlines() == lines


def test_a_table_loses_no_digit_and_may_repeat_a_name():
    values = np.random.default_rng(0).random(50)
    table = pd.DataFrame({"a": values, "b": values.astype(np.float32), "c": "@x"})
    write_csv(table.set_axis(["a"] * 3, axis=1), file := io.BytesIO())
    doubles, singles, text = np.loadtxt(io.BytesIO(file.getvalue()), str, delimiter=",")[1:].T
    assert doubles.astype(float).tolist() == table["a"].tolist()
    assert singles.astype(np.float32).tolist() == table["b"].tolist()
    assert (set(text), set(table["c"])) == ({"'@x"}, {"@x"})


ASCII = {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
COMPARE = "migration compare --first é.csv --second b.csv --method paper --particles 50 --out out"


@pytest.fixture
def command():
    """Runs a command line in a process of its own, beside the files that COMPARE reads."""
    for name in ("é.csv", "b.csv"):
        migration.simulate_experiment(9, 4, seed=1).to_pandas().to_csv(name, index=False)

    def run(line, **options):
        return subprocess.run([sys.executable, "-m", "cytobayes", *line.split()], **options)

    return run


def test_an_ascii_locale_gets_the_answer_the_report_the_help_and_mistakes(command, tmp_path):
    def said(line):
        done = command(line, env=os.environ | ASCII, capture_output=True, encoding="ascii")
        return done.returncode, done.stdout + done.stderr

    status, answer = said(COMPARE)
    assert (status, "um^2/min" in answer) == (0, True), answer
    assert "in é less that in b" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    status, text = said("migration fit --help")
    assert (status, "in um" in text) == (0, True)
    (tmp_path / "spots.csv").write_text("time_min,x_um,y_um\n0,1,1\n1,2,2\n")
    status, mistake = said("migration fit spots.csv --out other")
    assert (status, "in um" in mistake) == (1, True)


def test_a_closed_pipe_costs_no_report(command, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    for line in (COMPARE, "--help"):
        done = command(line, stdout=writing, stderr=subprocess.PIPE)
        assert (done.returncode, done.stderr) == (0, b"")
    os.close(writing)
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.skipif(not shutil.which("mpiexec"), reason="MPI is not installed")
def test_mpi_in_a_world_of_one_rank_is_refused(command, tmp_path):
    local = {"OMPI_MCA_btl": "self", "OMPI_MCA_ess_singleton_isolated": "1"}
    done = command(f"{COMPARE} --mpi", env=os.environ | local, capture_output=True, text=True)
    assert done.returncode == 1
    assert all(word in done.stderr for word in ("only one rank", "mpiexec", "srun --mpi="))
    assert not (tmp_path / "out").exists()
