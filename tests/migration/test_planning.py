"""How many animals, and how many cells in each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cytobayes
from cytobayes import migration
from cytobayes.cli import main, report_files

QUICK = {"models": "inward", "priors": {"depletion": 0}, "wander": "brownian", "particles": 1000}
ERROR = (2 * 20 / (30 * 10)) ** 0.5  # of one animal's drift: 30 tracks of 10 min, with D = 20


def animal(drift, seed):
    rng = np.random.default_rng(seed)
    steps = rng.normal([drift, 0], (2 * 20) ** 0.5, (11, 30, 2))
    places = rng.uniform(0, 1e5, (30, 2)) + steps.cumsum(axis=0)
    times, tracks = np.divmod(np.arange(11 * 30), 30)
    way = migration.Direction([1, 0])
    return migration.Observations.from_positions(times, places.reshape(-1, 2), way, tracks)


def group(drifts, seed=0):
    return [animal(drift, [seed, index]) for index, drift in enumerate(drifts)]


def plan(pilot, change, **options):
    options = {"animals": [6], "cells": [30], "experiments": 200, "seed": 1} | options
    return migration.plan_experiment(pilot, {"drift": change}, **options)


@pytest.fixture(scope="module")
def one():
    return migration.fit(animal(4, 1), seed=1, **QUICK)


@pytest.fixture(scope="module")
def three():
    return migration.fit(group([3, 4, 5]), seed=1, **QUICK)


@pytest.mark.parametrize("paired", [False, True])
def test_the_chances_are_those_of_a_t_test_with_the_same_errors(one, paired):
    found = plan(one, -0.55, spread=0.6, animals=[12, 24], cells=[8, 3000], paired=paired)
    error = one.motion.samples["drift"].std()
    assert error == pytest.approx(ERROR, rel=0.4)
    for animals, cells, power in found.to_pandas().itertuples(index=False):
        variance = (2 - paired) * 0.6**2 + 2 * error**2 * 30 / cells
        degrees = (animals - 1) * (2 - paired)
        centre = 0.55 / (variance / animals) ** 0.5
        expected = stats.nct.sf(stats.t.ppf(0.95, degrees), degrees, centre)
        assert power == pytest.approx(expected, abs=0.13)


def test_a_tiny_effect_is_found_no_more_than_by_chance(one):
    assert plan(one, 1e-4, spread=0.4).power.item() < 0.12


def test_a_small_pilot_passes_on_its_doubt_about_the_spread(three):
    doubting = plan(three, 1.5, animals=[12], experiments=400)
    middle, low, high = doubting.spread
    assert low < 1 < high
    sure = plan(three, 1.5, animals=[12], experiments=400, spread=middle)
    assert doubting.power.item() < sure.power.item() - 0.02


def test_pairing_helps_where_animals_differ_but_change_alike():
    drifts = np.array([2, 4, 6, 8])
    pilot = migration.compare(group(drifts + 1, 1), group(drifts, 2), paired=True, seed=1, **QUICK)
    assert plan(pilot, 1).power.item() > 0.6 > 0.4 > plan(pilot, 1, paired=False).power.item()


def test_a_share_is_of_the_pilots_value(three):
    found = migration.plan_experiment(three, {"speed": "-20%"}, spread="10%", experiments=10)
    speed = three.motion.quantile("speed", 0.5)
    assert (found.effect, *found.spread) == pytest.approx((-0.2 * speed, 0.1 * speed))
    assert found.cells == (15, 30, 60, 120)


def test_the_smallest_sizes_are_those_that_no_other_undercuts(one):
    power = np.array([[0.1, 0.2, 0.3], [0.5, 0.797, 0.9], [0.7, 0.9, 0.9], [0.9, 1, 1]])
    found = plan(one, 1, spread=1, experiments=10)
    found = replace(found, animals=(3, 4, 6, 8), cells=(10, 20, 40), power=power)
    assert found.smallest() == [(4, 20), (8, 10)]
    assert "use 4 animals in each group, with 20 tracks in an animal, or 8 with 10." in found.answer
    assert "None of these" in replace(found, power=power / 2).answer


@pytest.mark.parametrize(
    ("effect", "options", "cause"),
    [
        ({"drift": 1}, {"spread": None}, "one animal cannot show"),
        ({"drift": 1}, {"spread": None, "paired": True}, "only a paired comparison"),
        ({"drift": 1}, {"spread": -1}, "spread"),
        ({"drift": 0}, {}, "must change it"),
        ({"speed": "-150%"}, {}, "a value that it can have"),
        ({"paused": 2}, {}, "paused"),
        ({"flow_x": 1}, {}, "does not measure flow_x"),
        ({"pace": 1}, {}, "the pilot has .*speed"),
        ({"drift": "lots"}, {}, "a share such as"),
        ({"drift": np.nan}, {}, "effect"),
        ({"drift": 1, "speed": 1}, {}, "one quantity"),
        ({"drift": 1}, {"animals": [1]}, "animals"),
        ({"drift": 1}, {"cells": []}, "cells"),
    ],
)
def test_a_mistake_is_named(one, effect, options, cause):
    with pytest.raises(ValueError, match=cause):
        migration.plan_experiment(one, effect, **{"spread": 0.5} | options)


def test_the_command_plans_alike_from_cells_and_from_their_saved_fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for index, cells in enumerate(group([3, 5])):
        cells.to_pandas().drop(columns="distance_um").to_csv(f"{index}.csv", index=False)
    files = "0.csv 1.csv --direction 1,0 --wander brownian --particles 1000"
    planning = "--effect speed=20% --animals 3 6 --cells-per-animal 20 --datasets 30 --seed 1"
    assert main(f"migration calibrate {files} {planning} --out first".split()) == 0
    assert "chance of finding a change in speed" in capsys.readouterr().out
    assert main(f"migration fit {files} --seed 1 --out pilot".split()) == 0
    assert main(f"migration calibrate pilot/fit.cytobayes {planning} --out second".split()) == 0
    table = cytobayes.load("first/fit.cytobayes").to_pandas()
    pd.testing.assert_frame_equal(pd.read_csv("second/power.csv"), table, atol=1e-4)
    assert all((tmp_path / "first" / name).exists() for name in report_files.PLAN)

    for line, cause in [
        ("0.csv --paired", "--paired is for planning"),
        ("--effect speed=1", "needs a pilot"),
        ("pilot/fit.cytobayes --effect speed=1 --wander gaits", "--wander"),
    ]:
        assert main(f"migration calibrate {line} --out third".split()) == 1
        assert cause in capsys.readouterr().err
