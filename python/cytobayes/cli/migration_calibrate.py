"""`cytobayes migration calibrate`"""

import functools
from argparse import ArgumentTypeError
from typing import Any

import cytobayes
from cytobayes import migration
from cytobayes.cli import report_files
from cytobayes.cli.migration_input import add_files, read_files, wounds
from cytobayes.cli.migration_options import (
    add_design_options,
    add_fit_options,
    design,
    fit_settings,
)
from cytobayes.cli.options import Commands, Options, add_command, flag
from cytobayes.cli.running import run_and_report

# The arguments of `plan_experiment`, by their options.
_PLANNING = {
    "animals": "animals",
    "cells_per_animal": "cells",
    "paired": "paired",
    "spread": "spread",
}
_READING = "wound", "direction", "frame_interval", "pixel_size", "no_tracks", "prior"


def add_commands(group: Commands) -> None:
    example = "migration calibrate pilot*.csv --effect speed=1.5 --out results"
    parser = add_command(group, "calibrate", calibrate, example)
    add_files(parser, "*")
    parser.add_argument(
        "--datasets", type=int, help="to simulate (default: 90, or with --effect 400 of each size)"
    )
    add = parser.add_argument_group(
        "how many animals and cells", "The files are a pilot, or its saved fit or comparison."
    ).add_argument
    add(
        "--effect",
        type=_effect,
        metavar="NAME=CHANGE",
        help="to find: a difference, such as speed=1.5, or a share, such as speed=-20%%",
    )
    counts: dict[str, Any] = {"type": int, "nargs": "+", "metavar": "COUNT"}
    add("--animals", **counts, help="in each group (default: 3 4 6 8 12 20)")
    add("--cells-per-animal", **counts, help="(default: half to four times the pilot's)")
    add("--paired", action="store_true", default=None, help="each animal is its own control")
    add(
        "--spread",
        type=_amount,
        metavar="SD",
        help="between animals or, if paired, of their changes (default: the pilot's)",
    )
    add_design_options(parser)
    add_fit_options(parser)


def calibrate(options: Options) -> None:
    """Find how well a design can answer or, with --effect, how many animals and cells it needs."""
    if options.files and (planned := design(options)):
        hint = "; with --effect, use --cells-per-animal" * bool(options.effect)
        raise ValueError(f"--{next(iter(planned))} is for a planned design, so give no files{hint}")
    if options.effect:
        _plan(options)
        return
    if given := [name for name in _PLANNING if getattr(options, name) is not None]:
        raise ValueError(f"{flag(given[0])} is for planning, so give an --effect to find")
    cells: Any
    if options.files:
        (cells,) = read_files(options, options.files)
    elif options.direction is not None:
        raise ValueError("--direction is for files of tracks, so give some")
    else:  # one fixed stand-in, so that the same command resumes
        cells = migration.simulate_experiment(
            **design(options), wound=wounds(options, 1)[0], seed=0
        )
    count = {} if options.datasets is None else {"datasets": options.datasets}
    compute = functools.partial(migration.calibrate, cells, **count | fit_settings(options))
    run_and_report(options, compute, report_files.CALIBRATION)


def _plan(options: Options) -> None:
    if not options.files:
        raise ValueError("--effect needs a pilot: give its files, or its saved fit")
    named = (_PLANNING | {"datasets": "experiments"}).items()
    asked = {name: value for own, name in named if (value := getattr(options, own)) is not None}
    saved = _saved_pilot(options)
    cells = None if saved else read_files(options, options.files)[0]

    def compute(**run: Any) -> migration.ExperimentPlan:
        pilot, seed = saved, run["seed"]
        if cells is not None:
            pilot = migration.fit(cells, **fit_settings(options), **run)
            seed = pilot.seed
        return migration.plan_experiment(
            pilot, options.effect, **asked, seed=seed, progress=run["progress"]
        )

    run_and_report(options, compute, report_files.PLAN)


def _saved_pilot(options: Options) -> Any:
    """None if the files are cells."""
    if not any(file.suffix == ".cytobayes" for file in options.files):
        return None
    if len(options.files) > 1:
        raise ValueError("a saved fit is the whole pilot, so give no other files")
    unused = [name for name in _READING if getattr(options, name)]
    if unused := unused + [name for name in fit_settings(options) if name != "priors"]:
        raise ValueError(f"{flag(unused[0])} is for fitting cells, but this pilot is fitted")
    pilot = cytobayes.load(options.files[0])
    if not isinstance(pilot, migration.Comparisons):
        return pilot
    if options.group not in pilot.by_group:
        raise ValueError(f"the pilot holds several comparisons: pick one of {[*pilot]} by --group")
    return pilot[options.group]


def _effect(text: str) -> dict[str, float | str]:
    name, equals, change = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=CHANGE, such as speed=1.5")
    return {name.strip().replace("-", "_"): _amount(change)}


def _amount(text: str) -> float | str:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor a share such as 20%") from None
    return text if text.endswith("%") else value
