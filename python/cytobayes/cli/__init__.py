"""The `cytobayes` command."""

import sys
from collections.abc import Sequence

from cytobayes import __version__
from cytobayes.cli import calcium, general, migration
from cytobayes.cli.common import Parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="cytobayes",
        description="Bayesian inference on live-cell imaging.",
        epilog="example: cytobayes demo --out demo",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for topic in (migration, calcium, general):
        topic.add_commands(commands)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (ValueError, OSError, ImportError) as mistake:
        print("cytobayes:", *str(mistake).split(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("cytobayes: stopped; the same command resumes a fit", file=sys.stderr)
        return 130
    return 0
