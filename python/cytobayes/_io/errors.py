"""What every file reader shares: errors that name the file, and the limit on size."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cytobayes._runtime.memory import TooLargeError, check_memory

MAX_BYTES = 4 * 2**30


class ReadError(ValueError):
    """A file does not hold what it should. `blaming` adds the file's name to the message."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Turn any failure to read `source` into a one-line `ReadError` that starts with its name."""
    try:
        yield
    except (ImportError, Warning, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust of the .xls reader is not an Exception
        cause = error.__cause__ if isinstance(error, ReadError) else error
        raise ReadError(f"{source}: {explain(error)}") from cause


def explain(error: BaseException) -> ReadError:
    """`error` for the user. On damaged input, libraries raise nearly every type of exception."""
    if isinstance(error, ReadError):
        return error
    if isinstance(error, TooLargeError):
        return ReadError(error)
    detail = " ".join(str(error).split())[:200] or type(error).__name__
    if isinstance(error, MemoryError):
        return ReadError(f"does not fit in memory ({detail}); if it is sound, export a part of it")
    return ReadError(f"cannot be read ({detail}); if it is damaged or incomplete, export it again")


def check_file(path: Path, *, read_whole: bool = True) -> None:
    """Refuse a path that is not a file with contents, or that is too large to read whole."""
    if not path.is_file():
        raise ReadError("is a folder; name a file in it" if path.is_dir() else "no such file")
    size = path.stat().st_size
    if not size:
        raise ReadError("the file is empty; export it again")
    if read_whole:
        check_size(size)


def check_size(size: int, copies: int = 3) -> None:
    """Refuse `size` bytes of data, before they are loaded, if they pass the limit or the memory.

    Reading holds `copies` times as many at its peak.
    """
    if size > MAX_BYTES:
        raise ReadError(
            f"holds {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES // 2**30} GiB; "
            "export a part of it"
        )
    check_memory("reading it", copies * size, "export a part of it")


def check_archive(path: Path) -> None:
    """Refuse a zip file that would pass the limit once unpacked."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))


def caution(source: object, message: str) -> None:
    """Warn of something in `source` that was read, but perhaps not as the user expects."""
    warnings.warn(f"{source}: {message}", stacklevel=2)


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, for a message."""
    words = [" ".join(str(item)[:60].split()) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
