"""How commands are declared, and the options that they share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeAlias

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
