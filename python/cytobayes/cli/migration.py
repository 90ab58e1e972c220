"""`cytobayes migration ...`"""

import functools
from pathlib import Path
from typing import Any

from cytobayes import migration
from cytobayes._runtime.arguments import resolve_seed
from cytobayes.cli import report_files
from cytobayes.cli.console import say
from cytobayes.cli.migration_input import add_files, read_files
from cytobayes.cli.migration_options import (
    add_design_options,
    add_fit_options,
    design,
    fit_settings,
)
from cytobayes.cli.options import (
    Commands,
    Options,
    add_command,
    add_group,
    add_output_options,
    flag,
)
from cytobayes.cli.output import output_file
from cytobayes.cli.running import run_and_report
from cytobayes.migration.models import UNITS
from cytobayes.migration.simulation import PAPER_ESTIMATE
from cytobayes.migration.wounds import points_from_text


def add_commands(commands: Commands) -> Commands:
    example = "migration fit tracks.csv --wound 285,302 --out results"
    group = add_group(commands, "migration", "Do cells move with direction, or at random?", example)

    parser = add_command(group, "fit", fit, example)
    add_files(parser, "+")
    add_fit_options(parser)

    parser = add_command(group, "simulate", simulate, "migration simulate --b-in 2 --out cells.csv")
    add_design_options(parser)
    parser.add_argument("--wound", metavar="X,Y[,Z]", help="a point (default: a line)")
    for name, unit in UNITS.items():
        default = {**PAPER_ESTIMATE, "b_out": 0.0, "field_range": 300.0}[name]
        parser.add_argument(
            flag(name), type=float, default=default, help=f"{unit} (default: {default:g})"
        )
    parser.add_argument("--dt", type=float, default=1.0, help="the longest step, in minutes")
    parser.add_argument("--seed", type=int)
    add_output_options(parser, "FILE")

    parser = add_command(group, "sweep", sweep, "migration sweep cells.csv --out results")
    add_files(parser, "+")
    parser.add_argument("--least-outward", type=float, nargs="+", metavar="SPEED", help="µm/min")
    add_fit_options(parser)
    parser.set_defaults(models=["inward", "full"])
    return group


def fit(options: Options) -> None:
    """Choose between the models, and estimate their parameters."""
    (cells,) = read_files(options, options.files)
    compute = functools.partial(migration.fit, cells, **fit_settings(options))
    run_and_report(options, compute, report_files.MIGRATION_FIT)


def simulate(options: Options) -> None:
    """Write a simulated experiment as a table that `fit` reads."""
    seed = resolve_seed(options.seed)
    parameters = {name: getattr(options, name) for name in (*UNITS, "dt")}
    parameters["wound"] = None if options.wound is None else points_from_text(options.wound)
    with output_file(options, _is_simulated) as file:
        cells = migration.simulate_experiment(**design(options), seed=seed, **parameters)
        table = cells.to_pandas().assign(simulated=True)
        table.to_csv(file, index=False, float_format="%.8g")
    say(f"Wrote {len(table):,} simulated sightings, from seed {seed}, to {options.out}")
    if options.wound is not None:
        say("It holds distances alone, so give the same --wound to fit it")


def sweep(options: Options) -> None:
    """Weigh the evidence against outward drift, as small drifts are ruled out."""
    (cells,) = read_files(options, options.files)

    def compute(**run: Any) -> migration.Sweep:
        return migration.fit(cells, **fit_settings(options), **run).sweep(options.least_outward)

    run_and_report(options, compute, report_files.SWEEP)


def _is_simulated(path: Path) -> bool:
    with path.open("rb") as file:
        header, row = file.readline(1000).rstrip(), file.readline(1000).rstrip()
    return header.endswith(b",simulated") and row.endswith(b",True")
