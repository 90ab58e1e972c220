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
class Job:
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
    run_jobs(options, [Job(compute, report_files, options.out)])


def run_jobs(options: Options, jobs: Sequence[Job]) -> None:
    """Every checkpoint stays until the last report is whole, so the same command can finish."""
    with cluster(options) as executor, ExitStack() as folders:
        for job in jobs:
            folders.enter_context(fit_folder(options, job.out, job.report_files))
        try:
            for job in jobs:
                _report(job, _fit(options, job, executor))
        except KeyboardInterrupt as stop:
            if any(job.checkpoint.exists() for job in jobs):
                stop.add_note("the same command resumes")
            raise
        for job in jobs:
            job.checkpoint.unlink(missing_ok=True)


def report_of(result: Any, simulated: str) -> Report:
    report: Report = result.report()
    if not simulated:
        return report
    title, methods = f"{report.title} (simulated data)", [simulated, *report.methods]
    return replace(report, title=title, methods=methods)


def _fit(options: Options, job: Job, executor: Executor | None) -> Any:
    if job.simulated:
        say(f"\n{job.simulated}\n")
    run = functools.partial(
        job.compute,
        seed=options.seed,
        threads=options.threads,
        executor=executor,
        checkpoint=job.checkpoint,
        progress=options.progress,
    )
    try:
        return run()
    except OtherRunError as other:
        if not options.overwrite:
            raise ValueError(f"{other}, or add --overwrite") from None
        job.checkpoint.unlink()
        return run()


def _report(job: Job, result: Any) -> None:
    try:
        say(f"{result}\n")
        with replacing_report(job.out) as drafts:
            storage.save(drafts / SAVED_FIT, result, job.simulated)
            report_of(result, job.simulated).draft(drafts)
    except Exception as failure:
        failure.add_note(f"the fit is kept in {job.checkpoint}, and the same command resumes")
        raise
    say(f"Wrote {job.out / PAGE}")
