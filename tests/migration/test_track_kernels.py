"""The core's parts for tracks, against the reference and against known distributions."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cytobayes import _core, migration
from cytobayes.migration import wounds
from cytobayes.migration.movement.paths import Paths, arena_of
from cytobayes.migration.movement.steps import Timing
from cytobayes.stats.priors import as_prior
from reference import track_cases as cases
from reference import tracks as reference
from reference.track_cases import INTERVAL, NO_FLOW, RECEPTORS, row

SEEDS = st.integers(0, 2**32 - 1)
MOST_Z, LEAST_P = 4.5, 1e-5
TIRING = migration.Model("tiring", cases.tiring, {"speed": (0, 2), "reach": (9, 99)}, {"vigour": 1})
SHARES = np.array([0.35, 0.15, 0.3, 0.2])
LIVELY = reference.Wander(
    on_last=np.array([-0.3, 0.2, 0.6, 0.4]),
    on_mean=np.array([0.1, 0.4, -0.2, 0.3]),
    log_noise=np.array([-1.2, -0.4, 0.1, 0.5]),
    log_response=np.array([0.8, -0.5, 0.3, 0.0]),
    concentration=1e5 * SHARES,  # so that all tracks have those shares
    occupancy=SHARES,
    refresh=0.25,
)
BROWNIAN = reference.Wander(*np.zeros((4, 4)), np.eye(4)[0], np.eye(4)[0], 1)
DRIFT = reference.Drift(1.5, 0.4, 0.3, np.array([0.2, -0.6, 0.4]), np.array([-0.3, 0.2, 0.5]))


def depleting(depletion, field_range):
    return lambda track: reference.receptors(track, INTERVAL, depletion, field_range)


def random_case(rng, lengths, axes, law, least_noise=0):
    tracks = [cases.uneven_track(length, axes, rng) for length in lengths]
    wander, shares = reference.draw_wander(tracks, INTERVAL, rng.lognormal(), rng)
    drift = reference.draw_drift(*rng.exponential(1, 2), 1, np.ones(3), True, rng)
    motion = reference.Motion(wander, drift, law, INTERVAL, reference.horizon(tracks), least_noise)
    return (
        motion,
        [motion.simulate(*each, rng) for each in zip(tracks, shares, strict=True)],
        shares,
    )


def geometry(shape, normal=NO_FLOW):
    return _core.tracks.Geometry(shape, normal, wounds.in_core(None))


def cells_like(tracks, wander, drift, parameters):
    steps = cases.steps_in_core(tracks)
    return _core.tracks.Cells(steps, row(wander), row(drift), RECEPTORS, parameters, 0, 1, 1)


@pytest.mark.parametrize("own", [False, True], ids=["receptors", "own law"])
@settings(max_examples=15)
@given(seed=SEEDS, count=st.integers(1, 35), axes=st.integers(1, 3))
def test_the_likelihood_matches_the_reference(target, own, seed, count, axes):
    rng = np.random.default_rng(seed)
    knots, scores = np.array([[0, 2], [9, 99]]), rng.normal(size=2)
    values = stats.uniform(knots[:, 0], np.ptp(knots, axis=1)).ppf(stats.norm.cdf(scores))
    law, family = depleting(*values), (RECEPTORS, knots)
    if own:
        law = functools.partial(
            reference.own_law, interval=INTERVAL, law=cases.tiring, states=[1], parameters=values
        )
        family = TIRING.in_core(), [*knots, [1]]
    motion, tracks, shares = random_case(rng, rng.integers(1, 12, count), axes, law, 0.05)
    used = [track.precision * (rng.random(track.clear.size) < 0.9) for track in tracks]
    tracks = [replace(track, precision=p) for track, p in zip(tracks, used, strict=True)]

    chain = cases.chain_on(tracks, cases.simple_model(least_noise=0.05, law=family))
    chain.set_state(row(motion.wander), shares, 0, scores, row(motion.drift))
    each = np.array([*map(motion.log_likelihood, tracks, shares)])
    assert chain.log_likelihood() == pytest.approx(each.sum(), abs=1e-4 * (1 + abs(each).sum()))
    np.testing.assert_allclose(chain.state()[0], row(motion.wander), rtol=1e-5)
    np.testing.assert_allclose(chain.state()[1], shares, rtol=1e-6)


@settings(max_examples=10)
@given(seed=SEEDS, steps=st.integers(1, 5), axes=st.integers(1, 3))
def test_the_reference_sums_over_every_sequence_of_gaits(seed, steps, axes):
    rng = np.random.default_rng(seed)
    motion, (track,), (shares,) = random_case(rng, [steps], axes, depleting(0.3, 80), 0.05)
    assert motion.log_likelihood(track, shares) == pytest.approx(
        motion.enumerated(track, shares)[0]
    )


def test_drawn_gaits_match_exact_enumeration(target):
    rng, copies, track = np.random.default_rng(0), 6000, cases.even_track(3, 2)
    motion = reference.Motion(LIVELY, DRIFT, depleting(0.3, 80), INTERVAL, 2)
    track = motion.simulate(track, SHARES, rng)
    drawn = cells_like([track] * copies, LIVELY, DRIFT, [0.3, 80]).gaits().reshape(copies, 3)
    expected = copies * motion.enumerated(track, SHARES)[1]
    pooled = np.unique(np.where(expected < 8, -1, np.arange(64)), return_inverse=True)[1]
    counts = np.bincount(pooled[drawn @ [16, 4, 1]], minlength=pooled.max() + 1)
    assert counts.size > 5
    assert stats.chisquare(counts, np.bincount(pooled, expected)).pvalue > LEAST_P


def test_the_core_takes_just_the_wanders_whose_steps_stay_bounded():
    rng, tracks = np.random.default_rng(0), [cases.even_track(20)]
    chain, verdicts = cases.chain_on(tracks, cases.simple_model()), []
    for _ in range(2000):
        wander, shares = reference.draw_uncut_wander(tracks, rng)
        wander = replace(wander, on_mean=wander.on_mean * rng.choice([1, 4]))
        try:
            chain.set_state(row(wander), shares, 0, [], row(DRIFT))
            taken = True
        except ValueError:
            taken = False
        verdicts.append((taken, reference.LongRun(wander, INTERVAL, 10.5).is_allowed()))
    assert set(verdicts) == {(True, True), (False, False)}


@settings(max_examples=10)
@given(seed=SEEDS)
def test_the_diffusivity_matches_the_reference(target, seed):
    _, tracks, _ = random_case(np.random.default_rng(seed), [9, 4, 7], 2, depleting(0, 1))
    chain = cases.chain_on(tracks, cases.simple_model(), seed)
    diffusivity = cases.draws_of(chain, 5)[0][-1]
    wander, _ = cases.from_rows(chain.state()[0], chain.state()[4])
    assert diffusivity == pytest.approx(reference.LongRun(wander, INTERVAL, 5).diffusivity())


def test_the_diffusivity_is_the_slope_of_the_mean_squared_displacement():
    still, copies = reference.Drift(0, 0, 0, NO_FLOW, NO_FLOW), 4000
    motion = reference.Motion(LIVELY, still, depleting(0, 1), INTERVAL, 100)
    shares, rng = np.tile(SHARES, (copies, 1)), np.random.default_rng(0)
    places = INTERVAL * motion.simulate(cases.even_track(300, 3), shares, rng).velocity.cumsum(1)
    slopes = (places[:, 299] ** 2 - places[:, 59] ** 2).mean(axis=1) / (2 * 240 * INTERVAL)
    assert stats.sem(slopes) < 0.02 * slopes.mean()
    expected = reference.LongRun(LIVELY, INTERVAL, 100).diffusivity()
    assert abs(stats.ttest_1samp(slopes, expected).statistic) < MOST_Z


@pytest.mark.parametrize("horizon", [2, 8])
def test_the_mean_velocity_of_tracks_that_end_at_random_is_the_drift(horizon):
    quiet = replace(LIVELY, log_noise=LIVELY.log_noise - 5)  # which leaves the pushes as they are
    motion = reference.Motion(quiet, DRIFT, depleting(0, 1), INTERVAL, horizon)
    track, shares = cases.even_track(12 * horizon, 2), np.tile(SHARES, (10_000, 1))
    velocity = motion.simulate(track, shares, np.random.default_rng(0)).velocity
    means = np.average(velocity, axis=1, weights=(1 - 1 / horizon) ** np.arange(12 * horizon))
    expected = DRIFT.flow[:2] + np.array([DRIFT.amplitude - DRIFT.away, 0])
    assert (stats.sem(means) < 0.015 * abs(expected)).all()
    assert abs(stats.ttest_1samp(means, expected).statistic).max() < MOST_Z


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_simulated_cells_have_the_moments_of_the_reference(target, axes):
    rng, copies, steps, law = np.random.default_rng(axes), 4000, 6, (0.4, 1e9)
    even = cases.even_track(steps, axes)
    track = replace(cases.uneven_track(steps, axes, rng), bearing=even.bearing, clear=even.clear)
    motion = reference.Motion(LIVELY, DRIFT, depleting(*law), INTERVAL, (steps + 1) / 2)
    seen, expected = motion.simulate(track, np.tile(SHARES, (2, copies, 1)), rng).velocity
    cells = cells_like([replace(track, velocity=each) for each in seen], LIVELY, DRIFT, law)
    ends = cells.simulate(geometry("direction", [1, 0, 0]), np.zeros((copies, axes)), 0, 2)
    moves = np.diff(ends.reshape(copies, steps, axes), axis=1, prepend=0)

    def moments(v):
        lagged = (v[:, lag:] * v[:, : steps - lag] for lag in (0, 1, 3))
        sizes = abs(v[:, 1:] * v[:, :-1]) ** 0.5  # which tell how long gaits last
        return np.hstack([each.reshape(copies, -1) for each in (v, *lagged, sizes)])

    made = moves / (INTERVAL * track.frames[:, None])
    assert abs(stats.ttest_ind(moments(made), moments(expected)).statistic).max() < MOST_Z


def test_a_simulated_cell_meets_the_law_along_its_own_path(target):
    quiet, track = replace(BROWNIAN, log_noise=np.full(4, -15.0)), cases.even_track(12, 2)
    drift = reference.Drift(8, 1, 0, np.array([0.5, 2, 0]), NO_FLOW)
    start = np.array([[30.0, -20.0]])
    ends = cells_like([track], quiet, drift, [0.5, 40]).simulate(geometry("point"), start, 0, 0)
    starts = np.vstack([start, ends[:-1]])
    distance = np.linalg.norm(starts, axis=1)
    towards = 8 * depleting(0.5, 40)(replace(track, distance=distance)) - 1
    expected = drift.flow[:2] - starts * (towards / distance)[:, None]
    np.testing.assert_allclose((ends - starts) / INTERVAL, expected, atol=1e-4)


@pytest.mark.parametrize("concentration", [(0.2, 1, 3, 40), (0.6, 0.6, 900, 2000)])
def test_the_lanes_draw_shares_from_their_dirichlet_distribution(target, concentration):
    """After one step that tells nothing, shares that were at the prior's mean follow the prior."""
    count, total = 8000, sum(concentration)
    model = cases.simple_model(diffusivity=(1e-9, 1e9))
    chain = cases.chain_on([cases.even_track(1, precision=0)] * count, model)
    alike = reference.Wander(*np.zeros((4, 4)), concentration, SHARES, 0.3)
    chain.set_state(row(alike), np.tile(concentration, (count, 1)) / total, 0, [], row(DRIFT))
    chain.run(0, 1, np.inf)
    for shares, own in zip(chain.state()[1].T, concentration, strict=True):
        assert stats.kstest(shares, stats.beta(own, total - own).cdf).pvalue > LEAST_P


