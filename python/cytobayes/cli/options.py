"""How commands are declared, and the options that they share."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from cytobayes.cli.console import say, tell

Options: TypeAlias = argparse.Namespace
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell(f"{message} (see {self.prog} --help)")
        self.exit(2)

    def print_help(self, file: object = None) -> None:
        say(self.format_help().rstrip())


def flag(name: str) -> str:
    """The option that stands for a Python argument."""
    return "--" + name.replace("_", "-")


def prior(text: str) -> tuple[str, Any]:
    """The name in a `--prior`, with its value or its range."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=LOW:HIGH or NAME=VALUE")
    name = name.strip().replace("-", "_")
    try:  # the help of version 0.1.0 showed a comma
        ends = [int(end) if end.isdigit() else float(end) for end in re.split("[:,]", value)]
    except ValueError:
        return name, value  # a kernel's name, or a mistake that the fit will name
    return name, ends[0] if len(ends) == 1 else tuple(ends)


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
