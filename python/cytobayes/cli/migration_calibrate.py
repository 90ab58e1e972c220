"""`cytobayes migration calibrate`"""

import functools

from cytobayes import migration
from cytobayes.cli import report_files
from cytobayes.cli.migration_input import add_files, read_files, wounds
from cytobayes.cli.migration_options import (
    add_design_options,
    add_fit_options,
    design,
    fit_settings,
)
from cytobayes.cli.options import Commands, Options, add_command
from cytobayes.cli.running import run_and_report


def add_commands(group: Commands) -> None:
    example = "migration calibrate --cells 40 --snapshots 12 --out results"
    parser = add_command(group, "calibrate", calibrate, example)
    add_files(parser, "*")
    parser.add_argument(
        "--datasets", type=int, default=90, help="to simulate and fit (default: 90)"
    )
    add_design_options(parser)
    add_fit_options(parser)


def calibrate(options: Options) -> None:
    """Find how well a design can answer: that of the files or, with none, a planned one."""
    if options.files:
        if planned := design(options):
            raise ValueError(f"--{next(iter(planned))} is for a planned design, so give no files")
        cells = list(read_files(options, options.files)[0].values())
    elif options.direction is not None:
        raise ValueError("--direction is for files of tracks, so give some")
    else:  # one fixed stand-in, so that the same command resumes
        cells = [
            migration.simulate_experiment(**design(options), wound=wounds(options, 1)[0], seed=0)
        ]
    settings = {"datasets": options.datasets, **fit_settings(options)}
    compute = functools.partial(migration.calibrate, cells, **settings)
    run_and_report(options, compute, report_files.CALIBRATION)
