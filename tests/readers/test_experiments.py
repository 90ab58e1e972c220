import numpy as np
import pandas as pd
import pytest

from cytobayes import migration
from readers.samples import text, workbook

LINE = [(0, 0), (0, 9)]


def movie(x):
    """Two tracks of three frames, the first of which starts at (x, 0)."""
    return [(t, x + t, 50 * k, k) for k in range(2) for t in range(3)]


def table(*movies, labels=("animal", "group")):
    rows = [(*row, *names) for x, *names in movies for row in movie(x)]
    return pd.DataFrame(rows, columns=["time_min", "x_um", "y_um", "track", *labels])


TABLE = table((10, "a", "pbs"), (20, "b", "pbs"), (30, "a", "drug"), (40, "b", "drug"))
STARTS = [("pbs", {"a": 10, "b": 20}), ("drug", {"a": 30, "b": 40})]
TWO = table((10, "a"), (20, "b"), labels=["animal"])


def starts(groups):
    return [
        (group, {name: cells.positions[:, 0].min() for name, cells in animals.items()})
        for group, animals in groups.items()
    ]


@pytest.fixture
def folder(tmp_path):
    """Holds data/10.csv to data/40.csv, in frames and pixels, and the table all.csv."""
    (tmp_path / "data").mkdir()
    for x in (10, 20, 30, 40):
        spots = pd.DataFrame(movie(x), columns=["frame", "x_px", "y_px", "track"])
        spots.to_csv(tmp_path / f"data/{x}.csv", index=False)
    TABLE.to_csv(tmp_path / "all.csv", index=False)
    text(tmp_path / "data/outline.csv", "x_um,y_um\n0,0\n5,0\n0,5\n")
    return tmp_path


@pytest.mark.parametrize(
    "names", [("animal", "group"), ("Donor ID", "Treatment (nM)"), ("WELL", "condition")]
)
def test_a_table_gives_its_groups_in_order_and_keeps_repeated_tracks_apart(tmp_path, names):
    TABLE.set_axis([*TABLE.columns[:4], *names], axis=1).to_csv(tmp_path / "t.csv", sep=";")
    assert starts(migration.read_groups(tmp_path / "t.csv")) == STARTS


def test_a_group_without_named_animals_is_one_animal():
    groups = migration.read_groups(table((10, 0), (20, 0.5), labels=["group"]))
    assert starts(groups) == [("0", {"0": 10}), ("0.5", {"0.5": 20})]


def test_synonyms_count_only_where_they_leave_no_doubt():
    assert starts(migration.read_groups(TABLE.assign(well=1, genotype=TABLE["track"]))) == STARTS
    other = TABLE.rename(columns={"animal": "donor"})
    assert starts(migration.read_groups(other.assign(dish=1, well=other["donor"] + "1"))) == STARTS
    with pytest.raises(ValueError, match="'donor' and 'well' could each be the animal"):
        migration.read_groups(other.assign(well=other["group"]))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (TWO, "has no group; add a column"),
        (table((10, "a", "pbs"), (20, "b", None)), "row 6: 'group' has no value"),
        (table((10, "a", "pbs"), (20, "b", "None")), "may not be None"),
        (table((10, "a", "pbs"), (20, "b", "PBS")), "'pbs' and 'PBS' differ only in"),
        (table((10, "a", "pbs"), (20, "b", "pbs.")), "'pbs' and 'pbs.' differ only in"),
        (table((10, "p1", "pbs"), (20, "P 1", "drug")), "'p1' and 'P 1' differ only in"),
    ],
)
def test_a_table_that_leaves_its_groups_in_doubt_is_refused(source, cause):
    with pytest.raises(ValueError, match=cause):
        migration.read_groups(source)


