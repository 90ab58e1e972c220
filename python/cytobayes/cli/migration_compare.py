"""`cytobayes migration compare`"""

import argparse
import functools
import warnings
from pathlib import Path
from typing import Any

from cytobayes import migration
from cytobayes.cli import report_files
from cytobayes.cli.migration_input import Animals, add_files, printable, read_files, read_groups
from cytobayes.cli.migration_options import add_fit_options, fit_settings
from cytobayes.cli.options import Commands, Options, add_command, flag
from cytobayes.cli.running import run_and_report


def add_commands(group: Commands) -> None:
    example = "migration compare donors.csv --control pbs --paired --out results"
    parser = add_command(group, "compare", compare, example)
    add_files(parser, "*")
    add = parser.add_argument_group("comparing").add_argument
    add("--control", metavar="NAME", help="the group that the others are compared with")
    add("--paired", action="store_true", help="the groups hold the same animals")
    add("--unpaired", action="store_true", help="they do not, though their names are the same")
    add(
        "--quantity",
        metavar="NAME",
        help="what the answer is about (default: drift, speed with no wound, b_in for snapshots)",
    )
    add(
        "--windows",
        type=_window,
        nargs="+",
        action="extend",
        metavar="START:STOP",
        help="in minutes; in place of groups, compare the same animals with the first window. "
        "With a minus first, write --windows=-30:0 --windows 0:30",
    )
    add = parser.add_argument_group("two groups of files, in place of FILE").add_argument
    add("--first", type=Path, nargs="+", metavar="FILE")
    add("--second", type=Path, nargs="+", metavar="FILE", help="the control")
    add("--names", nargs=2, metavar="NAME", help="(default: the first files' names)")
    add_fit_options(parser)


def compare(options: Options) -> None:
    """Compare groups of animals with a control, or the same animals at different times."""
    if options.paired and options.unpaired:
        raise ValueError("give either --paired or --unpaired, not both")
    if options.first and options.second:
        _refuse(options, "--first and --second", "control", "windows")
        if options.files:
            raise ValueError(f"give either {options.files[0]} or --first and --second, not both")
        design = _two_lists(options)
    elif options.first or options.second or not options.files:
        raise ValueError("give a table or sample sheet with groups, or both --first and --second")
    elif options.windows:
        _refuse(options, "--windows", "control", "names", "unpaired", "window")
        design = {"first": read_files(options, options.files)[0], "windows": options.windows}
    else:
        _refuse(options, "the groups of a file", "names", "group")
        design = _named_groups(options)
    settings = {"quantity": options.quantity, **design, **fit_settings(options)}
    compute = functools.partial(migration.compare, **settings)
    run_and_report(options, compute, report_files.COMPARISON)


def _window(text: str) -> tuple[float, float]:
    try:
        start, stop = map(float, text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not START:STOP, such as 0:60") from None
    return start, stop


def _refuse(options: Options, design: str, *others: str) -> None:
    if given := [name for name in others if getattr(options, name)]:
        raise ValueError(f"{flag(given[0])} does not go with {design}: leave it out")


def _named_groups(options: Options) -> dict[str, Any]:
    groups = read_groups(options)
    names = ", ".join(groups)
    if len(groups) == 1:
        raise ValueError(f"there is only one group, {names}: add another, or give --windows")
    if options.control not in groups and (options.control is not None or len(groups) > 2):
        raise ValueError(
            f"--control must name the group to compare the others with: one of {names}"
        )
    _check_pairing(options, *groups.values())
    return {"first": groups, "control": options.control, "paired": options.paired}


def _two_lists(options: Options) -> dict[str, Any]:
    lists = options.first, options.second
    stems = [files[0].stem for files in lists]
    names = options.names or (stems if stems[0] != stems[1] else ("first", "second"))
    first, second = read_files(options, *lists)
    one_each = [len(first), len(second)] == [*map(len, lists)]
    if options.paired and one_each and first.keys().isdisjoint(second):
        first, second = _paired_in_order(first, second)
    elif len(first) > 1:
        _check_pairing(options, first, second)
    names = [printable(name) for name in names]
    return {"first": first, "second": second, "names": names, "paired": options.paired}


def _paired_in_order(first: Animals, second: Animals) -> tuple[Animals, Animals]:
    """Each pair is named after both its files, so that the report shows how they were matched."""
    if len(first) != len(second):
        raise ValueError(
            f"--paired needs as many files in each group, but --first has {len(first)} "
            f"and --second has {len(second)}"
        )
    pairs = [f"{one} & {other}" for one, other in zip(first, second, strict=True)]
    return (
        dict(zip(pairs, first.values(), strict=True)),
        dict(zip(pairs, second.values(), strict=True)),
    )


def _check_pairing(options: Options, first: Animals, *others: Animals) -> None:
    """Only the user knows whether one name in two groups is one animal."""
    if options.paired or options.unpaired:
        return
    if all(group.keys() == first.keys() for group in others):
        raise ValueError(
            f"every group has the same animals' names ({', '.join(first)}): add --paired if they "
            "are the same animals, or --unpaired if the names are only reused"
        )
    names = [name for group in (first, *others) for name in group]
    if shared := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        warnings.warn(
            f"some names are in several groups ({', '.join(shared)}), and are taken for different "
            "animals; --unpaired confirms that, and --paired needs every animal in every group",
            stacklevel=1,
        )
