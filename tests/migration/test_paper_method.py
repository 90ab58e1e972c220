import numpy as np
import pytest
from scipy import stats

from cytobayes import kernels, migration
from cytobayes.stats.priors import as_prior

EDGES = np.arange(0, 401, 40.0)
PAPER = {"method": "paper", "dt": 10, "field_range": 300, "bins": EDGES, "seed": 1}


@pytest.fixture(scope="module")
def cells():
    return migration.simulate_experiment(20, 8, 40, dt=10, seed=5)


@pytest.fixture(scope="module")
def fit(cells):
    return migration.fit(cells, particles=8000, **PAPER)


def rejection(cells, high, tolerance, draws=150_000):
    """Parameters and kernel weights, by way of whole paths and with no early stopping."""
    theta = np.random.default_rng(0).random((draws, 4)) * high
    times, seen = np.unique(cells.times), cells.distances.reshape(8, -1)
    paths = kernels.simulate_cells(seen[0], times, np.insert(theta, 4, 300, 1), dt=10, seed=2)
    errors = kernels.cha_srihari(kernels.histogram(paths, EDGES), kernels.histogram(seen, EDGES))
    return theta, (1 - (errors / tolerance) ** 2).clip(0)


def test_the_posterior_is_that_of_plain_rejection(cells, fit):
    highs = {"diffusion": [0, 0, 200, 0], "inward": [5, 0, 200, 0.1], "full": [5, 2, 200, 0.1]}
    runs = {m: rejection(cells, high, fit.generations[-1].tolerance) for m, high in highs.items()}
    total = sum(weights.sum() for _, weights in runs.values())
    for model, (_, weights) in runs.items():
        assert fit.model_probabilities[model] == pytest.approx(weights.sum() / total, abs=0.03)
    theta, weights = runs["inward"]
    for name, column in (("b_in", 0), ("diffusivity", 2), ("depletion", 3)):
        mean = np.average(theta[:, column], weights=weights)
        spread = np.sqrt(np.cov(theta[:, column], aweights=weights))
        assert fit.posterior("inward").mean(name) == pytest.approx(mean, abs=0.12 * spread)


def test_the_schedule_is_geometric_and_the_pilot_is_recycled(fit):
    ratios = np.diff(np.log([generation.tolerance for generation in fit.generations]))
    np.testing.assert_allclose(ratios, [ratios[0]] * 3)
    assert ratios[0] < 0
    assert fit.simulations == sum(generation.simulations for generation in fit.generations)


def test_bayes_factors_agree_with_one_another(fit):
    a, b, c = (
        fit.bayes_factor(*pair).value
        for pair in (("inward", "full"), ("full", "diffusion"), ("inward", "diffusion"))
    )
    assert a * b == pytest.approx(c)


def test_the_monte_carlo_error_is_the_spread_between_seeds(cells, fit):
    tolerances = [generation.tolerance for generation in fit.generations]
    options = PAPER | {"models": ["inward", "full"], "particles": 400, "tolerances": tolerances}
    factors = [
        migration.fit(cells, **options | {"seed": seed}).bayes_factor("inward", "full")
        for seed in range(30)
    ]
    spread = np.std([factor.value for factor in factors], ddof=1)
    assert 0.65 < spread / np.mean([factor.error for factor in factors]) < 1.5


def test_a_sweep_agrees_with_a_fit_under_the_cut_prior(cells, fit):
    tolerances = [generation.tolerance for generation in fit.generations]
    again = migration.fit(cells, priors={"b_out": (0.3, 2)}, tolerances=tolerances, **PAPER)
    direct, (swept,) = again.bayes_factor("inward", "full"), fit.sweep([0.3]).bayes_factors
    assert abs(swept.value - direct.value) < 3.5 * np.hypot(swept.error, direct.error)
    assert swept.value > 1.3 * fit.bayes_factor("inward", "full").value


def test_prior_probabilities_move_the_posterior_and_not_the_bayes_factor(cells):
    even = migration.fit(cells, models=["inward", "full"], particles=300, **PAPER)
    skewed = migration.fit(cells, models={"inward": 1, "full": 99}, particles=300, **PAPER)
    factor = even.bayes_factor("full", "inward").value
    assert skewed.bayes_factor("full", "inward").value == factor
    assert skewed.model_probabilities["full"] == pytest.approx(99 * factor / (99 * factor + 1))


def test_the_prior_alone_does_not_make_cells_directed(cells):
    models = {"diffusion": 1, "inward": 5, "full": 5}
    fit = migration.fit(cells, models=models, tolerances=[np.inf], particles=300, **PAPER)
    assert fit.model_probabilities["diffusion"] < 0.15
    assert fit.directed is None


def test_a_model_lost_for_want_of_particles_gives_no_verdict():
    drawn = migration.simulate_experiment(40, 6, 20, start=(250, 350), b_in=2.5, seed=1)
    fit = migration.fit(drawn, particles=10, tolerances=[8], **PAPER)
    assert (fit.model_probabilities["diffusion"], fit.directed) == (0, None)
    assert "is not ruled out" in str(fit)


