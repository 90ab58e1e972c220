"""What every file reader shares: errors that name the file, and the limit on size."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_BYTES = 4 * 2**30


class ReadError(ValueError):
    """A file does not hold what it should. `blaming` adds the file's name to the message."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Turn any failure to read `source` into a one-line `ReadError` that starts with its name."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{source}: {error}") from error.__cause__
    except (ImportError, Warning):
        raise
    except Exception as error:
        # On damaged input the format libraries raise nearly every type of exception.
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise ReadError(
            f"{source}: cannot be read ({detail}); if it is damaged or incomplete, export it again"
        ) from error


def check_file(path: Path) -> None:
    """Refuse a path that is not a file with contents of a size that can be read."""
    if not path.is_file():
        raise ReadError("is a folder; name a file in it" if path.is_dir() else "no such file")
    size = path.stat().st_size
    if not size:
        raise ReadError("the file is empty; export it again")
    check_size(size)


def check_size(size: int) -> None:
    """Refuse `size` bytes of data, before they are loaded, if they pass the limit."""
    if size > MAX_BYTES:
        raise ReadError(
            f"holds {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES // 2**30} GiB; "
            "export a part of it"
        )


def caution(source: object, message: str) -> None:
    """Warn of something in `source` that was read, but perhaps not as the user expects."""
    warnings.warn(f"{source}: {message}", stacklevel=2)


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, for a message."""
    words = [str(item)[:60] for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