def test_read_pools_no_groups_but_picks_one():
    with pytest.raises(ValueError, match=r"2 groups \(pbs, drug\).*group=.*read_groups"):
        migration.read(TABLE)
    assert [cells.positions[0, 0] for cells in migration.read(TABLE, group="drug")] == [30, 40]
    assert len(migration.read(TWO.assign(group="pbs"))) == 2
    with pytest.raises(ValueError, match="'dmso', but it has only pbs, drug"):
        migration.read(TABLE, group="dmso")
    with pytest.raises(ValueError, match="no group column"):
        migration.read(TWO, group="pbs")


@pytest.mark.parametrize(
    ("wound", "nearest"),
    [
        ((1, 0), [9, 19]),
        ({"b": (2, 0), "a": (1, 0)}, [9, 18]),
        ([migration.Point([1, 0]), migration.Point([2, 0])], [9, 18]),
        ([(1, 0), LINE], [9, 20]),
        (np.array([LINE, LINE]) + 1, [9, 19]),
        (migration.Line(LINE), [10, 20]),
        ([(0, 0), (5, 0), (0, 5)], [5, 15]),
    ],
)
def test_a_wound_is_shared_or_given_for_each_animal(wound, nearest):
    assert [cells.distances.min() for cells in migration.read(TWO, wound=wound)] == nearest


def test_a_dict_of_wounds_may_tell_the_groups_apart():
    wounds = {"a": (1, 0), ("pbs", "b"): (2, 0), ("drug", "b"): (3, 0)}
    groups = migration.read_groups(TABLE, wound=wounds)
    assert [c.wound.centre[0] for g in groups.values() for c in g.values()] == [1, 2, 1, 3]
    assert migration.read(TABLE, group="drug", wound=wounds)[1].wound.centre[0] == 3
    numbered = table((10, 1), (20, 2), labels=["animal"])
    assert migration.read(numbered, direction={1: (1, 0), "2": (0, 1)})[1].wound.vector[1] == 1


@pytest.mark.parametrize(
    ("source", "wound", "cause"),
    [
        (TWO, LINE, r"2 points and there are 2 animals.*migration.Line\(.*dict"),
        (table((1, 1), (2, 2), (3, 3), labels=["fish"]), np.eye(3)[:, :2], "migration.Outline"),
        (TWO, {"a": (0, 0)}, "nothing for b"),
        (TWO, {"a": (0, 0), "c": (0, 0)}, "names 'c', but the animals are a, b"),
        (TWO, [LINE] * 3, "3 shapes for 2 animals"),
        (table((1, "f2"), (2, "f10"), labels=["fish"]), [LINE] * 2, "in another by name"),
    ],
)
def test_wounds_that_could_be_shared_out_in_two_ways_are_refused(source, wound, cause):
    with pytest.raises(ValueError, match=cause):
        migration.read(source, wound=wound)


ROWS = [
    ("data/10.csv", "a", "pbs"),
    ("data/20.csv", "b", "pbs"),
    ("data\\30.csv", "a", "drug"),
    ("data/40.csv", "b", "drug"),
]


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("top", ["", "\ufeffFiles of the first group, May\n\n"])
def test_a_sheet_of_words_alone_is_read_however_it_is_saved(folder, separator, top):
    lines = [separator.join(row) for row in [("FileName", "Embryo", "Condition"), *ROWS]]
    sheet = text(folder / "sheet.csv", top + f"\r\n{separator * 2}\r\n".join(lines))
    assert starts(migration.read_groups(sheet, frame_interval=1, pixel_size=1)) == STARTS


def test_a_sheet_may_be_a_workbook_or_a_dataframe(folder, monkeypatch):
    header, scales = ("file", "animal", "group"), {"frame_interval": 1, "pixel_size": 1}
    workbook(folder / "sheet.xlsx", {"Samples": [header, *ROWS]})
    assert starts(migration.read_groups(folder / "sheet.xlsx", **scales)) == STARTS
    monkeypatch.chdir(folder)
    assert starts(migration.read_groups(pd.DataFrame(ROWS, columns=header), **scales)) == STARTS