def test_a_model_with_no_particles_gives_a_bound_and_stays_in_the_table():
    drawn = migration.simulate_experiment(
        40, 6, 20, start=(250, 350), b_in=2.5, diffusivity=9, seed=1
    )
    fit = migration.fit(drawn, models=["diffusion", "inward"], particles=500, **PAPER)
    factor = fit.bayes_factor("inward", "diffusion")
    assert (fit.model_probabilities["diffusion"], factor.bound) == (0, "lower")
    assert 30 < factor.value < 500
    assert fit.bayes_factor("diffusion", "inward").bound == "upper"
    assert "diffusion  0.5    < " in str(fit)


def test_an_unreachable_tolerance_gives_the_last_good_generation(cells):
    fit = migration.fit(cells, particles=100, tolerances=[20, 8, 0.01], **PAPER)
    assert [generation.tolerance for generation in fit.generations] == [20, 8]
    assert "0.01 is out of reach" in str(fit)
    with pytest.raises(ValueError, match="no first generation.*out of reach"):
        migration.fit(cells, particles=100, tolerances=[0.01], **PAPER)


@pytest.mark.parametrize("tracked", [False, True])
def test_the_order_of_rows_and_empty_snapshots_change_nothing(tracked):
    rng = np.random.default_rng(0)
    times = np.repeat([0, 3.5, 40, 41, 100], 12)
    distances = migration.simulate(
        rng.uniform(0, 99, 12), times[::12], diffusivity=50, seed=1
    ).ravel()
    table = np.column_stack([times, distances, np.tile(np.arange(12), 5)])[rng.random(60) < 0.85]
    shuffled = rng.permutation(np.vstack([table, [(-5, np.nan, 0), (70, np.nan, 0)]]))
    first, second = (
        migration.fit(
            migration.Observations(*rows.T[: 2 + tracked]), method="paper", particles=200, seed=1
        )
        for rows in (table, shuffled)
    )
    np.testing.assert_array_equal(first.posterior().weights, second.posterior().weights)


def test_priors_may_be_fixed_ranges_or_distributions_and_the_range_may_be_inferred(cells):
    priors = {"b_in": stats.gamma(4, scale=0.5), "depletion": 0.004, "diffusivity": (50, 60)}
    options = PAPER | {"field_range": "infer", "tolerances": [np.inf], "models": ["inward"]}
    posterior = migration.fit(cells, priors=priors, **options).posterior()
    assert list(posterior.samples) == ["b_in", "diffusivity", "field_range"]
    assert stats.kstest(posterior.samples["b_in"], priors["b_in"].cdf).pvalue > 1e-3
    assert stats.kstest(posterior.samples["diffusivity"], stats.uniform(50, 10).cdf).pvalue > 1e-3
    assert posterior.mean("depletion") == pytest.approx(0.004)


def test_defaults_follow_the_scale_of_the_data():
    small, large = (
        migration.fit(
            migration.simulate_experiment(
                30, 6, minutes, start=(0, reach), diffusivity=reach / 50, seed=1
            ),
            method="paper",
            particles=20,
        )
        for minutes, reach in ((0.1, 10), (1000, 5000))
    )
    assert (small.dt, large.dt) == pytest.approx((0.02, 5))
    assert small.bins[-1] < 15 < 4000 < large.bins[-1]
    assert small.field_range < 15 < 4000 < large.field_range


def test_one_seed_gives_the_same_bits_on_any_threads_and_vector_width(cells, use_target):
    def run(threads):
        return migration.fit(cells, particles=500, threads=threads, **PAPER).posterior().weights

    expected = run(1)
    np.testing.assert_array_equal(run(5), expected)
    for name in ("avx2", "avx512"):
        use_target(name)
        np.testing.assert_array_equal(run(2), expected)


@pytest.mark.parametrize(
    "bad",
    [
        {"models": []},
        {"models": ["inwards"]},
        {"models": ["full", "full"]},
        {"models": {"full": -1}},
        {"priors": {"speed": 1}},
        {"method": "best"},
        {"field_range": -3},
        {"dt": 0},
        {"bins": [3, 2, 1]},
        {"bins": 1},
        {"total_cells": 3},
        {"particles": 0},
        {"particles": 10**12},
        {"tolerances": [1, 2]},
        {"tolerances": [np.nan]},
        {"seed": 1.5},
        {"threads": -1},
        {"executor": 4},
        {"checkpoint": 4},
    ],
)
def test_a_bad_argument_is_named(cells, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        migration.fit(cells, **PAPER | bad)


@pytest.mark.parametrize(
    "prior",
    [(3, 1), (-1, 5), "wide", stats.norm(0, 1), stats.poisson(3), as_prior("another", (-1, 5))],
)
def test_a_bad_prior_is_named(cells, prior):
    with pytest.raises(ValueError, match="prior of diffusivity"):
        migration.fit(cells, priors={"diffusivity": prior}, **PAPER)
