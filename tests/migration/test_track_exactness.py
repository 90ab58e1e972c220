"""The sampler of tracks against answers known another way: the joint prior, and quadrature."""

import functools
import itertools
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from cytobayes import _core, migration
from cytobayes.migration.movement.edges import Clearance
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.tracks.plan import LEAST_NOISE, LEAST_SEEN, TYPICAL_DRIFT
from cytobayes.stats.priors import as_prior, exponential, log_uniform
from reference import track_cases as cases
from reference import tracks as reference
from reference.track_cases import INTERVAL, RECEPTORS, row

MOST_Z = 4.5  # passed by chance once in 150,000, and a test has about 100 scores
ZERO, AWAY = as_prior("speed", 0), as_prior("speed", (0, 1.5))
SPEED, FASTER = exponential(0.8), exponential(3)


@dataclass(frozen=True, eq=False)
class Setting:
    """A model for the core, with three hypotheses, and the way that its chains are run."""

    axes: int = 2
    diffusivity: object = field(default=log_uniform(0.2, 5))
    tight: bool = False
    flow_sd: tuple = (0.5, 0.5, 0)
    may_be_carried: bool = True
    carried_sd: float = 0.8
    speeds: tuple = (ZERO, ZERO), (SPEED, ZERO), (SPEED, AWAY)
    laws: tuple = ((exponential(0.5), log_uniform(30, 300)),)  # the priors of each family
    least_seen: float = 0
    warmup: int = 0

    def in_core(self):
        families = [(RECEPTORS, [prior.knots for prior in law]) for law in self.laws]
        flows = self.flow_sd, self.may_be_carried
        hypotheses = [
            (index % len(families), amplitude.knots, away.knots, *flows, True)
            for index, (amplitude, away) in enumerate(self.speeds)
        ]
        hypotheses.append((0, ZERO.knots, [-1, 1], *flows, False))
        wander = False, self.carried_sd, 0, self.least_seen, self.diffusivity.knots, self.tight
        return _core.tracks.Model(*wander, families, hypotheses)

    def law(self, hypothesis):
        return self.laws[hypothesis % len(self.laws)]


SETTINGS = {
    "wound": Setting(),
    "adapted, two laws": Setting(
        axes=3,
        flow_sd=(0, 0.5, 0.5),
        laws=(*Setting.laws, (as_prior("rate", (0, 3)), log_uniform(10, 100))),
        warmup=12,
    ),
    "drift in gaits that are seen": Setting(least_seen=LEAST_SEEN),
    "tight": Setting(
        axes=1, diffusivity=as_prior("D", stats.lognorm(0.05)), tight=True, flow_sd=(0, 0, 0)
    ),
    "fixed": Setting(diffusivity=as_prior("D", 0.7), tight=True, may_be_carried=False),
}


@dataclass(frozen=True)
class State:
    wander: reference.Wander
    shares: np.ndarray
    hypothesis: int
    scores: np.ndarray
    drift: reference.Drift


def draw_state(setting, tracks, rng):
    def draw(prior):
        return prior.knots[0] if prior.fixed else prior.values_at([rng.random()])[0]

    hypothesis = rng.integers(len(setting.speeds))
    flows = setting.carried_sd, np.array(setting.flow_sd), setting.may_be_carried
    drift = reference.draw_drift(*map(draw, setting.speeds[hypothesis]), *flows, rng)
    wander, shares = reference.draw_wander(tracks, INTERVAL, draw(setting.diffusivity), rng)
    return State(wander, shares, hypothesis, rng.normal(size=2), drift)


def with_new_steps(setting, tracks, state, rng):
    """Or None, if the prior refuses the gaits that were drawn."""
    each = zip(setting.law(state.hypothesis), ndtr(state.scores), strict=True)
    values = [prior.values_at([quantile])[0] for prior, quantile in each]

    def law(track):
        return reference.receptors(track, INTERVAL, *values)

    motion = reference.Motion(state.wander, state.drift, law, INTERVAL, reference.horizon(tracks))
    each = zip(tracks, state.shares, strict=True)
    gaits = [reference.draw_gaits(track, state.wander.refresh, own, rng) for track, own in each]
    if setting.least_seen and rng.random() > motion.chance_seen(tracks, gaits, setting.least_seen):
        return None
    return [motion.move(*each, rng) for each in zip(tracks, gaits, strict=True)]


