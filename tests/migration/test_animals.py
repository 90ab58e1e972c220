"""Animals are the replicates, in fits and in comparisons."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import cytobayes
from cytobayes import migration
from cytobayes.cli import report_files
from cytobayes.stats import hierarchy

QUICK = {"particles": 400, "seed": 1}
ALONG_X = migration.Direction((1, 0))


def animal(seed, drift=0.0, pace=1.0, wound=ALONG_X, cells=40, frames=16):
    """`drift` and `pace` may have a value for each frame."""
    rng = np.random.default_rng(seed)
    steps = np.reshape(pace, (-1, 1, 1)) * rng.normal(size=(frames, cells, 2))
    steps[..., 0] += np.reshape(drift, (-1, 1))
    places = (rng.uniform(-100, 100, (cells, 2)) + steps.cumsum(axis=0)).reshape(-1, 2)
    frame, cell = np.divmod(np.arange(frames * cells), cells)
    return migration.Observations.from_positions(frame, places, wound, cell)


def joined(means, variances, standard=False, typical=1.0, seed=0):
    means, variances = np.reshape(means, (-1, 1)), np.reshape(variances, (-1, 1, 1))
    members = hierarchy.Measurements.of(means, variances, standard)
    rng = np.random.default_rng(seed)
    found = hierarchy.population(members, np.array([typical]), standard, 40_000, rng)
    return found[0][:, 0], found[1][:, 0]


@pytest.mark.parametrize("standard", [False, True])
def test_the_hierarchy_matches_quadrature(standard):
    peaks, errors = np.array([0.3, 1.1, -0.2, 0.9]), np.array([0.1, 0.3, 0.2, 0.5])
    variances = 1 / (errors**-2 + standard)
    centres, spreads = joined(peaks / errors**2 * variances, variances, standard, typical=0.3)

    mean, sd = np.meshgrid(np.linspace(-6, 6, 1201), np.linspace(0.002, 6, 1500), indexing="ij")
    density = stats.t.pdf(sd, 3, scale=0.3) * stats.norm.pdf(mean) ** standard
    for peak, error in zip(peaks, errors, strict=True):
        density *= stats.norm.pdf(peak, mean, np.hypot(sd, error))
    for draws, grid in (centres, mean), (spreads, sd):
        exact = np.quantile(grid, [0.05, 0.5, 0.95], weights=density, method="inverted_cdf")
        np.testing.assert_allclose(np.quantile(draws, [0.05, 0.5, 0.95]), exact, atol=0.03)


def test_many_members_that_say_nothing_leave_the_prior():
    centres, _ = joined(np.zeros(50), np.ones(50), standard=True)
    assert (centres.mean(), centres.std()) == pytest.approx((0, 1), abs=0.03)


def test_members_that_know_only_a_difference_teach_nothing_of_the_sum():
    covariances = np.tile([[0.505, 0.495], [0.495, 0.505]], (20, 1, 1))
    members = hierarchy.Measurements.of(np.tile([0.3, -0.3], (20, 1)), covariances, True)
    centres = hierarchy.population(members, np.full(2, 0.1), 1, 8000, np.random.default_rng(0))[0]
    assert np.median(centres @ [1, -1]) == pytest.approx(0.6, abs=0.03)
    assert (centres @ [1, 1]).std() == pytest.approx(np.sqrt(2), rel=0.05)


@pytest.fixture(scope="module")
def herd():
    drifts = {"ash": 0.6, "elm": 1.0, "fir": 1.4, "oak": 1.8}
    cells = {name: animal(seed, drift) for seed, (name, drift) in enumerate(drifts.items())}
    return cells, migration.fit(cells, **QUICK)


def test_a_fit_gives_the_population_the_spread_and_each_animal(herd):
    cells, fit = herd
    own = [each.motion.mean("drift") for each in fit.by_animal.values()]
    assert own == pytest.approx([0.6, 1, 1.4, 1.8], abs=0.2)
    for low, high in fit.motion.interval("drift"), fit.posterior("inward").interval("b_in"):
        assert 0.2 < low < 0.95
        assert 1.45 < high < 2.2  # pooled cells would give 1.2 ± 0.04
    assert fit.spread.quantile("drift", 0.5) == pytest.approx(0.5, abs=0.2)
    assert fit.directed is True
    for table in fit.animal_table(), fit.track_table():
        assert [*table["animal"].unique()] == [*cells]
    moved = [np.diff(made.positions[np.array(made.steps()), 0], axis=0) for made in fit.simulate(1)]
    assert [each.mean() for each in moved] == pytest.approx(own, abs=0.25)


def test_the_answer_is_the_same_on_any_threads_or_executor_and_once_saved(herd, tmp_path):
    cells, fit = herd
    path = tmp_path / "run.checkpoint"
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert str(migration.fit(cells, executor=pool, checkpoint=path, **QUICK)) == str(fit)
    assert str(migration.fit(cells, threads=1, **QUICK)) == str(fit)
    assert str(cytobayes.load(path).by_animal["fir"]) == str(fit.by_animal["fir"])


@pytest.mark.parametrize("drifts", [(2, 0, 0, 0), (0.6, -0.6, 0)])
def test_no_verdict_comes_from_pooling_animals_that_disagree(drifts):
    fit = migration.fit([animal(*each) for each in enumerate(drifts)], **QUICK)
    assert fit.directed is None
    assert fit.by_animal["1"].directed is True


def test_snapshots_of_animals_that_differ_give_a_wide_interval():
    design = {"start": (300, 320), "b_in": 0, "dt": 5}
    cells = [
        migration.simulate_experiment(150, 4, 5, diffusivity=own, seed=own, **design)
        for own in (20, 40, 80)
    ]
    options = {"priors": {"diffusivity": (0, 200)}, "models": ["diffusion"], "dt": 5, **QUICK}
    fit = migration.fit(cells, total_cells=150, **options)
    own = [each.posterior().mean("diffusivity") for each in fit.by_animal.values()]
    assert own == pytest.approx([20, 40, 80], rel=0.4)
    low, high = fit.posterior().interval("diffusivity")
    assert low < 35
    assert high > 60
    assert "animals.csv" in {f"{name}.csv" for name in fit.report().tables}


@pytest.fixture(scope="module")
def treatments():
    """Donors differ far more than the drug changes each."""
    paces = {"a": 1, "b": 2, "c": 4, "d": 8}
    return {
        group: {n: animal([k, p], pace=p * factor, wound=None) for n, p in paces.items()}
        for k, (group, factor) in enumerate({"drug": 1.5, "saline": 1, "sham": 1}.items())
    }


def test_pairing_finds_an_effect_that_the_spread_between_animals_hides(treatments):
    drug, saline = treatments["drug"], dict(reversed(treatments["saline"].items()))
    apart, paired = (migration.compare(drug, saline, paired=p, **QUICK) for p in (False, True))
    assert apart.interval("speed")[0] < 0 < paired.interval("speed")[0]
    assert paired.ratio_interval("speed") == pytest.approx((1.5, 1.5), abs=0.25)
    low, high = paired.ratio_interval("diffusivity")
    assert 1 < low < 2.25 * 1.2
    assert high > 2.25 / 1.2
    assert "speed (µm/min) is higher" in paired.answer
    assert "does not clearly differ" in apart.answer


def test_many_groups_are_each_compared_with_the_control(treatments, tmp_path):
    found = migration.compare(treatments, control="saline", paired=True, **QUICK)
    assert [*found] == ["drug", "sham"]
    assert found["sham"].ratio_interval("speed") == pytest.approx((1, 1), abs=0.2)
    assert found.answer.count("95% interval") == 2
    assert "diffusivity" not in found.answer
    found.save(tmp_path / "all.cytobayes")
    report = cytobayes.load(tmp_path / "all.cytobayes").report()
    files = {f"{n}.csv" for n in report.tables} | {f"{i.name}.png" for i in report.illustrations}
    assert files <= set(report_files.COMPARISON)
    assert set(report.tables["animals"]["group"]) == set(treatments)

    lines = migration.plots.animals(found, "speed", Figure().subplots()).lines
    donors = np.array([line.get_ydata() for line in lines if line.get_marker() == "o"])
    np.testing.assert_allclose(donors, 1.25 * np.outer([1, 2, 4, 8], [1, 1.5, 1]), rtol=0.1)


def test_one_animal_speaks_only_for_itself():
    found = migration.compare(animal(1), [animal(2), animal(3)], quantity="speed", **QUICK)
    assert found.warnings[0] == "There is one animal in first, so this speaks only for that animal."
    assert "speed" in found.answer


def test_a_window_picks_a_time_and_two_are_compared_within_each_animal():
    cells = [animal(seed, np.repeat([0, 1], 12) + seed / 2, frames=24) for seed in range(3)]
    late = migration.fit(cells[0], window=(11, 30), **QUICK)
    assert late.motion.mean("drift") == pytest.approx(1, abs=0.2)
    assert late.animals[0].times[[0, -1]].tolist() == [11, 23]
    change = migration.compare(cells, windows=[(0, 11), (11, 23)], **QUICK)
    assert (change.names, change.paired) == (("11 to 23 min", "0 to 11 min"), True)
    assert change.interval("drift") == pytest.approx((1, 1), abs=0.4)


ONE, TWO = animal(1, cells=3), [animal(2, cells=3), animal(3, cells=3)]


@pytest.mark.parametrize(
    ("groups", "options", "cause"),
    [
        ((TWO,), {}, "needs a second group"),
        (({"a": ONE, "b": ONE, "c": ONE},), {}, "control is None"),
        (({"a": ONE, "b": ONE},), {"control": "z"}, "must name one of the groups"),
        (({"a": ONE, "b": 3},), {}, "the group 'b' must be Observations"),
        ((ONE, ONE), {"control": "a"}, "control picks from a dict"),
        ((ONE, ONE), {"names": ("a", "a")}, "name the two groups apart"),
        ((ONE, TWO), {"paired": True}, "only one of first and second has animal 2"),
        (({"x": ONE}, {"y": ONE}), {"paired": True}, "has animal x, y"),
        ((ONE, ONE), {"paired": "no"}, "paired must be True or False"),
        ((ONE, ONE), {"quantity": "haste"}, "quantity is 'haste'"),
        ((ONE, ONE), {"windows": [(0, 5), (5, 9)]}, "windows compares one group"),
        ((ONE,), {"windows": [(0, 6), (5, 9)]}, "must not overlap"),
        ((ONE,), {"windows": (0, 6)}, "a start and a stop"),
        ((ONE,), {"windows": [(0, 6), (50, 90)]}, "were seen from 0 to 15 min"),
        (({"a": ONE, "b": ONE},), {"total_cells": [3, 4]}, "order is unclear"),
        ((ONE, ONE), {"window": (9, 2)}, "the window's stop"),
    ],
)
def test_an_ambiguous_call_names_its_cause(groups, options, cause):
    with pytest.raises(ValueError, match=cause):
        migration.compare(*groups, **options)


def test_many_animals_with_no_drift_do_not_add_up_to_one():
    """Each has its mirror image, so that chance gives the whole no lean at all."""
    cells = [animal(seed, cells=20, frames=8) for seed in range(8)]
    backwards = migration.Direction((-1, 0))
    cells += [type(a).from_positions(a.times, a.positions, backwards, a.tracks) for a in cells]
    motion = migration.fit(cells, models=["diffusion", "inward"], **QUICK).motion
    assert abs(motion.mean("drift")) < 0.4 * motion.samples["drift"].std()


def test_a_group_that_cannot_tell_leaves_the_others_their_replicates():
    times = np.repeat(np.arange(5) * 10, [10, 20, 40, 60, 80])
    filling = migration.Observations(times, np.random.default_rng(0).uniform(0, 300, times.size))
    steady = [migration.simulate_experiment(20, 4, 10, dt=10, seed=seed) for seed in (1, 2)]
    found = migration.compare(filling, steady, models=["diffusion"], dt=10, particles=100, seed=1)
    assert found.cannot_tell
    assert [*found.fits[1].by_animal] == ["1", "2"]
