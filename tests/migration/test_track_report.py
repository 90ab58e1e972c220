"""The figures, the report and the command of likelihood fits, on simulated tracks."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import cytobayes
from cytobayes import migration
from cytobayes.cli import main, report_files
from cytobayes.migration import plots

QUICK = {"particles": 200, "seed": 1}
OUTLINE = [(-20, -20), (20, -20), (20, 20), (-20, 20)]
SCENES = {
    "point": (2, (400, 0)),
    "line": (2, [(400, 0), (400, 1)]),
    "outline": (2, OUTLINE),
    "plane": (3, [(0, 0, 400), (1, 0, 400), (0, 1, 400)]),
    "direction": (2, migration.Direction([1, 0])),
    "one axis": (1, migration.Direction([-1])),
    "no wound": (2, None),
    "no wound in space": (3, None),
}


def walks(axes=2, wound=(400, 0), velocity=(2, 0, 0), cells=25, frames=12, noise=2, seed=1):
    rng = np.random.default_rng(seed)
    steps = noise * rng.normal(size=(frames, cells, axes)) + np.array(velocity[:axes])
    positions = (rng.uniform(-100, 100, (cells, axes)) + steps.cumsum(axis=0)).reshape(-1, axes)
    times, tracks = np.repeat(np.arange(frames), cells), np.tile(np.arange(cells), frames)
    return migration.Observations.from_positions(times, positions, wound, tracks)


def files_of(report):
    return {f"{name}.csv" for name in report.tables} | {
        f"{each.name}.png" for each in report.illustrations
    }


def segments(ax):
    return [line for collection in ax.collections for line in collection.get_segments()]


def petals(ax):
    """The middle of each petal's rim, as x + iy, with the longest first."""
    rims = [path.vertices[1:-1] @ [1, 1j] for path in ax.collections[0].get_paths()]
    return sorted((abs(rim[0]) * np.sign(rim.mean()) for rim in rims), key=abs, reverse=True)


@pytest.fixture(scope="module")
def fit():
    return migration.fit(walks(), **QUICK)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.mark.parametrize("scene", SCENES)
def test_every_kind_of_field_has_a_report_whose_files_the_command_expects(scene, tmp_path):
    report = migration.fit(walks(*SCENES[scene]), **QUICK).report()
    page = report.write(tmp_path).read_text()
    assert [each.name for each in report.illustrations][:3] == ["tracks", "drift", "check"]
    assert files_of(report) <= set(report_files.MIGRATION_FIT)
    assert ("drift_by_distance" in report.tables) == (SCENES[scene][1] is not None)
    assert "ABC-SMC" not in page


