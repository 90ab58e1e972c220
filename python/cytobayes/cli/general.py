"""The commands that belong to neither analysis."""

import filecmp
import functools
from pathlib import Path

import cytobayes
from cytobayes import _core
from cytobayes._runtime.storage import simulated_note
from cytobayes._runtime.threads import resolve_threads
from cytobayes.cli import report_files
from cytobayes.cli.console import say
from cytobayes.cli.options import (
    Commands,
    Options,
    add_command,
    add_output_options,
    add_run_options,
)
from cytobayes.cli.output import output_folder
from cytobayes.cli.running import Analysis, report_of, run_analyses
from cytobayes.migration.simulation import PAPER_ESTIMATE
from cytobayes.report.folder import PAGE, SAVED_FIT, replacing_report


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", report, f"report results/{SAVED_FIT} --out redrawn")
    parser.add_argument("fit", type=Path, help="a saved fit, or the folder that holds one")
    add_output_options(parser)
    add_command(commands, "info", info, "info")
    add_run_options(add_command(commands, "demo", demo, "demo --out demo"), out=Path("demo"))


def report(options: Options) -> None:
    """Redraw the tables, figures and page of a saved fit."""
    path = options.fit / SAVED_FIT if options.fit.is_dir() else options.fit
    beside = options.out / SAVED_FIT
    with output_folder(options.out, lambda: options.overwrite):
        result = cytobayes.load(path)
        if not hasattr(result, "report"):
            raise ValueError(f"{options.fit} holds a {type(result).__name__}, which has no report")
        if beside.exists() and not filecmp.cmp(path, beside, shallow=False):
            raise ValueError(f"{beside} is another fit, and keeps its report: give another --out")
        with replacing_report(options.out) as drafts:
            report_of(result, simulated_note(path)).draft(drafts)
    say(f"Wrote {options.out / PAGE}")


def demo(options: Options) -> None:
    """Run both analyses on simulated data."""
    from cytobayes import calcium, migration

    truth = ", ".join(f"{name} = {value:g}" for name, value in PAPER_ESTIMATE.items())
    cells, scene = migration.simulate_experiment(seed=1), calcium.simulate(ensembles=4, seed=1)
    first = Analysis(
        functools.partial(migration.fit, cells, field_range=300),
        report_files.MIGRATION_FIT,
        options.out / "migration",
        f"SIMULATED cells near a wound, from the inward model with {truth}.",
    )
    second = Analysis(
        functools.partial(calcium.fit, scene.traces, scene.locations, rate_hz=scene.rate_hz),
        report_files.CALCIUM_FIT,
        options.out / "calcium",
        "SIMULATED calcium traces of neurons in 4 ensembles.",
    )
    run_analyses(options, [first, second])


def info(options: Options) -> None:
    """Show the version, the CPU target and the threads in use."""
    say(f"cytobayes {cytobayes.__version__}")
    say(f"CPU target: {_core.target} (this machine runs {', '.join(_core.targets())})")
    say(f"threads: {resolve_threads(None)} {'' if _core.machine.has_openmp() else '(no OpenMP)'}")
