from pathlib import Path

import pandas as pd
import pytest

import cytobayes
from cytobayes import migration
from cytobayes.cli import main

DONORS, GROUPS = ("p1", "p2"), ("pbs", "low", "high")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside all.csv, sheet.csv and GROUP/DONOR.csv; gives its status and errors."""
    monkeypatch.chdir(tmp_path)
    tables, sheet = [], ["file,donor,treatment"]
    for seed, (group, donor) in enumerate((g, d) for g in GROUPS for d in DONORS):
        cells = migration.simulate_experiment(8, 9, 5, start=(200, 400), tracked=True, seed=seed)
        Path(group).mkdir(exist_ok=True)
        cells.to_pandas().to_csv(f"{group}/{donor}.csv", index=False)
        tables.append(cells.to_pandas().assign(animal=donor, group=group))
        sheet.append(f"{group}/{donor}.csv,{donor},{group}")
    pd.concat(tables).to_csv("all.csv", index=False)
    pd.concat(tables[1:]).to_csv("gap.csv", index=False)
    pd.concat(tables[:2]).to_csv("pbs.csv", index=False)
    Path("sheet.csv").write_text("\n".join(sheet))

    def call(line):
        quick = "--wander brownian --particles 200 --seed 1 --out out"
        try:
            status = main(f"migration {line} {quick}".split())
        except SystemExit as stop:
            status = stop.code
        return status, capsys.readouterr().err

    return call


@pytest.fixture
def asked(run, monkeypatch):
    """The arguments with which a command calls the library."""

    class CalledError(Exception):
        pass

    def stop(*given, **named):
        raise CalledError(dict(enumerate(given)) | named)

    def call(line):
        monkeypatch.setattr(migration, line.split()[0], stop)
        with pytest.raises(CalledError) as called:
            run(line)
        return called.value.args[0]

    return call


@pytest.mark.parametrize("file", ["all.csv", "sheet.csv"])
def test_every_group_of_a_file_is_compared_with_the_control(run, file):
    assert run(f"compare {file} --control pbs --paired --quantity speed") == (0, "")
    found = cytobayes.load("out/fit.cytobayes")
    assert [found[group].names for group in GROUPS[1:]] == [("low", "pbs"), ("high", "pbs")]
    assert (found["low"].paired, found["low"].quantity) == (True, "speed")
    assert set(DONORS) <= set(pd.read_csv("out/animals.csv")["animal"])


def test_windows_compare_the_same_animals_with_their_first(run):
    assert run("compare sheet.csv --group low --windows 0:20 20:40") == (0, "")
    found = cytobayes.load("out/fit.cytobayes")
    assert [fit.animals[0].times.max() for fit in found.fits] == [40, 20]
    assert found.paired


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("all.csv --group low", ["p1", "p2"]),
        ("sheet.csv --group low", ["p1", "p2"]),
        ("low/p2.csv low/p1.csv", ["p2", "p1"]),
        ("low/p1.csv high/p1.csv low/p2.csv", ["low/p1", "high/p1", "p2"]),
        ("all.csv sheet.csv --group low", ["all/p1", "all/p2", "sheet/p1", "sheet/p2"]),
        ("low/p1.csv low/p1.csv", ["low/p1", "low/p1 (2)"]),
    ],
)
def test_a_fit_names_each_animal_apart(asked, files, names):
    assert list(asked(f"fit {files}")[0]) == names


def test_files_are_paired_by_name_or_else_in_order(asked):
    given = asked("compare --first low/p1.csv low/p2.csv --second pbs/p2.csv pbs/p1.csv --paired")
    assert (list(given["first"]), list(given["second"])) == (["p1", "p2"], ["p2", "p1"])
    given = asked("compare --first low/p1.csv --second pbs/p2.csv --paired")
    assert list(given["first"]) == list(given["second"]) == ["p1 & p2"]


@pytest.mark.filterwarnings("always:some names")
def test_names_that_are_only_reused_are_not_paired(asked, capsys):
    assert not asked("compare all.csv --control pbs --unpaired")["paired"]
    assert not capsys.readouterr().err
    assert not asked("compare gap.csv --control pbs")["paired"]
    assert "taken for different animals" in capsys.readouterr().err


def test_a_line_in_the_command_is_one_wound_for_two_animals(asked):
    cells = asked("fit pbs.csv --wound 0,0;0,9")[0]
    assert all(isinstance(animal.wound, migration.Line) for animal in cells.values())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare all.csv --control pbs", "add --paired if they are the same animals"),
        ("compare --first pbs.csv --second low/p1.csv low/p2.csv", "--unpaired"),
        ("compare all.csv --control pbs --paired --unpaired", "not both"),
        ("compare all.csv --paired", "--control must name"),
        ("compare all.csv --paired --control PBS", "one of pbs, low, high"),
        ("compare gap.csv --paired --control pbs", "animal p1"),
        ("compare all.csv --paired --control pbs --quantity zest", "zest"),
        ("compare all.csv --group pbs", "--group does not go with"),
        ("compare pbs.csv", "only one group"),
        ("compare low/p1.csv pbs/p1.csv", "has no group"),
        ("compare", "both --first and --second"),
        ("compare --first pbs.csv", "both --first and --second"),
        ("compare all.csv --first pbs.csv --second pbs.csv", "either all.csv or"),
        ("compare --first pbs.csv --second pbs.csv --control pbs", "--control does not go"),
        ("compare --first low/p1.csv pbs/p1.csv --second pbs/p2.csv --paired", "as many files"),
        ("compare pbs.csv --windows 0-20 20-40", "START:STOP"),
        ("compare pbs.csv --windows 0:20", "two or more"),
        ("compare pbs.csv --windows 0:20 20:40 --unpaired", "--unpaired does not go"),
        ("compare all.csv --windows 0:20 20:40", "--group"),
        ("fit all.csv", "--group"),
        ("sweep sheet.csv", "--group"),
        ("fit pbs.csv --wound 1,2 --wound 3,4", "sample sheet"),
    ],
)
def test_a_design_in_doubt_is_refused_with_its_cause(run, line, cause):
    status, errors = run(line)
    assert (status != 0, errors.count("\n"), Path("out/report.html").exists()) == (True, 1, False)
    assert cause in errors