def test_a_sheet_gives_each_file_its_wound_and_units(folder):
    sheet = text(
        folder / "sheet.csv",
        "file;group;wound;direction;Frame interval (s);Pixel size (µm/px);notes\n"
        "data/10.csv;pbs;1,0;;30;0,5;dim\n"
        "data/20.csv;pbs;(0, 0), (0, 9);;60;1\n"
        "data/30.csv;drug;data/outline.csv;;120;2;\n"
        "data/40.csv;drug;;-1,0;60;1;\n",
    )
    groups = migration.read_groups(sheet)
    assert starts(groups) == [("pbs", {"10": 5, "20": 20}), ("drug", {"30": 60, "40": 40})]
    animals = [cells for group in groups.values() for cells in group.values()]
    assert [cells.times.max() for cells in animals] == [1, 2, 4, 2]
    assert [type(c.wound).__name__ for c in animals] == ["Point", "Line", "Outline", "Direction"]
    assert len(migration.read(sheet, group="drug")) == 2


def test_a_sheet_may_give_wounds_to_the_animals_of_one_table(folder):
    sheet = 'file,animal,group,wound\nall.csv,b,drug,"1,0"\nall.csv,a,pbs,"2,0"\n'
    groups = migration.read_groups(text(folder / "sheet.csv", sheet))
    assert [groups[g][a].distances.min() for g, a in [("drug", "b"), ("pbs", "a")]] == [39, 8]


def test_a_table_of_positions_that_names_its_files_is_no_sheet(tmp_path):
    content = "File,Group\nmovie.tif,3\n" + TABLE.assign(file="movie.tif").to_csv(index=False)
    assert starts(migration.read_groups(text(tmp_path / "t.csv", content))) == STARTS


@pytest.mark.parametrize(
    ("more", "rows", "cause"),
    [
        ("", "data/10.csv,a,pbs\ndata/20.csv,a,pbs", "line 3: animal a comes twice in group pbs"),
        ("", "data/10.csv,a,pbs\ndata/../data/10.csv,b,pbs", "line 3: .*10.csv is listed twice"),
        ("", "data/10.csv,a,pbs\ndata/20.csv,b,", "line 3: 'group' has no value"),
        ("", "data/10.csv,a,pbs\n,b,pbs", "line 3: 'file' has no value"),
        ("", "data/11.csv,a,pbs", "sheet.csv: line 2: .*11.csv: no such file"),
        ("", "", "holds no rows under its header"),
        (",pixel size", "data/10.csv,a,pbs,2", "line 2: pixel_size is given both in the sheet and"),
        (",pixel size (s)", "data/10.csv,a,pbs,2", "must be in one of nm, µm"),
        (",interval", "data/10.csv,a,pbs,2 min", "line 2: 'interval' is '2 min'"),
        (",wound", "data/10.csv,a,pbs,1,2", "line 2 has more fields .* quote any cell"),
        (",wound", "data/10.csv,a,pbs,285302", "line 2: wound is '285302', but must be points"),
        (",wound (px)", 'data/10.csv,a,pbs,"1,2"', "give wounds in µm"),
        (",wound x,wound y", "data/10.csv,a,pbs,1,2", "put them all in one column"),
        (",wound,direction", 'data/10.csv,a,pbs,"1,2",1', "line 2: .*either wound or direction"),
    ],
)
def test_a_mistake_in_a_sheet_is_named_with_its_line(folder, more, rows, cause):
    sheet = text(folder / "sheet.csv", f"file,animal,group{more}\n{rows}\n")
    with pytest.raises(ValueError, match=cause):
        migration.read_groups(sheet, frame_interval=1, pixel_size=1)


def test_a_sheet_does_not_merge_the_animals_of_a_file_or_lose_an_argument(folder):
    with pytest.raises(ValueError, match=r"animal is c, but .* several others \(a, b\)"):
        migration.read_groups(text(folder / "s.csv", "file,animal,group\nall.csv,c,pbs\n"))
    sheet = text(folder / "s.csv", "file;group;wound\nall.csv;pbs;1,2\n")
    with pytest.raises(ValueError, match="wound is given both"):
        migration.read_groups(sheet, wound=(0, 0))
