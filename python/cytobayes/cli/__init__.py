"""The `cytobayes` command."""

import gc
import warnings
from collections.abc import Sequence

from cytobayes import __version__
from cytobayes.cli import calcium, general, migration, migration_calibrate, migration_compare
from cytobayes.cli.console import tell
from cytobayes.cli.options import Parser


def program() -> int:
    """`main`, in a process of its own."""
    # By default the collector sifts the imported libraries again and again, and once more at exit.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="cytobayes",
        description="Bayesian inference on live-cell imaging.",
        epilog="example: cytobayes demo --out demo",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    group = migration.add_commands(commands)
    migration_compare.add_commands(group)
    migration_calibrate.add_commands(group)
    for topic in (calcium, general):
        topic.add_commands(commands)
    options = parser.parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            options.run(options)
    except (ValueError, OSError, ImportError) as mistake:
        _explain(mistake, str(mistake))
    except MemoryError as shortage:
        _explain(shortage, "ran out of memory; try less data, or a machine with more")
    except KeyboardInterrupt as stop:
        _explain(stop, "stopped")
        return 130
    else:
        return 0
    return 1


def _show_warning(message: Warning | str, *source: object, **more: object) -> None:
    tell(f"warning: {message}")


def _explain(failure: BaseException, message: str) -> None:
    """The notes say what is left of the work."""
    tell("; ".join([message, *getattr(failure, "__notes__", [])]))
