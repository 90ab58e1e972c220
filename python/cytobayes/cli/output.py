"""Take hold of `--out`, or refuse it because writing there would lose something."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from cytobayes._runtime.files import replacing
from cytobayes._runtime.locks import locked
from cytobayes.cli.options import Options
from cytobayes.report.folder import PAGE, SAVED_FIT, check_replaceable, holding, own_files

CHECKPOINT = "checkpoint.cytobayes"


@contextmanager
def output_folder(out: Path, may_hold_files: Callable[[], bool]) -> Iterator[None]:
    """Hold the folder. `may_hold_files` is asked once no other run can change the answer."""
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file, which not even --overwrite replaces: name a folder")
    with holding(out):
        if any(item.name[0] != "." for item in out.iterdir()) and not may_hold_files():
            raise _taken(out)
        yield


@contextmanager
def fit_folder(options: Options, out: Path, report_files: Sequence[str]) -> Iterator[None]:
    """Hold the folder for a fit, whose report may have these tables and figures."""
    with output_folder(out, lambda: options.overwrite or _is_unfinished(out)):
        _spare_inputs(options, own_files(out))
        check_replaceable(out, [SAVED_FIT, PAGE, *report_files])
        yield


@contextmanager
def output_file(options: Options, is_simulated: Callable[[Path], bool]) -> Iterator[IO[bytes]]:
    """The file that `--out` names, for a command that writes one of simulated data."""
    out: Path = options.out
    if out.exists() and not out.is_file():
        raise ValueError(f"{out} is a folder or a device: name a file")
    target = out.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with locked(target.with_name(f".{target.name}.cytobayes-lock"), out):
        if out.exists() and not options.overwrite:
            raise _taken(out)
        if out.exists() and out.stat().st_size and not is_simulated(out):
            raise ValueError(
                f"{out} is not an earlier simulation, so --overwrite leaves it alone: "
                "move it, or give another --out"
            )
        with replacing(out) as file:
            yield file


def _taken(out: Path) -> ValueError:
    return ValueError(f"{out} already holds something: give another --out, or add --overwrite")


def _is_unfinished(out: Path) -> bool:
    """Whether a run was stopped here. A fit older than its checkpoint is an earlier result."""
    checkpoint, fit = out / CHECKPOINT, out / SAVED_FIT
    return checkpoint.exists() and not (
        fit.exists() and fit.stat().st_mtime < checkpoint.stat().st_mtime
    )


def _spare_inputs(options: Options, replaced: Sequence[Path]) -> None:
    """Only our own files are ever replaced, but one of them may be this run's input."""
    for value in vars(options).values():
        for given in value if isinstance(value, list) else [value]:
            # Path.is_file would raise on a --wound of many points, as too long a name.
            is_file = isinstance(given, str | Path) and os.path.isfile(given)  # noqa: PTH113
            if is_file and any(file.samefile(given) for file in replaced):
                raise ValueError(f"this run would replace its input {given}: give another --out")
