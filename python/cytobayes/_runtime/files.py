"""Write a file so that no failure leaves half of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from cytobayes._runtime.arguments import FilePath


@contextmanager
def replacing_path(path: FilePath) -> Iterator[Path]:
    """An empty file's path. The file takes the place of `path` once it is whole and on disk."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is a folder or a device: name a file")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():  # before it is filled, as the file may be private
                draft.chmod(target.stat().st_mode | 0o600)
            yield draft
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as failure:
        if failure.filename in (None, os.fspath(draft)):  # the user has never heard of the draft
            failure.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """`replacing_path`, as a file that is open for writing."""
    with replacing_path(path) as draft, draft.open("wb") as file:
        yield file
