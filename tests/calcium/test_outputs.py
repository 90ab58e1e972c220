"""Windows, tables, figures, the report and the command."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score

import cytobayes
from cytobayes import calcium
from cytobayes.calcium.posterior.partitions import confidence, match_windows
from cytobayes.calcium.prepare.inputs import frame_ranges
from cytobayes.cli import main

NAMES = ("=1+1", "<script>alert(1)</script>", "$x^$", *(f"cell {i}" for i in range(3, 20)))
SCENE = replace(calcium.simulate(20, 500, ensembles=2, events_per_s=0.8, seed=1), names=NAMES)
BRIEF = ["--chains", "2", "--warmup", "30", "--max-sweeps", "20", "--seed", "1"]


@pytest.fixture(scope="module")
def windowed():
    traces = SCENE.traces.copy()
    traces[[0, 1], 250:] = traces[[1, 0], 250:]  # these two change sides
    assert SCENE.clusters[0] != SCENE.clusters[1]
    options = {"chains": 2, "warmup": 150, "max_sweeps": 100, "seed": 1}
    return calcium.fit(replace(SCENE, traces=traces), window=250, **options)


def test_labels_are_matched_from_window_to_window(windowed):
    first, second = windowed.clusters
    assert adjusted_rand_score(first, SCENE.clusters) == 1
    assert np.flatnonzero(first != second).tolist() == [0, 1]
    assert set(windowed.together[0, 2:]) == {0.5}
    assert set(windowed.together[2, 3:]) == {0, 1}
    assert windowed.spike_probability.shape == (20, 500)


def test_an_ensemble_that_returns_gets_its_old_label_and_a_new_one_a_new_label():
    partitions = np.array([[0] * 5 + [1] * 5, [0] * 9 + [-1], [1] * 5 + [0] * 4 + [2]])
    assert [names.tolist() for names in match_windows(partitions)] == [[0, 1], [0], [1, 0, 2]]


def test_confidence_does_not_depend_on_how_draws_number_their_labels():
    draws = np.array([[0, 0, 0, 1, 1], [4, 4, 4, 2, 2], [1, 1, 0, 0, 0], [3, 3, 3, 0, 0]])
    assert confidence(np.array([0, 0, 0, 1, 1]), draws).tolist() == [1, 1, 0.75, 1, 1]


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        (40, [(0, 40), (40, 80), (80, 100)]),
        (45, [(0, 45), (45, 100)]),
        (500, [(0, 100)]),
        ([(5, 20), range(10, 100)], [(5, 20), (10, 100)]),
    ],
)
def test_windows_cover_the_frames_asked_for(window, expected):
    assert frame_ranges(window, 100) == expected


def test_frames_between_windows_are_missing():
    fit = calcium.fit(SCENE, window=[(0, 30), (50, 80)], warmup=5, max_sweeps=20, chains=1)
    assert np.flatnonzero(np.isnan(fit.activity).all(axis=0)).tolist() == list(range(30, 50))
    assert fit.windows[1].times[0] == 5


def test_names_reach_the_tables(windowed):
    table = windowed.to_pandas()
    assert table["neuron"].tolist() == [*NAMES, *NAMES]
    assert table["ensemble"].tolist() == windowed.clusters.ravel().tolist()
    spikes = windowed.windows[1].spike_table()
    assert (set(spikes["neuron"]), spikes["frame"].min() >= 250) == (set(NAMES), True)


def test_draws_convert_to_arviz(windowed):
    pytest.importorskip("arviz")
    assert windowed.to_arviz()[0].posterior["ensembles"].shape == (2, 20)


@pytest.mark.parametrize(
    "name", ["spikes", "ensembles", "locations", "similarity", "firing", "chains"]
)
def test_a_plot_draws_on_the_axes_given_and_labels_them(windowed, name):
    ax, plot = Figure().add_subplot(), getattr(calcium.plots, name)
    assert plot(windowed.windows[0], ax) is ax
    assert ax.has_data()
    assert "" not in (ax.get_xlabel(), ax.get_ylabel())
    with pytest.raises(ValueError, match="fit must be of type"):
        plot(SCENE, ax)


def test_neurons_are_plotted_by_name_or_index(windowed):
    ax = calcium.plots.spikes(windowed.windows[0], Figure().add_subplot(), neurons=["cell 7", 3])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["cell 7", "cell 3"]


def test_the_report_keeps_names_as_text(windowed, tmp_path):
    page = windowed.report().write(tmp_path).read_text()
    assert "<script>" not in page + windowed._repr_html_()
    assert all(word in page for word in ("&lt;script&gt;", "Window 1", "decay_s", "Vogelstein"))
    assert pd.read_csv(tmp_path / "neurons.csv")["neuron"][0] == "'=1+1"
    assert pd.read_csv(tmp_path / "together.csv").columns[1] == "'=1+1"


def test_the_commands_go_from_a_simulated_file_to_reports(tmp_path, capsys):
    scene = str(tmp_path / "scene.npz")
    assert main(["calcium", "simulate", "--neurons", "5", "--frames", "80", "--out", scene]) == 0
    assert "Simulated" in capsys.readouterr().out
    fit = ["fit", scene, "--window", "0:40", "40:80", "--poster", "--prior", "decay_s=0.5:2"]
    assert main(["calcium", *fit, *BRIEF, "--out", str(tmp_path / "fit")]) == 0
    assert "Window 1, frames 40 to 79" in capsys.readouterr().out
    saved = cytobayes.load(tmp_path / "fit/fit.cytobayes").windows[0]
    assert (saved.priors.decay_s, saved.priors.drift, saved.names[0]) == (
        (0.5, 2),
        0,
        "simulated 0",
    )
    assert main(["calcium", "deconvolve", scene, *BRIEF, "--out", str(tmp_path / "spikes")]) == 0
    assert pd.read_csv(tmp_path / "spikes/activity.csv").shape == (80, 6)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "add --rate-hz"),
        (["--rate-hz", "10", "--window", "a:b"], "--window must be like"),
        (["--rate-hz", "10", "--prior", "decay=1"], "no entry 'decay'"),
        (["--rate-hz", "10", "--prior", "decay_s=slow"], "decay_s must be a number"),
    ],
)
def test_a_mistake_in_a_command_gives_one_line(tmp_path, capsys, words, message):
    np.save(tmp_path / "traces.npy", SCENE.traces)
    assert (
        main(
            ["calcium", "fit", str(tmp_path / "traces.npy"), *words, "--out", str(tmp_path / "out")]
        )
        == 1
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
