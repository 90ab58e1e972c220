"""The commands that belong to neither analysis."""

from pathlib import Path

import cytobayes
from cytobayes import _core
from cytobayes._threads import resolve_threads
from cytobayes.cli.common import (
    SAVED_FIT,
    Commands,
    Options,
    add_command,
    add_output_options,
    refuse_to_overwrite,
)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", report, f"report results/{SAVED_FIT} --out redrawn")
    parser.add_argument("fit", type=Path, help="a saved fit, or the folder that holds one")
    add_output_options(parser)
    add_command(commands, "info", info, "info")


def report(options: Options) -> None:
    """Redraw the tables, figures and page of a saved fit."""
    refuse_to_overwrite(options)
    result = cytobayes.load(options.fit / SAVED_FIT if options.fit.is_dir() else options.fit)
    if not hasattr(result, "report"):
        raise ValueError(f"{options.fit} holds a {type(result).__name__}, which has no report")
    print(f"Wrote {result.report().write(options.out)}")


def info(options: Options) -> None:
    """Show the version, the CPU target and the threads in use."""
    print(f"cytobayes {cytobayes.__version__}")
    print(f"CPU target: {_core.target} (this machine runs {', '.join(_core.targets())})")
    print(f"threads: {resolve_threads(None)}", "" if _core.machine.has_openmp() else "(no OpenMP)")