def features(chain):
    """Of the chain's state. The likelihood ties it to the data, which the prior alone does not."""
    wander_row, shares, hypothesis, scores, drift_row = chain.state()
    wander, drift = cases.from_rows(wander_row, drift_row)
    values = vars(wander) | vars(drift)
    values |= {
        "scores": np.array(scores) * (hypothesis > 0),  # the first has no law
        "diffusivity": np.log(reference.LongRun(wander, INTERVAL, 2).diffusivity()),
        "first shares": shares[0],
        "likelihood": chain.log_likelihood(),
    }
    values |= {f"size of {name}": abs(value) for name, value in values.items()}
    values |= {
        "hypothesis": np.eye(3)[hypothesis],
        "carried whole": drift.flow == drift.carried_flow,
    }
    return {
        f"{name} {i}": x for name, value in values.items() for i, x in enumerate(np.ravel(value))
    }


@functools.cache
def joint_draws(name, count, seed):
    rng, setting = np.random.default_rng(seed), SETTINGS[name]
    tracks = [cases.uneven_track(steps, setting.axes, rng) for steps in (3, 9, 1, 6)]
    states = (draw_state(setting, tracks, rng) for _ in itertools.count())
    draws = ((state, with_new_steps(setting, tracks, state, rng)) for state in states)
    return [*itertools.islice((draw for draw in draws if draw[1]), count)]


def geweke_scores(name, believed=None, seen=None, chains=700, rounds=2, sweeps=24, seed=0):
    """Alternates sweeps with fresh steps. If both are right, the joint prior stays as it is.

    Each chain starts from its own draw of the prior, so the chains' changes are independent.
    A warm-up sees only the data, so its proposals are fair for any state that is set afterwards.
    """
    setting, rng = SETTINGS[name], np.random.default_rng([seed, 1])
    model, changes = replace(setting, **believed or {}).in_core(), []
    for state, tracks in joint_draws(name, chains, seed):
        for turn in range(rounds):
            while turn and not (fresh := with_new_steps(setting, tracks, state, rng)):
                pass
            tracks = fresh if turn else tracks
            chain = cases.chain_on(
                [*map(seen, tracks)] if seen else tracks, model, rng.integers(2**62)
            )
            chain.run(setting.warmup, setting.warmup, np.inf)
            chain.set_state(
                row(state.wander), state.shares, state.hypothesis, state.scores, row(state.drift)
            )
            if not turn:
                before = features(chain)
            chain.run(setting.warmup, setting.warmup + sweeps, np.inf)
            wander, shares, hypothesis, scores, drift = chain.state()
            wander, drift = cases.from_rows(wander, drift)
            state = State(wander, shares, hypothesis, scores, drift)
        changes.append(np.array([*features(chain).values()]) - [*before.values()])
    moved = {key: x for key, x in zip(before, np.transpose(changes), strict=True) if x.std() > 1e-5}
    return {key: x.mean() / stats.sem(x) for key, x in moved.items()}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_whole_sweep_passes_the_geweke_test(name):
    scores = geweke_scores(name)
    assert {"hypothesis 0", "scores 1", "refresh 0", "first shares 3", "on_mean 2"} < set(scores)
    assert {key: z for key, z in scores.items() if abs(z) > MOST_Z} == {}


