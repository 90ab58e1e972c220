"""A report's folder: which files in it are ours, and how a new report takes their place."""

import filecmp
import hashlib
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cytobayes._runtime.locks import locked

PAGE, SAVED_FIT = "report.html", "fit.cytobayes"
_LOCK, _DRAFTS = ".cytobayes-lock", ".cytobayes-drafts"


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other processes out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / _LOCK, folder):
        yield


def listing(files: Iterable[Path]) -> str:
    """What a page says of the files that were written with it, for `own_files` to read."""
    return " ".join(f"{file.name}={_digest(file)}" for file in files)


def own_files(folder: Path) -> list[Path]:
    """The last report's tables and figures that nobody has changed, and then its page."""
    page = (folder / PAGE).read_bytes() if (folder / PAGE).is_file() else b""
    listed = re.search(rb'<meta name="cytobayes-files" content="([\w.= -]*)">', page)
    if not listed:
        return []
    files = [
        folder / name
        for name, digest in re.findall(r"([\w-]+\.(?:csv|png))=?(\w*)", listed[1].decode())
        # The pages of version 0.1.0 give names alone.
        if (folder / name).is_file() and digest in ("", _digest(folder / name))
    ]
    return [*files, folder / PAGE]


def check_replaceable(folder: Path, names: Iterable[str]) -> None:
    """Refuse if a file of the user's has one of these names, which may hold wildcards."""
    own = own_files(folder)
    for file in (file for name in names for file in folder.glob(name)):
        if file not in own and not (file.name == SAVED_FIT and zipfile.is_zipfile(file)):
            raise ValueError(
                f"{file} is in the way, and is not as cytobayes wrote it: "
                "move it, or write to another folder"
            )


@contextmanager
def replacing_report(folder: Path) -> Iterator[Path]:
    """A place for a report, and perhaps its fit. They enter `folder` only once all are whole.

    The caller is `holding` the folder.
    """
    drafts = folder / _DRAFTS
    shutil.rmtree(drafts, ignore_errors=True)  # a killed run's
    drafts.mkdir()
    try:
        yield drafts
        _move_in(drafts, folder)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _move_in(drafts: Path, folder: Path) -> None:
    # In this order, wherever a kill falls, the page lists every table and figure of ours that is
    # there, and none of them lies beside another result's fit.
    new = sorted(drafts.iterdir(), key=lambda file: (file.name != SAVED_FIT, file.name != PAGE))
    names = [file.name for file in new]
    unchanged = filecmp.cmpfiles(drafts, folder, names, shallow=False)[0]
    check_replaceable(folder, [name for name in names if name not in unchanged])
    for file in new:
        if (folder / file.name).exists():
            shutil.copymode(folder / file.name, file)
    for file in own_files(folder):
        file.unlink(missing_ok=True)
    for file in new:
        file.replace(folder / file.name)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
