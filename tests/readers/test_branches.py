"""Tracks that merge or split lose only the links that are in doubt."""

import numpy as np
import pandas as pd
import pytest

from cytobayes import migration
from readers import samples


def spots(*paths, track=1):
    """Each path is a first frame and its x in each frame. y tells the paths apart."""
    rows = [
        (first + n, x, path / 1000, track)
        for path, (first, xs) in enumerate(paths)
        for n, x in enumerate(xs)
    ]
    return pd.DataFrame(rows, columns=["time_min", "x_um", "y_um", "track"])


def followed(cells):
    return sorted(cells.to_pandas().groupby("track_id").x_um.agg(list))


MOTHER, LEFT, RIGHT = [50, 51, 50], [45, 44, 42, 41], [56, 57, 59]


@pytest.mark.parametrize("track", [7, "a"])
@pytest.mark.parametrize("time_runs", [1, -1])
def test_each_branch_of_a_split_or_a_merge_is_a_track(track, time_runs):
    table = spots((0, MOTHER), (3, LEFT), (3, RIGHT), track=track).sample(frac=1, random_state=0)
    cells = migration.read(table.assign(time_min=time_runs * table.time_min))
    # When one daughter's track ends, the other may have merged with it.
    expected = sorted(path[::time_runs] for path in (MOTHER, LEFT[:3], RIGHT))
    assert (followed(cells), cells.left_out) == (expected, 1)
    assert track in cells.tracks


def test_a_cell_is_followed_while_its_sister_divides():
    table = spots((0, MOTHER), (3, LEFT), (3, RIGHT[:2]), (5, [54, 53]), (5, [61, 62]))
    assert followed(migration.read(table)) == sorted([MOTHER, LEFT, RIGHT[:2], [54, 53], [61, 62]])


def test_sisters_that_pass_close_by_are_not_guessed_at():
    table = spots((0, MOTHER), (3, [44, 45, 49.5, 55, 56]), (3, [56, 55, 50.5, 45, 44]))
    cells = migration.read(table)
    assert followed(cells) == sorted([MOTHER, [44, 45], [56, 55], [55, 56], [45, 44]])
    assert cells.left_out == 2


def test_a_track_does_not_jump_to_a_sister_that_was_out_of_sight():
    table = spots((0, MOTHER), (3, LEFT), (3, RIGHT[:2]), (7, [60, 61]))
    assert max(np.ptp(path) for path in followed(migration.read(table))) < 3


def test_distances_alone_link_no_spots_of_a_track_that_holds_two():
    table = spots((0, MOTHER), (3, RIGHT), (3, [*LEFT, 40])).drop(columns="y_um")
    cells = migration.read(table.rename(columns={"x_um": "distance_um"}))
    assert (cells.distances.tolist(), cells.left_out) == ([*MOTHER, 41, 40], 6)


def test_a_trackmate_session_is_followed_by_its_own_links(tmp_path):
    table = spots((0, [50, 50]), (2, [48, 52]), (2, [52, 48]))  # the daughters change places
    links = [(0, 1), (1, 2), (1, 4), (2, 3), (5, 4)]
    listed = "".join(
        f'<Spot ID="{s.Index}" FRAME="{s.time_min}" POSITION_T="{s.time_min}" '
        f'POSITION_X="{s.x_um}" POSITION_Y="{s.y_um}"/>'
        for s in table.itertuples()
    )
    edges = "".join(f'<Edge SPOT_SOURCE_ID="{a}" SPOT_TARGET_ID="{b}"/>' for a, b in links)
    path = samples.text(
        tmp_path / "session.xml",
        '<TrackMate><Model spatialunits="µm" timeunits="min">'
        f"<AllSpots><SpotsInFrame>{listed}</SpotsInFrame></AllSpots>"
        f'<AllTracks><Track TRACK_ID="0">{edges}</Track></AllTracks></Model></TrackMate>',
    )
    assert followed(migration.read(path)) == [[48, 52], [50, 50], [52, 48]]


def movie(seed, cells=30):
    """Tracks that begin and end at random, numbered from 0."""
    rng = np.random.default_rng(seed)
    tracks = []
    for track in range(cells):
        times = rng.integers(20) + np.arange(rng.integers(5, 20))
        x, y = (rng.uniform(0, 300, 2) + rng.normal(0, 2, (times.size, 2)).cumsum(axis=0)).T
        tracks.append(pd.DataFrame({"time_min": times, "x_um": x, "y_um": y, "track": track}))
    return pd.concat(tracks)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("cells", [10, 30])
def test_ids_that_restart_in_a_second_movie_are_refused(cells, seed):
    with pytest.raises(ValueError, match="ids were reused.*animal column"):
        migration.read(pd.concat([movie(seed), movie(seed + 10, cells)]))


def test_one_id_that_is_used_twice_is_named_in_a_warning():
    table = movie(0)
    other = table[table.track == 3].assign(x_um=900.0)
    with pytest.warns(UserWarning, match=r"track\(s\) 3 hold two spots"):
        cells = migration.read(pd.concat([table, other]))
    assert cells.left_out == 2 * len(other)


def test_a_file_in_which_every_cell_divides_keeps_nearly_every_spot():
    table = movie(0)
    late = table[table.groupby("track").cumcount() >= 2]
    cells = migration.read(pd.concat([table, late.assign(x_um=late.x_um + 12)]))
    assert cells.left_out < 0.02 * cells.times.size


def test_a_merged_cell_that_returns_to_where_it_merged_keeps_its_track():
    merged = [50, 53, 56, 59, 62, 65, 51, 52]
    cells = migration.read(spots((0, [40, 44, 49]), (0, [60, 56, 51]), (3, merged)))
    assert merged in followed(cells)