@pytest.mark.parametrize(
    "ends", [(-0.5, 1), (-1, 6), (0.2, 9), (5, 5.2), (-9, -4), (29, 31), (-90, -40), (300, 300.001)]
)
def test_a_drift_that_its_prior_cuts_follows_the_cut_normal_and_has_its_mass(ends):
    """The likelihood of the drift away is standard normal."""
    nearest, exact = np.clip(0, *ends), stats.truncnorm(*ends)
    speeds = ([0], ends), ([0], [nearest])
    model = cases.simple_model(speeds, diffusivity=[INTERVAL / 2], brownian=True)
    _, (cut, fixed) = cases.draws_of(cases.chain_on([cases.even_track(1)], model), 3000, 2)
    assert stats.kstest(cut[3, ::2], exact.cdf).pvalue > LEAST_P
    expected = 1 / (exact.pdf(nearest) * np.ptp(ends))
    assert cut[0].mean() / fixed[0].mean() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    "prior",
    [
        stats.uniform(1, 2),
        stats.gamma(3),
        stats.beta(2, 5),
        stats.lognorm(0.5),
        stats.truncexpon(2),
    ],
    ids=lambda prior: prior.dist.name,
)
def test_with_no_data_speeds_follow_their_priors_and_models_have_even_odds(prior):
    knots = as_prior("speed", prior).knots
    model = cases.simple_model([([0], [0]), (knots, knots)], brownian=True)
    chain = cases.chain_on([cases.even_track(1, precision=0)], model)
    _, (_, (chance, _, *speeds)) = cases.draws_of(chain, 4000, 2)
    assert abs(stats.ttest_1samp(chance.reshape(40, -1).mean(axis=1), 0.5).statistic) < MOST_Z
    for drawn in speeds[:2]:
        below = prior.cdf(drawn) < np.array([0.1, 0.5, 0.9])[:, None]
        batches = (chance * below / chance.mean()).reshape(3, 40, -1).mean(axis=2).T
        assert abs(stats.ttest_1samp(batches, [0.1, 0.5, 0.9]).statistic).max() < MOST_Z


