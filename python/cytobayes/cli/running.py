"""Run a command's fit, perhaps on a cluster, and fill `--out`."""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from cytobayes._runtime import storage
from cytobayes._runtime.checkpoints import OtherRunError
from cytobayes._runtime.extras import optional
from cytobayes.cli.options import Options

SAVED_FIT, CHECKPOINT = "fit.cytobayes", "checkpoint.cytobayes"


def refuse_to_overwrite(options: Options) -> None:
    """Stop if `--out` holds anything but the checkpoint of an unfinished run."""
    out: Path = options.out
    if out.is_dir():
        taken = any(item.name != CHECKPOINT and item.name[0] != "." for item in out.iterdir())
    else:
        taken = out.exists()
    if taken and not options.overwrite:
        raise ValueError(f"{out} already holds something: give another --out, or add --overwrite")


def run_and_report(options: Options, compute: Callable[..., Any], simulated: str = "") -> None:
    """Call `compute(seed=, threads=, executor=, checkpoint=, progress=)`, and fill `--out`.

    `simulated` says how the data were made, if they are not real.
    """
    with _cluster(options) as executor:
        refuse_to_overwrite(options)
        options.out.mkdir(parents=True, exist_ok=True)
        checkpoint = options.out / CHECKPOINT
        run = functools.partial(
            compute,
            seed=options.seed,
            threads=options.threads,
            executor=executor,
            checkpoint=checkpoint,
            progress=options.progress,
        )
        try:
            result = run()
        except OtherRunError as other:
            if not options.overwrite:
                raise ValueError(f"{other}, or add --overwrite") from None
            checkpoint.unlink()
            result = run()
    storage.save(options.out / SAVED_FIT, result, simulated)
    checkpoint.unlink(missing_ok=True)
    print(f"{result}\n")
    write_report(result, options.out, simulated)


def write_report(result: Any, folder: Path, simulated: str) -> None:
    report = result.report()
    if simulated:
        report = replace(
            report, title=f"{report.title} (simulated data)", methods=[simulated, *report.methods]
        )
    print(f"Wrote {report.write(folder)}")


@contextmanager
def output_file(options: Options) -> Iterator[IO[bytes]]:
    """The file that `--out` names, for a command that writes only one."""
    refuse_to_overwrite(options)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with storage.replacing(options.out) as file:
        yield file


@contextmanager
def _cluster(options: Options) -> Iterator[Executor | None]:
    if options.dask:
        where = "scheduler_file" if Path(options.dask).is_file() else "address"
        with optional("distributed", "dask").Client(**{where: options.dask}) as client:
            yield client.get_executor(pure=False)
    elif options.mpi:
        with optional("mpi4py.futures", "mpi").MPICommExecutor() as executor:
            if executor is not None:
                yield executor
        if executor is None:  # a worker rank, whose work is over by now
            raise SystemExit(0)
    else:
        yield None
