"""`cytobayes migration ...`"""

import functools
import re
from pathlib import Path
from typing import Any

import numpy as np

from cytobayes import migration
from cytobayes._runtime.arguments import resolve_seed
from cytobayes.cli import report_files
from cytobayes.cli.console import say
from cytobayes.cli.options import (
    Commands,
    Options,
    Parser,
    add_command,
    add_group,
    add_output_options,
    add_run_options,
    flag,
    prior,
)
from cytobayes.cli.output import output_file
from cytobayes.cli.running import run_and_report
from cytobayes.migration.models import UNITS
from cytobayes.migration.options import OPTIONS
from cytobayes.migration.simulation import PAPER_ESTIMATE


def add_commands(commands: Commands) -> Commands:
    example = "migration fit tracks.csv --wound 285,302 --out results"
    group = add_group(commands, "migration", "Do cells move with direction, or at random?", example)

    parser = add_command(group, "fit", fit, example)
    _add_files(parser, "+")
    _add_fit_options(parser)

    parser = add_command(group, "simulate", simulate, "migration simulate --b-in 2 --out cells.csv")
    _add_design_options(parser)
    parser.add_argument(
        "--wound", type=_points, metavar="X,Y[,Z]", help="a point (default: a line)"
    )
    for name, unit in UNITS.items():
        default = {**PAPER_ESTIMATE, "b_out": 0.0, "field_range": 300.0}[name]
        parser.add_argument(
            flag(name), type=float, default=default, help=f"{unit} (default: {default:g})"
        )
    parser.add_argument("--dt", type=float, default=1.0, help="the longest step, in minutes")
    parser.add_argument("--seed", type=int)
    add_output_options(parser, "FILE")

    parser = add_command(group, "sweep", sweep, "migration sweep cells.csv --out results")
    _add_files(parser, "+")
    parser.add_argument("--least-outward", type=float, nargs="+", metavar="SPEED", help="µm/min")
    _add_fit_options(parser)
    parser.set_defaults(models=["inward", "full"])

    example = "migration compare --first drug*.csv --second control*.csv --out results"
    parser = add_command(group, "compare", compare, example)
    for name in ("first", "second"):
        parser.add_argument(flag(name), type=Path, nargs="+", required=True, metavar="FILE")
    parser.add_argument(
        "--names", nargs=2, metavar="NAME", help="(default: the first files' names)"
    )
    _add_fit_options(parser)
    return group


def fit(options: Options) -> None:
    """Choose between the models, and estimate their parameters."""
    (cells,) = _read(options, options.files)
    compute = functools.partial(migration.fit, cells, **_settings(options))
    run_and_report(options, compute, report_files.MIGRATION_FIT)


def simulate(options: Options) -> None:
    """Write a simulated experiment as a table that `fit` reads."""
    seed = resolve_seed(options.seed)
    parameters = {name: getattr(options, name) for name in (*UNITS, "dt", "wound")}
    with output_file(options, _is_simulated) as file:
        cells = migration.simulate_experiment(**_design(options), seed=seed, **parameters)
        table = cells.to_pandas().assign(simulated=True)
        table.to_csv(file, index=False, float_format="%.8g")
    say(f"Wrote {len(table):,} simulated sightings, from seed {seed}, to {options.out}")
    if options.wound is not None:
        say("It holds distances alone, so give the same --wound to fit it")


def sweep(options: Options) -> None:
    """Weigh the evidence against outward drift, as small drifts are ruled out."""
    (cells,) = _read(options, options.files)

    def compute(**run: Any) -> migration.Sweep:
        return migration.fit(cells, **_settings(options), **run).sweep(options.least_outward)

    run_and_report(options, compute, report_files.SWEEP)


def compare(options: Options) -> None:
    """Compare two groups of animals by the difference in each parameter."""
    groups = options.first, options.second
    stems = [files[0].stem for files in groups]
    names = options.names or (stems if stems[0] != stems[1] else ("first", "second"))
    # Bytes that the locale could not decode can be neither drawn nor written.
    names = [name.encode(errors="surrogateescape").decode(errors="replace") for name in names]
    cells = _read(options, *groups)
    compute = functools.partial(migration.compare, *cells, names=names, **_settings(options))
    run_and_report(options, compute, report_files.COMPARISON)