@given(seed=SEEDS, correlation=st.sampled_from([0, 0.05, 0.5, 0.95]))
def test_uneven_steps_are_weighted_as_means_of_an_autoregression(seed, correlation):
    rng = np.random.default_rng(seed)
    frames = rng.choice([1, 1, 2, 3, 7], (2, 5))
    times = INTERVAL * np.insert(frames.cumsum(axis=1), 0, 0, axis=1).ravel()
    cells = migration.Observations(times, rng.uniform(50, 60, 12), np.repeat([0, 1], 6))
    paths = Paths([cells])
    found = Timing(INTERVAL, correlation, 0, 1).weights(paths)

    expected = []
    for own in (paths.minutes / INTERVAL).astype(int).reshape(2, 5):
        step = np.repeat(np.arange(5), own)
        means = (step == np.arange(5)[:, None]) / own[:, None]
        r, lags = max(correlation, 1e-9), abs(np.subtract.outer(*[np.arange(step.size)] * 2))
        covariance = means @ r**lags @ means.T
        shared = np.append(0, covariance.diagonal(1))
        slopes = shared / np.roll(covariance.diagonal(), 1)
        left = covariance.diagonal() - slopes * shared
        expected.append([np.minimum(slopes / r, 1), (1 - r**2) / left])
    np.testing.assert_allclose(found, np.hstack(expected), rtol=1e-6)


