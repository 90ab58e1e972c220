import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cytobayes import abc, kernels, migration
from reference import migration as reference

starts = st.lists(st.floats(0, 400), min_size=1, max_size=9)
timelines = st.lists(st.integers(0, 12), min_size=1, max_size=4).map(
    lambda gaps: np.cumsum(gaps) / 2
)
parameter_rows = st.tuples(
    st.floats(0, 5), st.floats(0, 2), st.floats(0, 200), st.floats(0, 0.8), st.floats(50, 400)
)
seeds = st.integers(0, 2**64 - 1)
CIRCLE = 50 * np.column_stack([f(np.linspace(0, 2 * np.pi, 60)) for f in (np.cos, np.sin)]) + 700
NOTCH = migration.Outline([(-20, -3), (20, -3), (20, 4), (2, 0), (-20, 3)])


def fading(distance, receptors, b_in, b_out, depletion):
    return b_out - receptors * b_in, -depletion * max(0.0, 1 - distance / 300) * receptors


FADING = migration.Model(
    "fading", fading, {"b_in": (0, 5), "b_out": 0, "depletion": (0, 0.1)}, {"receptors": 1.0}
)
TWO_STATES = migration.Model(
    "two states",
    lambda distance, speed, push, growth: (speed, push, growth * push),
    {"growth": (0, 1)},
    {"speed": 1.0, "push": 2.0},
)


@given(
    start=starts,
    times=timelines,
    rows=st.lists(parameter_rows, min_size=1, max_size=7),
    dt=st.sampled_from([0.7, 1, 2]),
    dimensions=st.integers(1, 3),
    seed=seeds,
)
def test_cells_move_as_the_equations_say(target, start, times, rows, dt, dimensions, seed):
    paths = kernels.simulate_cells(start, times, rows, dt=dt, dimensions=dimensions, seed=seed)
    for draw, (b_in, b_out, diffusivity, depletion, field_range) in enumerate(rows):
        law = reference.receptor_law(b_in, b_out, depletion, field_range)
        expected = reference.simulate(start, times, diffusivity, law, dt, seed, draw, dimensions)
        np.testing.assert_allclose(paths[draw], expected, atol=3e-3)


@given(start=starts, times=timelines, b_in=st.floats(0, 5), depletion=st.floats(0, 0.5), seed=seeds)
def test_a_custom_law_can_repeat_the_papers(target, start, times, b_in, depletion, seed):
    given = {"b_in": b_in, "b_out": 0.5, "diffusivity": [9, 80], "depletion": depletion}
    np.testing.assert_allclose(
        migration.simulate(start, times, model=FADING, seed=seed, **given),
        migration.simulate(start, times, seed=seed, **given),
        atol=3e-3,
    )


def test_a_law_may_have_no_state():
    model = migration.Model("spring", lambda distance, k: -k * distance, {"k": (0, 1)})
    paths = migration.simulate([100.0], [0, 10], model=model, k=0.1)
    assert paths[0, -1, 0] == pytest.approx(100 * 0.9**10)


def test_a_law_that_gives_nan_is_reported_with_its_parameters():
    model = migration.Model("root", lambda distance, k: np.sqrt(k), {"k": (-1, 1)})
    with pytest.raises(abc.SimulationError) as caught:
        migration.simulate([100.0], [0, 10], model=model, k=[1, 4, -0.5, 9])
    assert caught.value.parameters["k"] == -0.5


def test_each_state_of_a_law_is_its_own_and_one_that_overflows_is_reported(target):
    paths = migration.simulate([10.0] * 9, [0, 3], model=TWO_STATES, growth=[0, 1])
    np.testing.assert_array_equal(paths[:, -1], [[10 + 1 + 3 + 5] * 9, [10 + 1 + 3 + 7] * 9])
    with pytest.raises(abc.SimulationError) as caught:
        migration.simulate([10.0], [0, 5], model=TWO_STATES, growth=[1, 1e9, 2])
    assert caught.value.parameters["growth"] == 1e9