def _is_simulated(path: Path) -> bool:
    with path.open("rb") as file:
        header, row = file.readline(1000).rstrip(), file.readline(1000).rstrip()
    return header.endswith(b",simulated") and row.endswith(b",True")


def _add_files(parser: Parser, count: str) -> None:
    parser.add_argument("files", type=Path, nargs=count, metavar="FILE", help="one for each animal")


def _add_design_options(parser: Parser) -> None:
    group = parser.add_argument_group("a simulated design")
    group.add_argument("--cells", type=int, help="(default: 64)")
    group.add_argument("--snapshots", type=int, help="(default: 25)")
    group.add_argument("--interval", type=float, help="minutes (default: 40)")
    group.add_argument(
        "--start",
        type=float,
        nargs=2,
        metavar=("NEAR", "FAR"),
        help="µm from the wound (default: 0 100)",
    )
    group.add_argument("--tracked", action="store_true", default=None, help="cells keep their ids")


def _add_fit_options(parser: Parser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--wound",
        action="append",
        metavar="POINTS",
        help="in µm: a point 'x,y', a line 'x,y x,y', an outline of more points, or a file of "
        "them; once for all files, or once for each. With a minus first, write --wound=-1,2",
    )
    add(
        "--direction",
        metavar="X,Y[,Z]",
        help="in place of a wound, the known direction of a cue, such as 1,0 for along x. "
        "With a minus first, write --direction=-1,0",
    )
    add("--frame-interval", type=float, metavar="MIN", help="where time is only a frame number")
    add("--pixel-size", type=float, metavar="UM", help="where lengths are in pixels")
    add("--no-tracks", action="store_true", help="ignore track ids")

    add = parser.add_argument_group("fitting").add_argument
    add(
        "--prior",
        type=prior,
        action="append",
        default=[],
        metavar="NAME=LOW:HIGH",
        help="or NAME=VALUE to fix it; may be repeated",
    )
    for name, option in OPTIONS.items():
        if option.word is not None:
            kind, shown = option.word
            nargs = "+" if option.several else None
            add(flag(name), type=kind, nargs=nargs, metavar=shown, help=option.meaning)
    add_run_options(parser)


def _settings(options: Options) -> dict[str, Any]:
    given = {name: getattr(options, name) for name, option in OPTIONS.items() if option.word}
    if options.total_cells and len(options.total_cells) == 1:  # for every animal
        given["total_cells"] = options.total_cells[0]
    return {"priors": dict(options.prior)} | {k: v for k, v in given.items() if v is not None}


def _wounds(options: Options, files: int) -> list[Any]:
    wounds = [
        migration.read_wound(text) if _is_file(text) else _points(text)
        for text in options.wound or []
    ]
    if len(wounds) not in (0, 1, files):
        raise ValueError(f"--wound is given {len(wounds)} times for {files} files")
    return wounds if len(wounds) == files else [wounds[0] if wounds else None] * files


def _is_file(text: str) -> bool:
    return re.search(r"[a-df-zA-DF-Z]", text) is not None  # a number's only letter is e


def _points(text: str) -> Any:
    points = re.split(r"[\s;]+", re.sub(r"\s*,\s*", ",", text.strip()))
    try:
        return np.array([point.split(",") for point in points], float)
    except ValueError:
        raise ValueError(f"--wound is {text!r}, but must be points such as '10,20 30,40'") from None


def _direction(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(number) for number in text.split(",")]
    except ValueError:
        raise ValueError(f"--direction is {text!r}, but must be numbers such as 1,0") from None


def _read(options: Options, *groups: list[Path]) -> list[list[migration.Observations]]:
    """The animals of each group of files."""
    wounds = iter(_wounds(options, sum(map(len, groups))))

    def animals(file: Path) -> list[migration.Observations]:
        found = migration.read(
            file,
            wound=next(wounds),
            direction=_direction(options.direction),
            frame_interval=options.frame_interval,
            pixel_size=options.pixel_size,
            tracks=not options.no_tracks,
        )
        return found if isinstance(found, list) else [found]

    return [[animal for file in files for animal in animals(file)] for files in groups]


def _design(options: Options) -> dict[str, Any]:
    names = "cells", "snapshots", "interval", "start", "tracked"
    return {name: value for name in names if (value := getattr(options, name)) is not None}