TURNS = np.linspace(0, 2 * np.pi, 12, endpoint=False)
WOUNDS = {
    "point": wounds.Point([30, -20]),
    "point in space": wounds.Point([30, -20, 5]),
    "line": wounds.Line([(10, 0), (40, 25)]),
    "plane": wounds.Line([(10, 0, 3), (40, 25, 0), (0, 9, 30)]),
    "direction": wounds.Direction([1, -2, 2]),
    "outline": wounds.Outline(np.column_stack([30 + 60 * np.cos(TURNS), 40 * np.sin(TURNS)])),
}


@pytest.mark.parametrize("name", WOUNDS)
def test_bearings_point_down_the_distance_from_the_wound(target, name):
    wound, nudge = WOUNDS[name], 1e-4
    places = np.random.default_rng(0).uniform(-150, 150, (203, wound.axes))
    cells = migration.Observations.from_positions(np.arange(203), places, wound, np.zeros(203, int))
    arena = arena_of(cells, by_distance=False)
    distances, bearings = arena.geometry.locate(arena.places)

    nudged = places + nudge * np.eye(wound.axes + 1, wound.axes, -1)[:, None]
    exact, *moved = wound.distances(np.vstack(nudged)).reshape(-1, 203)
    downhill = (exact - moved).T / nudge * (exact >= 0)[:, None]
    outside, slack = exact > -1e-9, 0.05 if name == "outline" else 1e-3  # it is read from a grid
    np.testing.assert_allclose(distances[outside], exact[outside], atol=slack)
    assert (distances[~outside] < slack).all()
    beyond = (abs(exact) > 10) | (name != "outline")  # a corner turns the bearing within one node
    np.testing.assert_allclose(bearings[beyond], downhill[beyond], atol=slack)
