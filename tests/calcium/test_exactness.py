"""The sampler against answers known another way: enumeration, and the joint prior."""

import functools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr

from cytobayes import _core, kernels
from reference import calcium as reference
from reference.calcium_cases import copied, draw_case, features, small_model

POSTER = {
    "spread_priors": np.tile([-np.inf, 0], (6, 1)),
    "hyper_priors": np.array([[-0.5, 0.4], [-np.inf, 0], [0.1, 0.3], [0.8, 0.4], [0, 0]]),
    "stick_prior": (0, 0),
    "smoothness": 3,
}
MODELS = {
    "ensembles": small_model(),
    "bursts": small_model(2, ensembles=False, pieces=2),
    "poster": small_model(**POSTER),
}
MOST_Z = 4.2  # passed by chance once in 40,000


def assert_follow(drawn, outcomes, exact):
    counts = np.bincount(np.ravel_multi_index(drawn.T, outcomes[-1] + 1), minlength=len(exact))
    expected = exact * len(drawn)
    cells = np.where(expected < 8, exact.argmax(), np.arange(len(exact)))  # pools the rare
    assume(len(set(cells)) > 1)
    counts, expected = (np.bincount(cells, x)[np.unique(cells)] for x in (counts, expected))
    assert stats.chisquare(counts, expected).pvalue > 1e-4


@pytest.mark.parametrize(
    ("step", "ensembles"), [("flips", True), ("spikes", True), ("spikes", False)]
)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32 - 1))
def test_spike_trains_match_exact_enumeration(target, step, seed, ensembles):
    rng, copies, frames = np.random.default_rng(seed), 4000, 4
    model, state = draw_case(small_model(1, frames, ensembles=ensembles, rng=rng), rng)
    (chances,) = (
        ndtr(state.curves[state.labels])
        if ensembles
        else reference.burst_chances(model, state.rates, state.bursts)
    )
    trains, exact = reference.spike_posterior(model, state, chances)

    model = copied(model, copies)
    state = replace(
        state, spikes=np.zeros((copies, frames)), traits=np.repeat(state.traits, copies, 1)
    )
    if ensembles:
        model = replace(model, basis=np.repeat(model.basis, copies, 0))
        state = replace(state, labels=np.repeat(state.labels, copies))
    else:
        state = replace(
            state,
            rates=np.repeat(state.rates, copies, 1),
            bursts=np.repeat(state.bursts, copies, 0),
        )
    drawn = kernels.calcium_update(model, state, [step] * 60, seed=seed, threads=1).spikes
    assert_follow(drawn, trains, exact)


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32 - 1), frames=st.integers(1, 7))
def test_bursts_match_exact_enumeration(target, seed, frames):
    rng, copies = np.random.default_rng(seed), 4000
    model, state = draw_case(small_model(1, frames, ensembles=False, rng=rng), rng)
    paths, exact = reference.burst_posterior(model, state)
    model = replace(copied(model, copies), pieces=copies)
    state = replace(
        state, spikes=np.repeat(state.spikes, copies, 0), bursts=np.zeros((copies, frames))
    )
    drawn = kernels.calcium_update(model, state, "bursts", seed=seed, threads=1).bursts
    assert_follow(drawn.astype(int), paths, exact)


@pytest.mark.parametrize("mover", ["labels", "split_merge"])
@pytest.mark.parametrize(("smoothness", "most"), [(1, 12), (2, 3), (3, 12)])
def test_partitions_match_exact_enumeration(mover, smoothness, most):
    rng = np.random.default_rng(smoothness)
    model, state = draw_case(small_model(4, 5, smoothness=smoothness, most_ensembles=most), rng)
    model.hyper_priors[4] = state.hypers[4], 0  # the enumeration holds it fixed
    exact = reference.partition_posterior(model, state, rng, 100_000)
    sampler = _core.calcium.Sampler(model.checked(), state.checked(), 1, [], 1)
    counts, draws = Counter(), 12_000
    for _ in range(draws):
        sampler.update([mover, "curves", "sticks", "stick_order"] * 3)
        counts[reference.canonical(sampler.state()["labels"])] += 1
    assert sum(abs(counts[partition] / draws - p) for partition, p in exact.items()) / 2 < 0.03


@functools.cache
def joint_draws(name, count=1200):
    rng = np.random.default_rng(5)
    cases = [draw_case(MODELS[name], rng) for _ in range(count)]
    checked = [(model.checked(), state.checked()) for model, state in cases]
    return cases, checked, table(features(*case) for case in cases)


def table(rows):
    rows = list(rows)
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


@pytest.mark.parametrize(
    ("name", "step"),
    [
        *(("ensembles", step) for step in kernels.calcium_steps(MODELS["ensembles"])),
        *(("bursts", step) for step in ("bursts", "traits")),
        *(("poster", step) for step in ("traits", "curve_prior", "sticks")),
    ],
)
def test_each_step_moves_draws_of_the_reference_prior_without_changing_their_law(name, step):
    cases, checked, before = joint_draws(name)
    rows = []
    for index, ((model, _), fields) in enumerate(zip(cases, checked, strict=True)):
        sampler = _core.calcium.Sampler(*fields, index, [], 1)
        for _ in range(8):
            sampler.update([step] * 2)
        rows.append(features(model, kernels.CalciumState(**sampler.state())))
    changes = {key: values - before[key] for key, values in table(rows).items()}
    moved = {key: x for key, x in changes.items() if x.std() > 1e-9}
    assert max(np.mean(x != 0) for x in moved.values()) > 0.5
    scores = {key: x.mean() / stats.sem(x) for key, x in moved.items()}
    assert {key: z for key, z in scores.items() if abs(z) > MOST_Z} == {}


def geweke_scores(name, sweep, chains=350, length=12):
    """Alternates sweeps with fresh traces. If both are right, the joint prior stays as it is.

    Each chain starts from its own draw of the prior, so the chains' means are independent.
    """
    cases, _, prior = joint_draws(name)
    rng, means = np.random.default_rng(6), []
    for chain, (model, state) in enumerate(cases[:chains]):
        rows = []
        for _ in range(length):
            state = sweep(model, state, chain)
            rows.append(features(model, state))
            model = reference.with_new_traces(model, state, rng)
        means.append({key: values[length // 3 :].mean() for key, values in table(rows).items()})
    return {
        key: stats.ttest_ind(values, prior[key][chains:], equal_var=False).statistic
        for key, values in table(means).items()
        if prior[key].std() > 1e-9
    }


@pytest.mark.parametrize("name", MODELS)
def test_the_whole_sweep_passes_the_geweke_test(name):
    def sweep(model, state, seed):
        return kernels.calcium_update(
            model, state, kernels.calcium_steps(model) * 3, seed=seed, threads=1
        )

    assert {key: z for key, z in geweke_scores(name, sweep).items() if abs(z) > MOST_Z} == {}


@pytest.mark.parametrize(
    ("broken", "fault"),
    [
        ("spikes", lambda model: replace(model, traces=1.3 * model.traces)),
        ("split_merge", lambda model: replace(model, stick_prior=(-1.0, 0.8))),
    ],
)
def test_the_geweke_test_fails_when_one_conditional_is_broken(broken, fault):
    def sweep(model, state, seed):
        others = [step for step in kernels.calcium_steps(model) if step != broken]
        state = kernels.calcium_update(model, state, others * 3, seed=seed, threads=1)
        return kernels.calcium_update(fault(model), state, [broken] * 3, seed=seed, threads=1)

    assert max(map(abs, geweke_scores("ensembles", sweep).values())) > MOST_Z
