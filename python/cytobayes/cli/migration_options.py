"""The options that the migration commands share."""

from typing import Any

from cytobayes.cli.migration_input import add_reading_options
from cytobayes.cli.options import Options, Parser, add_run_options, flag, prior
from cytobayes.migration.options import OPTIONS


def add_design_options(parser: Parser) -> None:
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


def design(options: Options) -> dict[str, Any]:
    names = "cells", "snapshots", "interval", "start", "tracked"
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def add_fit_options(parser: Parser) -> None:
    add_reading_options(parser)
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


def fit_settings(options: Options) -> dict[str, Any]:
    given = {name: getattr(options, name) for name, option in OPTIONS.items() if option.word}
    if options.total_cells and len(options.total_cells) == 1:  # for every animal
        given["total_cells"] = options.total_cells[0]
    return {"priors": dict(options.prior)} | {k: v for k, v in given.items() if v is not None}
