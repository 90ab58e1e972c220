"""`cytobayes migration calibrate`"""

import functools

from cytobayes import migration
from cytobayes.cli import report_files
from cytobayes.cli.migration import (
    _add_design_options,
    _add_files,
    _add_fit_options,
    _design,
    _read,
    _settings,
    _wounds,
)
from cytobayes.cli.options import Commands, Options, add_command
from cytobayes.cli.running import run_and_report


def add_commands(group: Commands) -> None:
    example = "migration calibrate --cells 40 --snapshots 12 --out results"
    parser = add_command(group, "calibrate", calibrate, example)
    _add_files(parser, "*")
    parser.add_argument(
        "--datasets", type=int, default=90, help="to simulate and fit (default: 90)"
    )
    _add_design_options(parser)
    _add_fit_options(parser)


def calibrate(options: Options) -> None:
    """Find how well a design can answer: that of the files or, with none, a planned one."""
    if options.files:
        if planned := _design(options):
            raise ValueError(f"--{next(iter(planned))} is for a planned design, so give no files")
        (cells,) = _read(options, options.files)
    elif options.direction is not None:
        raise ValueError("--direction is for files of tracks, so give some")
    else:  # one fixed stand-in, so that the same command resumes
        cells = [
            migration.simulate_experiment(**_design(options), wound=_wounds(options, 1)[0], seed=0)
        ]
    settings = {"datasets": options.datasets, **_settings(options)}
    compute = functools.partial(migration.calibrate, cells, **settings)
    run_and_report(options, compute, report_files.CALIBRATION)
