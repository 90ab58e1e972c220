import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from cytobayes import kernels, migration
from cytobayes.abc.simulators import Setting
from cytobayes.migration.models import PAPER_MODELS
from cytobayes.migration.snapshots.design import Design, Experiment
from reference import migration as reference

edge_lists = st.lists(st.integers(-400, 400), min_size=2, max_size=20, unique=True).map(
    lambda edges: np.sort(edges) / 10
)
positions = st.integers(-500, 500).map(lambda x: x / 10) | st.just(np.nan)
track_lists = st.lists(
    st.dictionaries(st.integers(0, 7), st.floats(0, 300), min_size=2), min_size=1, max_size=9
)


@given(
    values=arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=70), elements=positions),
    edges=edge_lists | st.just(np.arange(-200, 200) / 10),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_histograms_match_the_reference(target, values, edges, dtype):
    values = values.astype(dtype)
    expected = [reference.histogram(row, edges.tolist()) for row in values[:4].tolist()]
    np.testing.assert_allclose(kernels.histogram(values, edges)[:4], expected)


def test_a_long_row_is_binned_as_numpy_bins_it():
    values, edges = np.random.default_rng(0).uniform(0, 9, 10_001), np.arange(10)
    np.testing.assert_allclose(
        kernels.histogram(values, edges) * 10_001, np.histogram(values, edges)[0]
    )


@given(arrays(float, array_shapes(min_dims=3, max_dims=3), elements=st.floats(0, 1)))
def test_distances_match_the_reference(target, sets):
    expected = [reference.cha_srihari(one, sets[0]) for one in sets]
    np.testing.assert_allclose(kernels.cha_srihari(sets, sets[0]), expected, atol=1e-12)


@given(*[st.lists(st.integers(0, 15), min_size=1, max_size=40)] * 2)
def test_distance_equals_earth_movers_on_equal_bins(target, first, second):
    ours, theirs = (kernels.histogram(cells, np.arange(17)) for cells in (first, second))
    expected = stats.wasserstein_distance(first, second)
    assert kernels.cha_srihari(ours, theirs) == pytest.approx(expected, abs=1e-12)


def simulated_summary(design, parameters, key):
    simulator = Experiment(PAPER_MODELS["full"], design).in_core(Setting("full", (), (), 1))
    return simulator.simulate(np.array([parameters], float), np.array([key], np.uint64), 1)[0]


@given(tracks=track_lists, key=st.integers(0, 2**64 - 1))
def test_tracked_cells_start_with_their_tracks_and_count_while_seen(target, tracks, key):
    tracks = sorted(tracks, key=lambda track: (min(track), track[min(track)]))
    rows = [(time, x, index) for index, track in enumerate(tracks) for time, x in track.items()]
    edges = np.linspace(-40, 40, 12) + 0.123
    design = Design([migration.Observations(*zip(*rows, strict=True))], [None], edges, 0.7, False)

    law = reference.receptor_law(3, 1, 0.05, 200)
    snapshots = reference.simulate_tracks(tracks, 60, law, 0.7, key)
    expected = np.cumsum([reference.histogram(values, edges) for values in snapshots], axis=1)
    found = simulated_summary(design, [3, 1, 60, 0.05, 200], key)
    np.testing.assert_allclose(found, expected[:, :-1].ravel(), atol=1e-6)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("tracked", [False, True])
def test_without_noise_the_simulated_summary_is_the_observed_one(target, pooled, tracked):
    animals = [
        migration.simulate_experiment(
            9, count, 1.5, start=(60, 300), b_in=2, tracked=tracked, seed=count
        )
        for count in (4, 40)
    ]
    design = Design(animals, [None, None], np.linspace(-101.1, 300, 22), 1, pooled)
    found = simulated_summary(design, [2, 0, 0, 0, 300], key=1)
    np.testing.assert_allclose(found, design.observed, atol=0.05, rtol=1e-4)
    assert np.abs(simulated_summary(design, [1, 0, 0, 0, 300], 1) - design.observed).max() > 0.2


def test_a_snapshot_scores_as_many_simulated_cells_as_it_shows():
    cells = migration.Observations([0, 0, 0, 5, 9, 9], [150, 160, 170, 155, 150, 160])
    design = Design([cells], [30], np.linspace(0, 400, 201), 1, False)
    one, two = simulated_summary(design, [0, 0, 50, 0, 300], 5).reshape(2, -1)
    assert set(one) == {0, 1}
    assert set(two) == {0, 0.5, 1}


def test_each_simulation_hides_its_own_cells_and_starts_missed_ones_from_an_urn(target):
    def shares_near(times, distances, total):
        design = Design(
            [migration.Observations(times, distances)], [total], np.array([0, 50, 99.0]), 1, False
        )
        simulator = Experiment(PAPER_MODELS["full"], design).in_core(Setting("full", (), (), 1))
        return simulator.simulate(np.tile([0.0, 0, 0, 0, 1], (4000, 1)), np.arange(4000), 1)[:, 0]

    # Of 10 resting cells, 4 are near, and a snapshot shows 5.
    near = 5 * shares_near([0] * 10 + [1] * 5, [10] * 4 + [90] * 11, 10)
    expected = 4000 * stats.hypergeom(10, 4, 5).pmf(range(5))
    assert stats.chisquare(np.bincount(near.round().astype(int)), expected).pvalue > 1e-3
    # The first snapshot shows one near and one far, and misses 6.
    near = 8 * shares_near([0] * 2 + [1] * 8, [10] + [90] * 9, 8)
    assert stats.chisquare(np.bincount(near.round().astype(int))[1:]).pvalue > 1e-3