FAULTS = {
    "noise": {"seen": lambda track: replace(track, precision=1.5 * track.precision)},
    "gaits that are seen": {"believed": {"least_seen": LEAST_SEEN}},
    "kinds of flow": {"believed": {"may_be_carried": False}},
    "speeds' prior": {"believed": {"speeds": [(ZERO, ZERO), (FASTER, ZERO), (FASTER, AWAY)]}},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_geweke_test_fails_when_the_sampler_has_one_thing_wrong(fault):
    assert max(map(abs, geweke_scores("wound", **FAULTS[fault]).values())) > MOST_Z


def brownian_cells(wound, drift=0.3, depletion=0.1):
    """Few enough that every model keeps a chance. Some frames are missing."""
    rng, places = np.random.default_rng(3), []
    here, receptors = rng.uniform(-100, 100, (40, 2)), 1
    for _ in range(13):
        places.append(here)
        distance = np.linalg.norm(here, axis=1, keepdims=True)
        receptors *= np.exp(-depletion * (1 - distance / 200))
        towards = -here / distance if wound else np.array([0.4, 0])
        here = here + drift * receptors * towards + rng.normal(0, 2, here.shape)
    frame, cell = np.nonzero(rng.random((13, 40)) < 0.9)
    return migration.Observations.from_positions(frame, np.array(places)[frame, cell], wound, cell)


def grid_of(prior, low, high, cells, crowding=1):
    """Midpoints and their prior masses. The range need only hold the posterior."""
    if prior is None or prior.fixed:
        return np.array([prior.knots[0] if prior else 0]), np.ones(1)
    low, high = np.clip([low, high], *prior.bounds)
    edges = low + (high - low) * np.linspace(0, 1, cells + 1) ** crowding
    return (edges[1:] + edges[:-1]) / 2, np.diff(prior.quantiles_of(edges))


def quadrature(cells, model, priors):
    """Eq. 6 and 7: the evidence, and each parameter's posterior mean and s.d.

    A flow adds a constant to the steps along each axis, so its normal prior integrates out.
    """
    paths = Paths([cells])
    minutes, counted = paths.minutes, Clearance.of(paths).of_both
    time, velocity = minutes * counted, paths.moves / minutes[:, None]
    distance = np.linalg.norm(paths.places, axis=1)
    bearing = -paths.places / distance[:, None]
    ranges = {
        "depletion": (0, 2, 30, 2),
        "field_range": (0, np.inf, 1),
        "b_in": (0, 7, 70),
        "b_out": (0, 6, 50, 1.5),
        "diffusivity": (1.5, 2.7, 12),
    }
    grids = {name: grid_of(priors.get(name), *ends) for name, ends in ranges.items()}
    if "field_range" in priors and not priors["field_range"].fixed:  # whose posterior is wide
        grids["field_range"] = (
            priors["field_range"].values_at(np.arange(0.5, 6) / 6),
            np.ones(6) / 6,
        )
    rate, reach, b_in, b_out, diffusivity = np.ix_(*(values for values, _ in grids.values()))

    exposure = (1 - distance / np.maximum(reach[..., None], 1e-9)).clip(0) * minutes
    before = exposure.cumsum(axis=-1) - exposure
    before -= before[..., paths.firsts[paths.track]]
    law = np.exp(-rate[..., None] * (before + exposure / 2))
    along = (velocity * bearing).sum(axis=1)
    squares = (
        time @ (velocity**2).sum(axis=1)
        + counted.sum() * 2 * (LEAST_NOISE * paths.speed) ** 2 * paths.interval
        - 2 * (b_in * (law @ (time * along)) - b_out * (time @ along))
        + b_in**2 * (law**2 @ time)
        - 2 * b_in * b_out * (law @ time)
        + b_out**2 * time.sum()
    )
    left = sum(
        (time @ v - b_in * (law @ (time * u)) + b_out * (time @ u)) ** 2
        for v, u in zip(velocity.T, bearing.T, strict=True)
    )
    flow_sds = [TYPICAL_DRIFT, 1] if cells.has_wound else [TYPICAL_DRIFT * (model == "flow")]
    joint = 0
    for variance in (paths.speed * np.array(flow_sds)) ** 2:
        spread = 2 * diffusivity + variance * time.sum()
        logs = (variance * left / spread - squares) / (4 * diffusivity)
        logs += np.log(2 * diffusivity / spread) - counted.sum() * (np.log(diffusivity / 2) - 1)
        joint = joint + np.exp(logs) / len(flow_sds)
    joint *= functools.reduce(np.multiply, np.ix_(*(masses for _, masses in grids.values())))

    moments = {}
    for axis, (name, (values, _)) in enumerate(grids.items()):
        weights = np.moveaxis(joint, axis, 0).reshape(values.size, -1).sum(axis=1) / joint.sum()
        moments[name] = weights @ values, np.sqrt(weights @ (values - weights @ values) ** 2)
    return joint.sum(), moments


UNIFORM = {"b_in": (0, 2), "b_out": (0, 1), "diffusivity": (0, 10), "depletion": (0, 0.5)}
SCIPY = {"b_in": stats.gamma(2, scale=0.4), "b_out": stats.halfnorm(0, 0.3), "depletion": 0.1}
QUADRATURES = {
    "default": ((0, 0), {}),
    "no depletion": ((0, 0), {"priors": {"depletion": 0}, "field_range": 200}),
    "uniform": ((0, 0), {"priors": UNIFORM, "field_range": 200}),
    "scipy": ((0, 0), {"priors": SCIPY | {"diffusivity": stats.lognorm(0.1, scale=2.3)}}),
    "fixed diffusivity": ((0, 0), {"priors": {"diffusivity": 2.2}, "field_range": 200}),
    "no wound": (None, {}),
}


def fit_and_quadrature(name, seeds, particles):
    wound, options = QUADRATURES[name]
    cells = brownian_cells(wound)
    options = options | {"wander": "brownian", "particles": particles, "threads": 1}
    fits = [migration.fit(cells, seed=seed, **options) for seed in seeds]
    return fits, {m: quadrature(cells, m, p.priors) for m, p in fits[0].posteriors.items()}


@pytest.mark.parametrize("name", QUADRATURES)
def test_bayes_factors_and_posteriors_of_brownian_steps_match_quadrature(name):
    (fit,), exact = fit_and_quadrature(name, [1], 20_000)
    for model, (evidence, moments) in exact.items():
        factor, expected = fit.bayes_factor(model, "diffusion"), evidence / exact["diffusion"][0]
        assert factor.error < 0.03 * expected
        assert abs(factor.value - expected) < MOST_Z * factor.error + 0.01 * expected  # the grid's
        posterior = fit.posterior(model)
        for parameter in set(posterior.samples) & set(moments) - {"field_range"}:
            mean, sd = moments[parameter]
            squares = (posterior.samples[parameter] - mean) ** 2
            assert posterior.mean(parameter) == pytest.approx(mean, abs=0.08 * sd)
            assert np.sqrt(posterior.weights @ squares) == pytest.approx(sd, rel=0.08)


def test_the_stated_errors_of_bayes_factors_are_their_errors_over_seeds():
    fits, exact = fit_and_quadrature("uniform", range(40), 1000)
    for first, second in (("inward", "diffusion"), ("full", "inward")):
        expected = exact[first][0] / exact[second][0]
        factors = [fit.bayes_factor(first, second) for fit in fits]
        squares = sum(((factor.value - expected) / factor.error) ** 2 for factor in factors)
        assert stats.chi2.ppf(1e-4, 40) < squares < stats.chi2.isf(1e-4, 40)


def tumbling_tracks(rng, count=40, steps=100):
    """Straight runs, tumbles and pauses, located with an error. Each step is four ticks."""
    ticks = count, 4 * steps
    runs = rng.normal(0, 6, (*ticks, 2))
    run = (rng.random(ticks) < 0.08).cumsum(axis=1)
    moving = (rng.random(ticks) < 0.03).cumsum(axis=1) % 3 != rng.integers(3, size=(count, 1))
    velocity = np.take_along_axis(runs, run[..., None], axis=1) * moving[..., None]
    errors = np.diff(rng.normal(0, 0.8, (count, steps + 1, 2)), axis=1)
    seen = velocity.reshape(count, steps, 4, 2).mean(axis=2) + errors
    return [replace(cases.even_track(steps, 2), velocity=each) for each in seen]


def test_a_warm_up_leaves_no_chain_in_a_far_worse_split_of_the_steps_among_gaits():
    """A start that gives the pauses two gaits never gives one of them up."""
    tracks, levels = tumbling_tracks(np.random.default_rng(0)), []
    steps, speed = cases.steps_in_core(tracks), np.sqrt(2) * np.std([t.velocity for t in tracks])
    for index in range(12):
        chain = _core.tracks.Chain(steps, cases.simple_model(), speed, 1, index, 1)
        values = []
        for until in range(250, 350, 5):
            chain.run(250, until, np.inf)
            values.append(chain.log_likelihood())
        levels.append(np.mean(values))
    assert np.ptp(levels) < 20
