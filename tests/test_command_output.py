"""What the command writes and says, whichever analysis it runs."""

import functools
import io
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
