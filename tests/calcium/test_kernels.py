"""The deterministic kernels, and FFBS, against dense algebra."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cytobayes import kernels
from reference import calcium as reference
from reference.calcium_cases import copied, draw_case, small_model

seeds = st.integers(0, 2**32 - 1)
partitions = st.integers(1, 6).flatmap(
    lambda n: st.lists(st.lists(st.integers(0, 3), min_size=n, max_size=n), min_size=1, max_size=8)
)


@given(seeds, st.integers(1, 19), st.integers(1, 70), st.integers(1, 3), st.sampled_from([2, 100]))
def test_likelihood_equals_the_dense_gaussian(target, seed, neurons, frames, pieces, baseline_sd):
    rng = np.random.default_rng(seed)
    model = small_model(
        neurons, frames, ensembles=False, pieces=pieces, rng=rng, baseline_sd=baseline_sd
    )
    model, state = draw_case(model, rng)
    found = kernels.calcium_log_likelihood(model, state)
    np.testing.assert_allclose(found, reference.log_likelihood(model, state), atol=0.02)


@pytest.mark.parametrize("breaks", [(), [(0, t, 300, 300) for t in (1, 2, 3, 500, 501, 1199)]])
def test_likelihood_keeps_its_precision_on_a_long_clean_trace(breaks):
    rng = np.random.default_rng(1)
    model = small_model(
        1, 1200, ensembles=False, baseline_sd=100, in_burst=0.01, rate_priors=[(2, 100)] * 2
    )
    model.centre_priors[:, 0] = np.log([1, 200, 50, 3, 0.02, 0.01])
    model, state = draw_case(replace(model, breaks=breaks), rng)
    found = kernels.calcium_log_likelihood(model, state)
    np.testing.assert_allclose(found, reference.log_likelihood(model, state), atol=0.05)


@given(seeds, st.integers(1, 20), st.integers(1, 40), st.sampled_from([1, 8]))
def test_label_weights_equal_the_reference(target, seed, neurons, frames, stretch):
    rng = np.random.default_rng(seed)
    model, state = draw_case(small_model(neurons, frames, rng=rng), rng)
    state = replace(state, curves=stretch * state.curves, sticks=stretch * state.sticks)
    found = kernels.label_log_weights(model, state)
    np.testing.assert_allclose(
        found, reference.label_log_weights(model, state), rtol=1e-5, atol=1e-4
    )


@pytest.mark.parametrize(
    "quiet", [(), (3, 4, 5)], ids=["all terms", "no rise, state noise or drift"]
)
@pytest.mark.parametrize("seed", range(3))
def test_ffbs_matches_the_dense_gaussian_posterior(target, seed, quiet):
    rng, copies = np.random.default_rng(seed), 20_000
    model = small_model(1, 9, ensembles=False, rng=rng, baseline_sd=100)
    model.centre_priors[list(quiet), 0] = -30
    model, state = draw_case(model, rng)
    mean, covariance = reference.path_posterior(
        model, state.traits[:, 0], reference.sizes_of(state)[0]
    )
    model = replace(copied(model, copies), pieces=copies)
    state = replace(state, spikes=np.repeat(state.spikes, copies, 0), bursts=np.zeros((copies, 9)))
    draws = np.hstack(kernels.calcium_paths(model, state, seed=seed)).astype(float)
    sd = np.sqrt(covariance.diagonal()) + 0.01
    assert np.abs((draws.mean(axis=0) - mean) / sd).max() < 0.035
    assert np.abs((np.cov(draws.T) - covariance) / np.outer(sd, sd)).max() < 0.05


@given(partitions)
def test_similarity_is_the_share_of_draws_together(target, draws):
    draws = np.array(draws) - 1  # -1 is alone
    expected = ((draws[:, :, None] == draws[:, None]) & (draws[:, None] >= 0)).mean(axis=0)
    np.fill_diagonal(expected, 1)
    np.testing.assert_allclose(kernels.similarity(draws), expected, rtol=1e-6)


@given(partitions)
def test_central_partition_has_the_least_variation_of_information_of_all(draws):
    def loss(labels):
        return np.mean([reference.variation_of_information(labels, draw) for draw in draws])

    neurons = len(draws[0])
    every = {reference.canonical(x) for x in itertools.product(*map(range, range(1, neurons + 1)))}
    found = kernels.central_partition(draws)
    assert loss(found) == pytest.approx(min(map(loss, every)), abs=1e-6)
    assert (np.diff(np.bincount(found)) <= 0).all()


def test_kernels_fill_out():
    model, state = draw_case(small_model(), np.random.default_rng(0))
    out = np.empty((7, 5, 2)).T
    assert kernels.calcium_paths(model, state, seed=1, out=out) is out
    np.testing.assert_array_equal(out, kernels.calcium_paths(model, state, seed=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spikes": np.zeros((2, 7))}, "spikes must have the shape of traces"),
        ({"spikes": np.full((5, 7), 4)}, "index the amplitudes"),
        ({"spikes": np.full((5, 7), 0.5)}, "spikes must hold whole numbers"),
        ({"labels": np.full(5, 40)}, "labels must index the sticks"),
        ({"traits": np.zeros((6, 4))}, "traits must be"),
        ({"traits": np.full((6, 5), np.nan)}, "traits must be finite"),
        ({"curves": np.zeros((30, 7))}, "curves must be"),
        ({"common": ()}, "common must be"),
        ({"weights": [1.0]}, "same length"),
    ],
)
def test_a_state_that_does_not_suit_the_model_is_refused(change, message):
    model, state = draw_case(small_model(), np.random.default_rng(0))
    with pytest.raises(ValueError, match=message):
        kernels.calcium_update(model, replace(state, **change))


@pytest.mark.parametrize(
    "entry", [(5, 1, 0, 1), (0, 0, 0, 1), (0, 7, 0, 1), (0, 1.5, 0, 1), (0, 1, 0, 1e3), (0, 1, 1)]
)
def test_a_break_that_does_not_suit_the_traces_is_refused(entry):
    model, state = draw_case(small_model(), np.random.default_rng(0))
    with pytest.raises(ValueError, match="break"):
        kernels.calcium_update(replace(model, breaks=[entry]), state)


def test_an_unknown_step_is_refused():
    model, state = draw_case(small_model(ensembles=False), np.random.default_rng(0))
    with pytest.raises(ValueError, match="no step called labels"):
        kernels.calcium_update(model, state, "labels")