@pytest.mark.parametrize("dimensions", [2, 3])
def test_diffusion_from_a_point_follows_the_chi_distribution(dimensions):
    paths = migration.simulate(
        np.zeros(20_000), [0, 8], diffusivity=25, wound=[0] * dimensions, seed=1
    )
    assert stats.kstest(paths[0, 1] / 20, stats.chi(dimensions).cdf).pvalue > 1e-3


def test_a_round_outline_is_a_point_less_its_radius(target):
    given = {"times": [0, 30], "b_in": 2, "diffusivity": 40, "seed": 1}
    for reach in (200, 3000):
        start = np.tile([700 + 0.6 * reach, 700 - 0.8 * reach], (20_000, 1))
        outline = migration.simulate(start, wound=CIRCLE, **given)[0, 1]
        point = migration.simulate(np.full(20_000, reach), wound=(0, 0), **given)[0, 1]
        assert outline.mean() + 50 == pytest.approx(point.mean(), abs=1.5)
        assert outline.std() == pytest.approx(point.std(), rel=0.03)


@given(st.lists(st.tuples(st.floats(0, 4), st.floats(0, 2 * np.pi)), min_size=1, max_size=20))
def test_distances_from_an_outline_match_the_reference_near_and_far(target, places):
    start = [10**power * np.array([np.cos(angle), np.sin(angle)]) for power, angle in places]
    expected = np.array([reference.distance_to_outline(place, NOTCH.vertices) for place in start])
    found = migration.simulate(start, [0], wound=NOTCH)[0, 0]
    np.testing.assert_allclose(found, expected, atol=0.3)  # a corner is rounded off
    np.testing.assert_allclose(found[expected > 50], expected[expected > 50], atol=0.06)


def test_drift_stops_at_an_outline_and_leaves_cells_inside_alone():
    paths = migration.simulate([(700, 900), (720, 700)], [0, 200], b_in=2, wound=CIRCLE)
    np.testing.assert_allclose(paths[0], [[150, -30], [0, -30]], atol=0.2)


@pytest.mark.parametrize("wound", [None, (0, 0, 0), NOTCH])
def test_one_seed_gives_the_same_bits_on_any_threads_and_vector_width(use_target, wound):
    start = np.arange(46.0).reshape(23, 2) if wound is NOTCH else np.arange(23.0)
    # Runs of draws with no drift, or with R overshooting, take other branches at other widths.
    given = {"b_in": np.linspace(-1, 5, 37).clip(0), "depletion": np.linspace(0, 1.3, 37)}

    def run(threads):
        return migration.simulate(
            start, [0, 7, 50], diffusivity=80, wound=wound, seed=3, threads=threads, **given
        )

    expected = run(1)
    np.testing.assert_array_equal(run(5), expected)
    for name in ("avx2", "avx512"):
        use_target(name)
        np.testing.assert_array_equal(run(2), expected)


def test_a_call_that_outlasts_its_time_slice_carries_on_where_it_stopped(monkeypatch):
    given = {"start": np.arange(900.0), "times": [0, 9], "diffusivity": [1, 2, 3], "seed": 1}
    expected = migration.simulate(**given)
    monkeypatch.setattr(kernels.migration, "SLICE_SECONDS", 0)
    np.testing.assert_array_equal(migration.simulate(**given), expected)


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ({"start": [-1]}, "start"),
        ({"start": [np.nan]}, "start"),
        ({"times": [3, 1]}, "times"),
        ({"dt": 0}, "dt"),
        ({"dt": 1e-12}, "dt"),
        ({"diffusivity": -1}, "diffusivity"),
        ({"field_range": 0}, "field_range"),
        ({"b_in": [1, 2], "b_out": [1, 2, 3]}, "b_out"),
        ({"speed": 1}, "speed"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"out": np.empty(3)}, "out"),
        ({"start": np.zeros(10**5), "b_in": np.zeros(10**5)}, "limit"),
    ],
)
def test_a_bad_argument_is_named(bad, named):
    with pytest.raises(ValueError, match=named):
        migration.simulate(**{"start": [1.0], "times": [0, 1], **bad})
