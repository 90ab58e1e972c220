import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from cytobayes import migration

SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


def walk(seed=0, cells=12, frames=9):
    steps = np.random.default_rng(seed).normal(0, 5, (frames, cells, 2))
    x, y = (steps.cumsum(axis=0) + np.linspace(20, 90, cells)[:, None]).reshape(-1, 2).T
    times, tracks = np.repeat(np.arange(frames), cells), np.tile(np.arange(cells), frames)
    return pd.DataFrame({"time_min": times, "x_um": x, "y_um": y, "track": tracks})


@pytest.mark.parametrize(
    ("wound", "expected"),
    [
        ((0, 0), [5, 13]),
        ((0, 0, 12), [13, 13]),
        ([(0, 1), (7, 1)], [3, 11]),
        ([(0, 0, 2), (1, 0, 2), (0, 1, 2)], [2, 10]),
        (SQUARE, [-3, 2]),
    ],
)
def test_each_shape_of_wound_gives_its_distances(wound, expected):
    cells = migration.Observations.from_positions([0, 1], [(3, 4, 0), (5, 12, 12)], wound)
    np.testing.assert_allclose(cells.distances, expected)


@given(st.integers(0, 1000))
def test_an_outline_is_negative_just_where_matplotlib_finds_the_inside(seed):
    rng = np.random.default_rng(seed)
    star = rng.uniform(2, 10, 9) * np.exp(2j * np.pi * np.arange(9) / 9)
    vertices, places = np.column_stack([star.real, star.imag]), rng.uniform(-10, 10, (200, 2))
    inside = migration.Outline(vertices).distances(places) < 0
    np.testing.assert_array_equal(inside, Path(vertices).contains_points(places))


def test_sightings_without_a_distance_or_a_track_are_left_out():
    cells = migration.Observations(
        [0, 1, 1, 2, 3], [5, 6, 7, np.nan, 8], ["a", "a", None, "a", "a"]
    )
    assert (cells.times.tolist(), cells.left_out) == ([0, 1, 3], 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [1]), "distances has 1 entries but times has 2"),
        (([0, 0], [1, 2]), "at least 2 snapshots"),
        (([], []), "at least 2 snapshots"),
        (([0, 1], [1, -2]), "distances must be at least 0"),
        (([0, np.inf], [1, 2]), "times must be finite"),
        ((["a", "b"], [1, 2]), "times must hold real numbers"),
        (([0, 1, 1], [1, 2, 3], [7, 7, 7]), "tracks has 7 twice at 1 min"),
        (([0, 1], [1, 2], [7, 8]), "no track in tracks is seen twice"),
    ],
)
def test_bad_observations_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        migration.Observations(*arguments)


@pytest.mark.parametrize("axes", [1, 2, 3])
def test_tracks_are_read_without_a_wound(axes):
    table = walk().assign(z_um=walk(1).x_um).drop(columns=["x_um", "y_um", "z_um"][axes:])
    cells = migration.read(table)
    assert (cells.has_wound, cells.positions.shape) == (False, (len(table), axes))


def test_a_known_direction_is_read_in_place_of_a_wound():
    cells = migration.read(walk(), direction=(2, 0))
    assert cells.wound.vector.tolist() == [1, 0]
    np.testing.assert_allclose(cells.distances, walk().x_um.max() - cells.positions[:, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tracks": False}, "without track ids.*give wound"),
        ({"tracks": False, "direction": (1, 0)}, "direction needs track ids"),
        ({"wound": (0, 0), "direction": (1, 0)}, "not both"),
        ({"direction": (0, 0, 1)}, "in 3 axes, but there are 2"),
        ({"direction": (0, 0)}, "not all 0"),
    ],
)
def test_reading_says_what_positions_lack(options, message):
    with pytest.raises(ValueError, match=message):
        migration.read(walk(), **options)


@pytest.mark.parametrize(
    "wound",
    [
        migration.Point((30, 45)),
        migration.Point((3000, 45)),
        migration.Point((30, 45, 10)),
        migration.Line([(0, -400), (400, 0)]),
        migration.Line([(0, 90), (100, 20)]),  # with cells on both sides
        migration.Line([(0, 0, 80), (100, 0, 10), (0, 100, 50)]),
    ],
)
def test_tracks_keep_their_positions_if_the_distances_show_the_wound(wound):
    table = walk().assign(z_um=walk(1).x_um)
    places = table[["x_um", "y_um", "z_um"]].to_numpy()[:, : wound.axes]
    cells = migration.read(table.assign(distance_um=wound.distances(places).round(2)))
    assert (type(cells.wound), cells.wound.axes) == (type(wound), wound.axes)
    measured = cells.wound.distances(cells.positions)
    assert measured == pytest.approx(cells.distances, rel=1e-4, abs=0.05)


def test_distances_to_an_unknown_shape_are_kept_without_positions():
    table = walk()
    cells = migration.read(table.assign(distance_um=abs(table.x_um * table.y_um) / 50))
    assert (cells.has_wound, cells.wound, cells.positions) == (True, None, None)


def test_snapshots_measured_from_a_point_are_recognised():
    table = walk().drop(columns="track")
    radial = migration.read(table.assign(distance_um=np.hypot(table.x_um - 30, table.y_um - 45)))
    np.testing.assert_allclose(radial.wound.centre, [30, 45])


def test_real_recordings_show_their_wounds(real_data):
    laser = migration.read(real_data / "migration/zebrafish_laser_wound.csv")
    np.testing.assert_allclose(laser.wound.centre, [82.7, 84.1], atol=0.1)
    mouse = migration.read(real_data / "migration/mouse_ear_neutrophils.csv")
    np.testing.assert_allclose(mouse.wound.points @ [1, -1], 400, atol=0.1)
    assert laser.positions.shape[1] == mouse.positions.shape[1] == 2


def test_a_column_of_distances_travelled_is_not_taken_for_distances_to_the_wound():
    table = walk()
    travelled = table.groupby("track").x_um.diff().abs().fillna(0)
    with pytest.raises(ValueError, match="way travelled"):
        migration.read(table.assign(distance_um=travelled))


def test_an_animal_column_gives_one_set_of_observations_each():
    table = pd.concat([walk(0).assign(animal="a"), walk(1, cells=5).assign(animal="b")])
    assert [a.snapshots()[2][0] for a in migration.read(table, wound=(0, 0))] == [12, 5]


def test_a_wound_is_read_from_a_table_in_its_units(tmp_path):
    (tmp_path / "one.csv").write_text("x (mm);y (mm)\n0,1;0\n0,2;0\n0,2;0,3\n")
    np.testing.assert_allclose(migration.read_wound(tmp_path / "one.csv")[2], [200, 300])
    (tmp_path / "gap.csv").write_text("x_um,y_um\n1,2\n3,\n5,6\n")
    with pytest.raises(ValueError, match="line 3.*no value"):
        migration.read_wound(tmp_path / "gap.csv")
    rows = "".join(f"{name},{x},{y}\n" for name in "ab" for x, y in SQUARE)
    (tmp_path / "two.csv").write_text("wound,x_um,y_um\n" + rows)
    with pytest.raises(ValueError, match="several wounds"):
        migration.read_wound(tmp_path / "two.csv")
