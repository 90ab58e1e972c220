"""ABC gives no verdict that cells which enter or leave the field could cause."""

import numpy as np
import pandas as pd
import pytest

from cytobayes import migration
from cytobayes.migration.exits import edge_could_explain
from cytobayes.migration.snapshots.open_field import count_is_steady, has_moved

TWO_MODELS = {"models": ["diffusion", "inward"], "method": "learned", "particles": 500, "seed": 1}


def counted(counts):
    times = np.repeat(np.arange(len(counts)), counts)
    return migration.Observations(times, np.random.default_rng(0).uniform(0, 300, times.size))


@pytest.mark.parametrize("hidden", [0, 0.1, 0.2])
@pytest.mark.parametrize("cells", [5, 20, 200])
def test_cells_that_hide_at_random_leave_the_count_steady(cells, hidden):
    counts = np.random.default_rng(0).binomial(cells, 1 - hidden, (100, 15))
    assert sum(count_is_steady(counted(each)) for each in counts) >= 98


@pytest.mark.parametrize(("first", "last"), [(5, 15), (60, 35), (200, 260)])
def test_a_field_that_fills_or_empties_is_not_steady(first, last):
    assert not count_is_steady(counted(np.linspace(first, last, 25).round().astype(int)))


def test_snapshots_whose_count_is_not_steady_give_no_answer():
    cells = counted(range(20, 80, 10))
    fit = migration.fit(cells, seed=1)
    assert (fit.cannot_tell, fit.directed) == (True, None)
    assert str(fit).startswith("The data cannot tell")
    assert str(fit.posterior()).startswith("The data cannot tell")
    assert not fit.sweep().report().tables
    np.testing.assert_allclose(list(fit.model_probabilities.values()), 1 / 3, atol=0.04)

    published = migration.fit(cells, method="paper", particles=50, seed=1)
    assert (published.cannot_tell, published.directed) == (False, None)
    assert str(published).startswith("The data cannot tell")


def test_snapshots_show_random_movement_only_in_a_field_that_is_called_closed():
    cells = migration.simulate_experiment(
        100, 4, 10, start=(200, 220), diffusivity=30, dt=10, seed=1
    )
    options = {"priors": {"depletion": 0, "b_in": (1, 5)}, "dt": 10, **TWO_MODELS}
    unsure = migration.fit(cells, **options)
    closed = migration.fit(cells, total_cells=100, **options)
    assert (unsure.directed, unsure.cannot_tell, closed.directed) == (None, False, False)
    assert "total_cells" in unsure.warnings[0]
    assert "at random" not in str(unsure)
    assert "These cells move at random" in str(closed)
    assert unsure.posterior().interval("diffusivity") == closed.posterior().interval("diffusivity")


def through_a_window(drift, memory=0.0, seed=0, reach=60, cells=300, start=150):
    """Cells that drift to the origin, in µm a frame, and are tracked while within `reach` of it."""
    rng = np.random.default_rng(seed)
    path, wander = [rng.uniform(-start, start, (cells, 2))], np.zeros((cells, 2))
    for _ in range(40):
        wander = memory * wander + (1 - memory) * rng.normal(0, 4, (cells, 2))
        outwards = path[-1] / np.linalg.norm(path[-1], axis=1, keepdims=True)
        path.append(path[-1] + wander - drift * outwards)
    seen = (np.abs(path) < reach).all(axis=2)
    visit = np.cumsum(~seen, axis=0)
    frame, cell = np.nonzero(seen)
    tracks = cell * 100 + visit[seen]
    return migration.Observations.from_positions(frame, np.array(path)[seen], (0, 0), tracks)


@pytest.mark.parametrize("memory", [0, 0.7])
@pytest.mark.parametrize(("drift", "explained"), [(0, True), (1.5, False), (-1.5, False)])
def test_the_edge_explains_random_movement_but_no_clear_drift(drift, explained, memory):
    found = [edge_could_explain([through_a_window(drift, memory, seed)]) for seed in range(20)]
    assert found.count(explained) >= 19


def test_cells_that_only_spread_from_the_wound_are_not_taken_to_move_away():
    assert edge_could_explain([through_a_window(0, reach=30, start=10)])


def test_the_edge_explains_nothing_in_complete_tracks():
    assert not edge_could_explain([through_a_window(0, reach=np.inf)])


def test_the_drift_of_real_neutrophils_is_beyond_the_edge(real_data):
    table = pd.read_csv(real_data / "migration/mouse_ear_neutrophils.csv")
    assert not edge_could_explain([migration.read(table)])


def test_diffusion_through_a_window_keeps_its_bayes_factor_but_is_not_called_directed():
    cells = through_a_window(0, reach=25, cells=400, start=75)
    fit = migration.fit(cells, priors={"depletion": 0}, dt=1, **TWO_MODELS)
    assert fit.bayes_factor("inward", "diffusion").value > 10
    assert fit.directed is None
    assert "edge of the field" in fit.warnings[0]
    assert fit.answer.startswith("These data do not settle")


@pytest.mark.parametrize("method", ["learned", "paper"])
@pytest.mark.parametrize("wound", [None, migration.Direction((1, 0))])
def test_abc_refuses_cells_with_no_wound(wound, method):
    cells = migration.Observations.from_positions([0, 1], [(0, 0), (1, 1)], wound, [1, 1])
    with pytest.raises(ValueError, match="track ids and method='likelihood'"):
        migration.fit(cells, method=method)


def test_snapshots_that_never_change_have_not_moved():
    assert not has_moved(counted([50] * 12))
    gathering = counted([50] * 12)
    assert has_moved(
        migration.Observations(gathering.times, gathering.distances / (1 + gathering.times))
    )
