import numba
import numpy as np
import pytest
from scipy import special, stats

from cytobayes import abc
from toy_models import DRAWS, POSTERIOR, gaussian


def assert_is_the_conjugate_posterior(posterior):
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    error = posterior.quantile("mean", levels) - POSTERIOR.ppf(levels)
    assert np.abs(error).max() < 0.25 * POSTERIOR.std()
    assert posterior.map["mean"] == pytest.approx(POSTERIOR.mean(), abs=0.6 * POSTERIOR.std())


@pytest.mark.parametrize("kind", ["plain", "vectorised", "compiled"])
def test_every_kind_of_simulator_gives_the_conjugate_posterior(kind):
    options = {"summary": np.mean, "distance": "euclidean", "tolerances": [2, 0.5, 0.1]}
    fit = abc.fit(gaussian(kind), DRAWS, particles=1500, seed=1, **options)
    assert_is_the_conjugate_posterior(fit.posterior())


def test_learned_summaries_give_the_conjugate_posterior_from_raw_draws():
    assert_is_the_conjugate_posterior(abc.fit(gaussian("compiled"), DRAWS, seed=1).posterior())


def test_a_users_distance_gives_the_conjugate_posterior_with_adaptive_tolerances():
    def distance(simulated, observed):
        return abs(simulated.sum() - observed.sum())

    fit = abc.fit(gaussian("vectorised"), DRAWS, distance=distance, seed=1)
    assert_is_the_conjugate_posterior(fit.posterior())


def test_many_particles_keep_exact_weights_on_a_resampled_mixture():
    def mean_of_ten(rng, mean):
        return rng.normal(mean, 10**-0.5)

    model = abc.Model("m", abc.Vectorised(mean_of_ten), {"mean": stats.norm(0, 2)})
    options = {"distance": "manhattan", "tolerances": [1, 0.3, 0.05], "particles": 20_000}
    posterior = abc.fit(model, DRAWS.mean(), seed=1, **options).posterior()
    np.testing.assert_allclose(posterior.interval("mean"), POSTERIOR.interval(0.9), atol=0.02)


@numba.cfunc(abc.NUMBA_SIGNATURE)
def gibbs_field(parameters, data, seed, out):
    """The ones, and the equal neighbours, of a chain that is independent or, if data[1], sticky."""
    np.random.seed(seed)  # noqa: NPY002
    chance, last = 1 / (1 + np.exp(-parameters[0])), -1
    out[0] = out[1] = 0
    for site in range(int(data[0])):
        hit = np.random.random() < (0.5 if data[1] and site == 0 else chance)  # noqa: NPY002
        value = (last if hit else 1 - last) if data[1] and site else int(hit)
        out[0] += value
        out[1] += value == last
        last = value
    return 1


@pytest.mark.parametrize(("ones", "equal"), [(5, 14), (12, 12)])
def test_the_bayes_factor_of_two_gibbs_random_fields_is_the_exact_one(ones, equal):
    """The example of Toni and Stumpf (2010), on a chain of 20 sites."""

    def evidence(low, high, hits, trials):
        chance = special.expit(np.linspace(low, high, 100_001))
        return np.mean(chance**hits * (1 - chance) ** (trials - hits))

    exact = evidence(-5, 5, ones, 20) / (evidence(0, 6, equal, 19) / 2)
    models = [
        abc.Model("independent", abc.Compiled(gibbs_field, [20, 0]), {"theta": (-5, 5)}),
        abc.Model("sticky", abc.Compiled(gibbs_field, [20, 1]), {"theta": (0, 6)}),
    ]
    options = {"distance": "euclidean", "tolerances": [9, 4, 2, 0], "particles": 2000}
    factor = abc.fit(models, [ones, equal], seed=1, **options).bayes_factor("independent", "sticky")
    assert factor.error < 0.1 * exact
    assert factor.value == pytest.approx(exact, abs=3.5 * factor.error)
