import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cytobayes import abc, kernels
from cytobayes.stats.density import Density
from cytobayes.stats.priors import as_prior
from cytobayes.stats.weights import capped
from reference import abc as reference
from reference.streams import key_of

seeds = st.integers(0, 2**32)


def mixture(seed, size, particles):
    rng = np.random.default_rng(seed)
    factor = rng.normal(0, 0.1, (size, size))
    covariance = factor @ factor.T + 0.01 * np.eye(size)
    return rng.random((particles, size)), rng.random(particles), covariance


@given(seed=seeds, size=st.integers(1, 6), particles=st.integers(1, 30), count=st.integers(1, 80))
def test_proposals_and_their_density_match_the_reference(target, seed, size, particles, count):
    parts, wide = mixture(seed, size, particles), {"wide_share": 0.3 * (count % 2)}
    points = kernels.propose(count, *parts, seed=seed, **wide)
    expected = [reference.propose([1], [parts], key_of(seed, i), **wide)[1] for i in range(count)]
    np.testing.assert_allclose(points, expected, atol=1e-12)
    densities = [reference.mixture_density(point, *parts, **wide) for point in points[-8:]]
    found = kernels.mixture_log_density(points, *parts, **wide)[-8:]
    np.testing.assert_allclose(found, np.log(densities), atol=1e-4)


@given(seed=seeds, widths=st.lists(st.integers(1, 70), min_size=2, max_size=4))
def test_the_network_matches_the_reference(target, seed, widths):
    rng = np.random.default_rng(seed)
    shapes = itertools.pairwise(widths)
    layers = [(rng.normal(0, 0.2, shape), rng.normal(size=shape[1])) for shape in shapes]
    inputs = rng.normal(size=(3, widths[0]))
    expected = [reference.dense_network(row, layers) for row in inputs]
    np.testing.assert_allclose(kernels.dense_network(inputs, layers), expected, atol=1e-4)


@settings(max_examples=4)
@given(seed=seeds)
def test_a_whole_run_matches_the_reference(target, seed):
    models = [
        abc.Model("one", lambda rng, a: a, {"a": (0, 1)}),
        abc.Model("two", lambda rng, a, b: a * b, {"a": (0, 1), "b": (0, 1)}),
    ]
    tolerances = [0.4, 0.2, 0.1]
    fit = abc.fit(models, 0.3, distance="manhattan", tolerances=tolerances, particles=40, seed=seed)
    distances = [lambda p: abs(p[0] - 0.3), lambda p: abs(p[0] * p[1] - 0.3)]
    expected = sorted(reference.smc(distances, [1, 2], tolerances, 40, seed), key=lambda p: p[0])
    found = fit.to_pandas()
    np.testing.assert_allclose(found["a"], [point[0] for _, point, _ in expected], atol=1e-4)
    np.testing.assert_allclose(found["weight"], [weight for _, _, weight in expected], atol=1e-4)


@pytest.mark.parametrize(
    "frozen", [stats.norm(3, 2), stats.gamma(0.5), stats.loguniform(1e-4, 1), stats.cauchy()]
)
def test_a_tabulated_prior_has_its_distributions_quantiles(frozen):
    levels = np.array([1e-6, 0.01, 0.3, 0.77, 0.999])
    prior = as_prior("x", frozen)
    np.testing.assert_allclose(prior.values_at(levels), frozen.ppf(levels), rtol=3e-4)
    np.testing.assert_allclose(prior.quantiles_of(prior.values_at(levels)), levels, rtol=3e-4)


@given(st.lists(st.floats(-30, 30), min_size=11, max_size=40))
def test_capping_cuts_only_the_heaviest_weights_and_no_more_than_it_must(logs):
    weights = np.exp(logs)
    cut = capped(weights, 0.1)
    np.testing.assert_array_equal(cut, np.minimum(weights, cut.max()))
    assert cut.max() / cut.sum() == pytest.approx(min(0.1, weights.max() / weights.sum()))


def test_the_density_keeps_its_mass_and_its_peak_at_a_bound():
    points = np.random.default_rng(0).uniform(0, 8, (8000, 1))
    weights = np.exp(-points[:, 0])
    density, grid = Density(points, weights / weights.sum(), [(0, 8)]), np.linspace(0, 8, 400)
    assert np.trapezoid(density(grid[:, None]), grid) == pytest.approx(1, abs=1e-3)
    assert 0 <= density.mode()[0] < 0.05


def test_the_peak_is_not_drawn_to_heavy_particles_in_the_tail():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(0.3, 0.03, (4000, 3)), rng.uniform(0.6, 1, (100, 3))])
    weights = np.repeat([1.0, 5.0], [4000, 100])
    peak = Density(points, weights / weights.sum(), [(0, 1)] * 3).mode()
    np.testing.assert_allclose(peak, 0.3, atol=0.02)


@pytest.mark.parametrize(
    ("value", "bound", "words"),
    [
        (2.4, None, "no significant evidence"),
        (3.3, None, "substantial evidence for a"),
        (24, None, "strong evidence for a"),
        (1 / 50, None, "very strong evidence for b"),
        (150, "lower", "decisive evidence for a"),
        (0.5, "lower", "too few particles to tell"),
    ],
)
def test_bayes_factors_are_worded_on_jeffreys_scale(value, bound, words):
    assert abc.BayesFactor("a", "b", value, 0.1, bound).wording == words
