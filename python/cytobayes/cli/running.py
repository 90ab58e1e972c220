"""Run a command's fits, and report them."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cytobayes._runtime import storage
from cytobayes._runtime.checkpoints import OtherRunError
from cytobayes.cli.clusters import cluster
from cytobayes.cli.console import say
from cytobayes.cli.options import Options
from cytobayes.cli.output import CHECKPOINT, fit_folder
from cytobayes.report import Report
from cytobayes.report.folder import PAGE, SAVED_FIT, replacing_report


@dataclass(frozen=True)
class Analysis:
    compute: Callable[..., Any]  # takes seed, threads, executor, checkpoint and progress
    report_files: Sequence[str]
    out: Path
    simulated: str = ""  # how the data were made, if they are not real

    @property
    def checkpoint(self) -> Path:
        return self.out / CHECKPOINT


def run_and_report(
    options: Options, compute: Callable[..., Any], report_files: Sequence[str]
) -> None:
    run_analyses(options, [Analysis(compute, report_files, options.out)])


def run_analyses(options: Options, analyses: Sequence[Analysis]) -> None:
    """Every checkpoint stays until the last report is whole, so the same command can finish."""
    with cluster(options) as executor, ExitStack() as folders:
        for analysis in analyses:
            folders.enter_context(fit_folder(options, analysis.out, analysis.report_files))
        try:
            for analysis in analyses:
                _report(analysis, _fit(options, analysis, executor))
        except KeyboardInterrupt as stop:
            if any(analysis.checkpoint.exists() for analysis in analyses):
                stop.add_note("the same command resumes")
            raise
        for analysis in analyses:
            analysis.checkpoint.unlink(missing_ok=True)


def report_of(result: Any, simulated: str) -> Report:
    report: Report = result.report()
    if not simulated:
        return report
    title, methods = f"{report.title} (simulated data)", [simulated, *report.methods]
    return replace(report, title=title, methods=methods)


def _fit(options: Options, analysis: Analysis, executor: Executor | None) -> Any:
    if analysis.simulated:
        say(f"\n{analysis.simulated}\n")
    run = functools.partial(
        analysis.compute,
        seed=options.seed,
        threads=options.threads,
        executor=executor,
        checkpoint=analysis.checkpoint,
        progress=options.progress,
    )
    try:
        return run()
    except OtherRunError as other:
        if not options.overwrite:
            raise ValueError(f"{other}, or add --overwrite") from None
        analysis.checkpoint.unlink()
        return run()


def _report(analysis: Analysis, result: Any) -> None:
    try:
        say(f"{result}\n")
        with replacing_report(analysis.out) as drafts:
            storage.save(drafts / SAVED_FIT, result, analysis.simulated)
            report_of(result, analysis.simulated).draft(drafts)
    except Exception as failure:
        failure.add_note(f"the fit is kept in {analysis.checkpoint}, and the same command resumes")
        raise
    say(f"Wrote {analysis.out / PAGE}")
