import pandas as pd
import pytest
from matplotlib import pyplot

import cytobayes
from cytobayes import migration
from cytobayes.cli import main

QUICK = "--method paper --particles 100 --seed 1 --dt 20"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder that holds cells.csv; gives status, output, errors."""
    monkeypatch.chdir(tmp_path)

    def call(line, *more):
        try:
            status = main([*line.split(), *more])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    call("migration simulate --cells 20 --snapshots 6 --seed 1 --out cells.csv")
    return call


def test_a_fit_prints_its_answer_and_fills_the_folder(run, tmp_path):
    status, printed, errors = run(f"migration fit cells.csv {QUICK} --prior b_out=0.1:1 --out out")
    assert (status, errors) == (0, "")
    assert all(word in printed for word in ("probability", "Bayes factor", "90% interval"))
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"report.html", "models.png", "sweep.png", "posterior.png", "check.png"} < written
    assert "checkpoint.cytobayes" not in written
    fit = cytobayes.load("out/fit.cytobayes")
    probabilities = pd.read_csv("out/models.csv", index_col="model")["probability"]
    assert probabilities.to_dict() == pytest.approx(fit.model_probabilities)
    assert "uniform from 0.1 to 1" in (tmp_path / "out/report.html").read_text()

    assert run("report out --out again")[0] == 0
    assert (tmp_path / "again/report.html").read_text() == (
        tmp_path / "out/report.html"
    ).read_text()


def test_a_prior_may_have_a_comma_in_place_of_its_colon(run):
    line = f"migration fit cells.csv {QUICK} --models inward --prior depletion=0 --prior"
    colon = run(line, "b_in=1:2", "--out", "out")
    assert colon[0] == 0
    assert run(line, "b-in=1.0,2.0", "--out", "out", "--overwrite") == colon


def test_overwriting_replaces_a_stale_checkpoint_and_leaves_no_earlier_figure(run, tmp_path):
    line = f"migration fit cells.csv {QUICK} --out out"
    (tmp_path / "out").mkdir()
    migration.fit(
        migration.read("cells.csv"),
        method="paper",
        particles=20,
        checkpoint="out/checkpoint.cytobayes",
    )
    assert "--overwrite" in run(line)[2]
    assert run(line, "--overwrite")[0] == 0
    (tmp_path / "out/mine.png").touch()
    assert run(line, "--overwrite", "--models", "inward")[0] == 0
    assert {path.stem for path in tmp_path.glob("out/*.png")} == {"posterior", "check", "mine"}


@pytest.mark.parametrize(
    ("line", "table"),
    [
        ("sweep cells.csv --least-outward 0 0.2", "sweep.csv"),
        ("compare --first cells.csv --second cells.csv --models inward", "differences.csv"),
        ("calibrate --cells 5 --snapshots 3 --datasets 3", "trials.csv"),
    ],
)
def test_each_other_analysis_writes_its_report(run, tmp_path, line, table):
    assert run(f"migration {line} {QUICK} --out out")[0] == 0
    assert not pd.read_csv(tmp_path / "out" / table).empty
    assert "data:image/png" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("migration fit absent.csv --out out", "absent.csv: no such file"),
        ("migration fit cells.csv --out cells.csv", "--overwrite"),
        ("migration fit cells.csv --out .", "--overwrite"),
        ("migration simulate --out cells.csv", "--overwrite"),
        ("migration fit cells.csv --out out --prior b_in", "NAME=LOW:HIGH"),
        ("migration fit cells.csv --out out --prior b_in=fast", "b_in"),
        ("migration fit cells.csv --out out --prior b_in=1:2:3", "b_in"),
        ("migration fit cells.csv --out out --particles 1", "particles"),
        ("migration fit cells.csv --out out --wound 1,2,3,4", "wound"),
        ("migration fit cells.csv", "--out"),
        ("migration fit cells.csv --out out --field-range far", "'infer'"),
        ("migration calibrate cells.csv --cells 500 --out out", "--cells"),
        ("report cells.csv --out out", "not a cytobayes file"),
    ],
)
def test_a_mistake_gives_one_line_and_a_failing_status(run, tmp_path, line, cause):
    before = (tmp_path / "cells.csv").read_text()
    status, printed, errors = run(line)
    assert (status != 0, printed, errors.count("\n")) == (True, "", 1)
    assert cause in errors
    assert (tmp_path / "cells.csv").read_text() == before


def test_positions_in_pixels_are_converted_and_measured_from_the_wound(run, tmp_path):
    rows = "".join(f"{f},{k},{30 + k - f},{40 + f * k}\n" for f in range(4) for k in range(5))
    (tmp_path / "spots.csv").write_text("frame,track,x (px),y (px)\n" + rows)
    line = f"migration fit spots.csv {QUICK} --out out --wound"
    assert "frame_interval" in run(line, "0,0")[2]
    assert run(line, "0,0 0,9", "--frame-interval", "2", "--pixel-size", "0.5")[0] == 0
    (cells,) = cytobayes.load("out/fit.cytobayes").animals
    assert (cells.times.max(), cells.distances[0]) == (6, 15)


def test_users_text_stays_text(run, tmp_path):
    names = "--names", "<script>x</script>", "=$a^$"
    assert (
        run(f"migration compare --first cells.csv --second cells.csv {QUICK} --out out", *names)[0]
        == 0
    )
    assert "<script>" not in (tmp_path / "out/report.html").read_text()

    model = migration.Model("=1+$a^$", lambda distance, k: k, {"k": (0, 1)})
    fit = migration.fit(
        migration.read("cells.csv"), models=["inward", model], method="paper", particles=50
    )
    fit.report().write("custom")
    assert pd.read_csv("custom/models.csv")["model"][1] == "'=1+$a^$"


@pytest.mark.parametrize("command", ["", "migration", "migration fit", "migration sweep", "report"])
def test_help_has_an_example(run, command):
    assert "example: cytobayes" in run(f"{command} --help")[1]


def test_plots_draw_on_the_axes_given_and_results_convert():
    fit = migration.fit(
        migration.simulate_experiment(9, 4, seed=1), method="paper", particles=200, seed=1
    )
    figure, ax = pyplot.subplots()
    assert migration.plots.marginal(fit.posterior("inward"), "b_in", ax) is ax
    assert ax.get_xlabel() == "b_in (µm/min)"
    pyplot.close(figure)
    assert fit.to_pandas()["weight"].sum() == pytest.approx(1)
    draws = fit.to_arviz("inward").posterior["b_in"]
    assert float(draws.mean()) == pytest.approx(fit.posterior("inward").mean("b_in"), abs=0.15)
