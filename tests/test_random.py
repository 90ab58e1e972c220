import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cytobayes import kernels, migration
from reference.streams import LaneStream, key_of


@given(seed=st.integers(0, 2**64 - 1), streams=st.integers(1, 35), draws=st.integers(1, 9))
def test_normals_match_the_reference(target, seed, streams, draws):
    lanes = [LaneStream(key_of(seed, i)) for i in range(streams)]
    expected = [np.ravel([lane.normals() for _ in range(5)])[:draws] for lane in lanes]
    np.testing.assert_allclose(kernels.normals(streams, draws, seed=seed), expected, atol=1e-5)


def cell_steps(streams, draws, seed):
    """The simulator's own normals, as the steps of cells that are too far out to meet the wound."""
    start = np.full(streams, 10 + 7 * np.sqrt(draws))
    paths = migration.simulate(start, np.arange(draws + 1), diffusivity=0.5, seed=seed)
    return np.diff(paths[0], axis=0).T


each_source = pytest.mark.parametrize("normals", [kernels.normals, cell_steps])


@each_source
def test_normals_are_normal_far_into_both_tails(target, normals):
    draws = normals(64, 250_000, seed=1).ravel()
    edges = np.array([-np.inf, -4.75, *np.linspace(-4.25, 4.25, 35), 4.75, np.inf])
    expected = np.diff(stats.norm.cdf(edges)) * draws.size
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 1e-3


@each_source
def test_lanes_streams_and_successive_draws_are_independent(target, normals):
    first, second = (normals(40, 20_000, seed=seed).astype(float) for seed in (1, 2))
    series = np.vstack([first[:, :-2], first[:, 1:-1], first[:, 2:], second[:, :-2]])
    for view in (series, series**2):
        z = np.corrcoef(view)[np.triu_indices(len(view), 1)] * np.sqrt(view.shape[1])
        assert np.abs(z).max() < 5
        assert 0.95 < z.std() < 1.05


@each_source
def test_first_draws_of_neighbouring_streams_are_independent_normals(normals):
    draws = normals(400_000, 1, seed=0).ravel()
    assert stats.kstest(draws, "norm").pvalue > 1e-3
    assert stats.pearsonr(draws[1:], draws[:-1]).pvalue > 1e-3
