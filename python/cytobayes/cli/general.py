"""The commands that belong to neither analysis."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cytobayes
from cytobayes import _core
from cytobayes._runtime.storage import simulated_note
from cytobayes._runtime.threads import resolve_threads
from cytobayes.cli.options import (
    Commands,
    Options,
    add_command,
    add_output_options,
    add_run_options,
)
from cytobayes.cli.running import SAVED_FIT, refuse_to_overwrite, run_and_report, write_report
from cytobayes.migration.simulation import PAPER_ESTIMATE


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", report, f"report results/{SAVED_FIT} --out redrawn")
    parser.add_argument("fit", type=Path, help="a saved fit, or the folder that holds one")
    add_output_options(parser)
    add_command(commands, "info", info, "info")
    add_run_options(add_command(commands, "demo", demo, "demo --out demo"), out=Path("demo"))


def report(options: Options) -> None:
    """Redraw the tables, figures and page of a saved fit."""
    refuse_to_overwrite(options)
    path = options.fit / SAVED_FIT if options.fit.is_dir() else options.fit
    result = cytobayes.load(path)
    if not hasattr(result, "report"):
        raise ValueError(f"{options.fit} holds a {type(result).__name__}, which has no report")
    write_report(result, options.out, simulated_note(path))


def demo(options: Options) -> None:
    """Run both analyses on simulated data."""
    from cytobayes import calcium, migration

    def show(name: str, heading: str, fit: Callable[..., Any], *data: Any, **settings: Any) -> None:
        print(f"\n{heading}\n")
        own = Options(**vars(options) | {"out": options.out / name})
        run_and_report(own, functools.partial(fit, *data, **settings), simulated=heading)

    truth = ", ".join(f"{name} = {value:g}" for name, value in PAPER_ESTIMATE.items())
    heading = f"SIMULATED cells near a wound, from the inward model with {truth}."
    show(
        "migration", heading, migration.fit, migration.simulate_experiment(seed=1), field_range=300
    )
    scene = calcium.simulate(ensembles=4, seed=1)
    heading = "SIMULATED calcium traces of neurons in 4 ensembles."
    show("calcium", heading, calcium.fit, scene.traces, scene.locations, rate_hz=scene.rate_hz)


def info(options: Options) -> None:
    """Show the version, the CPU target and the threads in use."""
    print(f"cytobayes {cytobayes.__version__}")
    print(f"CPU target: {_core.target} (this machine runs {', '.join(_core.targets())})")
    print(f"threads: {resolve_threads(None)}", "" if _core.machine.has_openmp() else "(no OpenMP)")
