"""Odd input gets a finite answer or a ValueError that names it."""

import contextlib
import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from cytobayes import calcium, kernels
from hostile import answer_or_refusal, check_spoiled_call
from reference.calcium_cases import draw_case, small_model

SCENE = calcium.simulate(6, 40, seed=1)
BRIEF = {"chains": 1, "warmup": 20, "max_sweeps": 20, "seed": 1, "threads": 1}

any_array = arrays.arrays(
    st.sampled_from(["f8", "f4", "f2", ">f8", "i8", "u1", "?", "c16", "U2"]),
    arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=6),
)
numbers = st.floats(-1e150, 1e150) | st.floats(-3, 3) | st.just(np.nan)
any_traces = arrays.arrays("f8", st.tuples(st.integers(1, 4), st.integers(2, 30)), elements=numbers)


def answer_or_cores_refusal(kernel, *arguments, **named):
    """The core's refusals have no line of Python to tell them by."""
    with contextlib.suppress(ValueError):
        return kernel(*arguments, **named)


def assert_finite(fit):
    if fit is not None:
        usable = np.array(fit.status) == "ok"
        for name, value in (vars(fit) | fit.traits).items():
            if isinstance(value, np.ndarray) and name != "traces":
                assert np.isfinite(value[usable] if len(value) == len(usable) else value).all(), (
                    name
                )
        assert 0 <= fit.spike_probability.min() <= fit.spike_probability.max() <= 1
        assert "converged" in str(fit).lower()


@settings(max_examples=100)
@given(
    any_array | any_traces,
    st.sampled_from([calcium.fit, calcium.deconvolve]),
    st.sampled_from([1e-3, 10, 1e4]),
)
def test_any_traces(traces, analyse, rate_hz):
    traces.flags.writeable = False
    view = traces[..., ::-1] if traces.ndim else traces
    assert_finite(answer_or_refusal(lambda: analyse(view, rate_hz=rate_hz, **BRIEF)))


@settings(max_examples=40)
@given(
    any_array | arrays.arrays("f8", (6, 2), elements=numbers),
    st.sampled_from(["locations", "proximity"]),
)
def test_any_locations_or_proximity(value, name):
    assert_finite(
        answer_or_refusal(lambda: calcium.fit(SCENE.traces, rate_hz=10, **{name: value}, **BRIEF))
    )


extremes = st.sampled_from([0, 1e-6, 0.01, 1, 3, 30, 1e4, -10, np.nan, None, "x"])


@settings(max_examples=150)
@given(
    st.dictionaries(
        st.sampled_from([field.name for field in dataclasses.fields(calcium.Priors)]),
        extremes | st.tuples(extremes, extremes) | st.just((1e-6, 1e4)),
        max_size=2,
    )
)
def test_any_priors(priors):
    assert_finite(answer_or_refusal(lambda: calcium.fit(SCENE, priors=priors, **BRIEF)))


@settings(max_examples=150)
@given(st.data())
def test_any_field_of_a_kernels_model_or_state(data):
    records = list(draw_case(small_model(), np.random.default_rng(0)))
    which = data.draw(st.integers(0, 1))
    name, old = data.draw(st.sampled_from(sorted(vars(records[which]).items())))
    value = data.draw(any_array | extremes | arrays.arrays("f8", np.shape(old), elements=numbers))
    records[which] = dataclasses.replace(records[which], **{name: value})
    for kernel in (
        kernels.calcium_log_likelihood,
        kernels.calcium_paths,
        kernels.label_log_weights,
    ):
        found = answer_or_cores_refusal(kernel, *records)
        assert found is None or np.isfinite(found).all()
    state = answer_or_cores_refusal(kernels.calcium_update, *records, seed=1)
    assert state is None or not any(np.isnan(x).any() for x in vars(state).values())


@settings(max_examples=60)
@given(st.data())
def test_any_settings_of_a_simulation(data):
    good = {"neurons": 4, "frames": 9, "ensembles": 2, "rate_hz": 10, "events_per_s": 1}
    good |= {"noise": 0.3, "decay_s": 1, "drift": 0.1, "seed": 1}
    check_spoiled_call(lambda **given: calcium.simulate(**given).traces, good, data)


@settings(max_examples=60)
@given(st.data())
def test_any_windows_names_or_rate(data):
    def call(window, **given):
        if isinstance(window, np.ndarray) and window.dtype == float and (abs(window) < 1e9).all():
            window = window.astype(int)
        return calcium.fit(SCENE.traces, window=window, **given | BRIEF).clusters

    good = {"window": [(0, 20), (10, 40)], "names": range(6), "rate_hz": 10}
    check_spoiled_call(call, good, data)


@given(any_array)
def test_any_partitions(draws):
    for kernel in (kernels.similarity, kernels.central_partition):
        found = answer_or_cores_refusal(kernel, draws)
        assert found is None or len(found) == draws.shape[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"locations": np.zeros((5, 2))}, "locations has 5 rows but traces has 6 neurons"),
        ({"locations": np.full((6, 2), np.nan)}, "locations must be finite"),
        ({"proximity": np.eye(5)}, r"proximity has shape \(5, 5\) but traces has 6 neurons"),
        ({"proximity": 1 - np.eye(6)}, "positive semi-definite"),
        ({"proximity": np.eye(6), "locations": SCENE.locations}, "not both"),
        ({"names": ["a"]}, "names has 1 entries but traces has 6 neurons"),
        ({"rate_hz": None}, "rate_hz is needed"),
        ({"rate_hz": 0}, "rate_hz must be at least"),
        ({"window": 1}, "window must be a whole number from 2"),
        ({"window": [(0, 41)]}, "stop must be a whole number from 2 to 40, not 41"),
        ({"window": [3, 9]}, r"list of \(start, stop\)"),
        ({"priors": {"decay": 1}}, "priors has no entry 'decay'"),
        ({"priors": {"decay_s": (2, 1)}}, "high end of decay_s must be above 2"),
        ({"min_sweeps": 500, "max_sweeps": 100}, "max_sweeps must be a whole number from 500"),
        ({"executor": 4}, "executor must be"),
        ({"traces": np.ones((3, 9))}, "no neuron that varies"),
        ({"traces": np.zeros((2, 3, 4))}, r"traces has shape \(2, 3, 4\)"),
        ({"traces": np.broadcast_to(0.0, (10**5, 10**5))}, "past the limit of 500,000,000"),
        ({"traces": np.zeros((20_001, 2))}, "past the limit of 20,000"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        calcium.fit(**{"traces": SCENE.traces, "rate_hz": 10} | options)


def test_priors_that_make_a_chain_overflow_are_named_and_give_no_nan():
    options, refusals = BRIEF | {"warmup": 100, "priors": {"noise": 1e-6, "noise_spread": 0}}, []
    for seed in range(20):
        try:
            found = calcium.fit(SCENE, **options | {"seed": seed})
            assert np.isfinite([found.activity, found.calcium, found.calcium_sd]).all()
        except ValueError as refusal:
            refusals.append("too extreme for these priors" in str(refusal))
    assert set(refusals) == {True}
