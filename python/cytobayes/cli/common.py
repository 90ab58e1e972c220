"""What the commands share: their options, their output folder and their cluster."""

import argparse
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NoReturn, TypeAlias

from cytobayes import _storage
from cytobayes._checkpoint import OtherRunError
from cytobayes._lazy import optional

SAVED_FIT, CHECKPOINT = "fit.cytobayes", "checkpoint.cytobayes"

Options: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"cytobayes: {message} (see {self.prog} --help)\n")


def flag(name: str) -> str:
    """The option that stands for a Python argument."""
    return "--" + name.replace("_", "-")


def add_group(commands: Commands, name: str, summary: str, example: str) -> Commands:
    group = commands.add_parser(
        name, help=summary, description=summary, epilog=f"example: cytobayes {example}"
    )
    return group.add_subparsers(required=True, metavar="COMMAND")


def add_command(
    commands: Commands, name: str, run: Callable[[Options], None], example: str
) -> Parser:
    """A command whose help is the docstring of `run`."""
    parser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__, epilog=f"example: cytobayes {example}"
    )
    parser.set_defaults(run=run)
    return parser


def add_output_options(parser: Parser, kind: str = "DIR", out: Path | None = None) -> None:
    parser.add_argument(
        "--out", type=Path, default=out, required=out is None, metavar=kind, help="where to write"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def add_run_options(parser: Parser, out: Path | None = None) -> None:
    """The options that `run_and_report` reads."""
    add_output_options(parser, out=out)
    group = parser.add_argument_group("running")
    group.add_argument("--seed", type=int, help="gives the same result again (default: fresh)")
    group.add_argument("--threads", type=int, help="in each process (default: all that it may use)")
    group.add_argument(
        "--progress",
        action=argparse.BooleanOptionalAction,
        help="show a progress bar (default: on a terminal)",
    )
    cluster = group.add_mutually_exclusive_group()
    cluster.add_argument("--dask", metavar="SCHEDULER", help="a Dask scheduler's address or file")
    cluster.add_argument("--mpi", action="store_true", help="use the ranks that mpiexec started")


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
    _storage.save(options.out / SAVED_FIT, result, simulated)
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
    with _storage.replacing(options.out) as file:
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