def test_the_command_writes_the_tables_that_the_fit_gives(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    walks(wound=None).to_pandas().to_csv("cells.csv", index=False)
    line = "migration fit cells.csv --direction 1,0 --particles 200 --out out"
    assert main(line.split()) == 0
    fit = cytobayes.load("out/fit.cytobayes")
    tables = fit.track_table(), fit.drift_by_time(), fit.drift_by_distance()
    for name, table in zip(("tracks", "drift_by_time", "drift_by_distance"), tables, strict=True):
        pd.testing.assert_frame_equal(pd.read_csv(f"out/{name}.csv"), table, check_dtype=False)
    drift = pd.read_csv("out/motion.csv", index_col="parameter").loc["drift"]
    assert (drift["low_90"], drift["high_90"]) == pytest.approx(fit.motion.interval("drift"))
    assert "map" in pd.read_csv("out/estimates.csv")
    assert main(["report", "out", "--out", "again"]) == 0
    pages = [(tmp_path / folder / "report.html").read_text() for folder in ("out", "again")]
    assert pages[0] == pages[1]


def test_sweeps_and_comparisons_of_tracks_have_reports(fit, tmp_path):
    comparison = migration.compare(walks(), walks(seed=2), **QUICK)
    for result, files in ((fit.sweep(), report_files.SWEEP), (comparison, report_files.COMPARISON)):
        report = result.report()
        assert files_of(report) <= set(files)
        assert "by their likelihood" in report.write(tmp_path).read_text()


def test_a_saved_fit_has_a_report_without_the_code_of_its_law(tmp_path):
    model = migration.Model("<i>$a^$", lambda distance, pull: -pull, {"pull": (0, 5)})
    migration.fit(walks(), models=["diffusion", model], **QUICK).save(tmp_path / "own.cytobayes")
    page = cytobayes.load(tmp_path / "own.cytobayes").report().write(tmp_path).read_text()
    assert "own law &#x27;&lt;i&gt;$a^$" in page
    assert "<i>" not in page


def test_a_fit_that_cannot_tell_shows_no_figure_of_its_prior(tmp_path):
    distances = np.random.default_rng(1).uniform(0, 5, 60)
    cells = migration.Observations(np.arange(60) // 6, distances, np.arange(60) % 6)
    fit = migration.fit(cells, **QUICK)
    assert fit.cannot_tell
    for report in (fit.report(), fit.sweep().report()):
        assert not files_of(report)
        assert "cannot tell" in report.write(tmp_path).read_text()


@pytest.mark.parametrize(
    "design",
    [{"cells": 1}, {"frames": 2}, {"noise": 0, "velocity": (0, 0)}],
    ids=["one track", "one step each", "at rest"],
)
def test_scanty_tracks_have_a_report(design, tmp_path):
    assert migration.fit(walks(**design), **QUICK).report().write(tmp_path).exists()


def test_the_methods_describe_only_what_was_fitted():
    cells = migration.simulate_experiment(20, 8, 2, start=(100, 300), tracked=True, seed=1)
    report = migration.fit([cells, cells], wander="brownian", **QUICK).report()
    text = " ".join(block for block in (*report.methods, *report.references) if type(block) is str)
    assert all(words in text for words in ("Brownian", "Only distances", "fitted alone"))
    assert not any(words in text for words in ("gaits", "Chib", "whole field"))


@pytest.mark.parametrize(
    "name",
    [
        "tracks",
        "rose",
        "msd",
        "step_lengths",
        "turning_angles",
        "drift_by_time",
        "drift_by_distance",
    ],
)
def test_each_figure_draws_on_the_axes_given(fit, name, ax):
    assert getattr(plots, name)(fit, ax=ax) is ax
    assert ax.has_data()


def test_tracks_are_drawn_where_they_were_seen_beside_their_wound(ax):
    cells = walks(wound=OUTLINE)
    plots.tracks(cells, ax)
    drawn = sorted(line.tolist() for line in segments(ax))
    assert drawn == sorted(cells.positions[cells.tracks == k].tolist() for k in range(25))
    (wound,) = (line for line in ax.lines if line.get_label() == "wound")
    np.testing.assert_array_equal(wound.get_xydata()[:-1], OUTLINE)


def test_a_plane_is_seen_edge_on(ax):
    plots.tracks(walks(*SCENES["plane"]), ax)
    (wound,) = (line for line in ax.lines if line.get_label() == "wound")
    assert ax.get_ylabel() == "z (µm)"
    assert (wound.get_xy1()[1], wound.get_xy2()[1]) == pytest.approx((400, 400))


def test_distances_alone_are_drawn_against_time(ax):
    plots.tracks(migration.Observations([0, 5, 10], [30, 20, 25], [1, 1, 1]), ax)
    assert [line.tolist() for line in segments(ax)] == [[[0, 30], [5, 20], [10, 25]]]


def test_several_animals_get_a_colour_each(ax):
    plots.tracks([walks(), walks(seed=2)], ax)
    assert [text.get_text() for text in ax.get_legend().texts] == ["animal 1", "animal 2"]


def test_of_very_many_tracks_some_are_drawn_and_the_title_says_so(ax):
    plots.tracks(walks(cells=100_000, frames=2), ax)
    assert ax.get_title() == f"{len(segments(ax))} of 100,000 tracks"
    assert len(segments(ax)) < 1000


@pytest.mark.parametrize("of", ["steps", "tracks"])
@pytest.mark.parametrize(
    ("axes", "wound", "way"),
    [
        (2, None, 1),
        (2, (1e6, 0), 1j),
        (2, (-1e6, 0), -1j),
        (2, (0, 1e6), 1),
        (3, (1e6, 0, 0), 1j),
        (1, migration.Direction([-1]), -1j),
    ],
)
def test_a_rose_puts_the_wound_at_the_top_or_else_keeps_the_axes(of, axes, wound, way, ax):
    plots.rose(walks(axes, wound, noise=0.2), of, ax)
    longest = petals(ax)[0]
    assert longest / abs(longest) == pytest.approx(way, abs=1e-6)


@pytest.mark.parametrize("wound", [(0, 0, 0), SCENES["plane"][1]])
def test_random_steps_in_space_make_an_even_rose(wound, ax):
    plots.rose(walks(3, wound, (0, 0, 0), cells=3000), ax=ax)
    np.testing.assert_allclose(np.abs(petals(ax)), 1, atol=0.05)


def test_a_rose_draws_on_polar_axes_too(fit):
    ax = plots.rose(fit, ax=Figure().add_subplot(projection="polar"))
    rims = [path.vertices[1:-1] for path in ax.collections[0].get_paths()]
    angle, _ = max(rims, key=lambda rim: rim[0, 1]).T
    assert np.sin(angle).min() > 0.5


def test_the_dots_are_the_data(fit):
    likeness, table = fit.check.likeness, fit.drift_by_time()
    expected = {
        plots.msd: likeness.msd[0],
        plots.turning_angles: likeness.angles[0],
        plots.step_lengths: likeness.lengths[0].cumsum()[:-1],
        plots.drift_by_time: table["drift"],
    }
    for plot, values in expected.items():
        np.testing.assert_allclose(plot(fit, Figure().subplots()).lines[-1].get_ydata(), values)


def test_posterior_figures_mark_the_medians(fit, ax):
    posterior = fit.posterior("inward")
    (cross,) = plots.joint(posterior, "b_in", "depletion", ax).lines[0].get_xydata()
    assert cross.tolist() == [posterior.quantile(name, 0.5) for name in ("b_in", "depletion")]


def test_a_figure_says_what_it_lacks(fit, ax):
    snapshots = migration.simulate_experiment(9, 4, seed=1)
    with pytest.raises(ValueError, match="no tracks"):
        plots.tracks(snapshots, ax)
    with pytest.raises(ValueError, match="method='likelihood'"):
        plots.msd(migration.fit(snapshots, method="paper", particles=20, seed=1), ax)
    with pytest.raises(ValueError, match="of is 'cells'"):
        plots.rose(fit, "cells", ax)
