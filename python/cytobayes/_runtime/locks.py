"""Keep two processes from writing to one place."""

import errno
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(lock: Path, place: Path) -> Iterator[None]:
    """Hold the file `lock` on behalf of `place`, or refuse at once if another process does.

    The lock dies with the process, so a file that a killed run left behind blocks nobody.
    """
    busy = ValueError(f"another run is writing to {place}: wait for it, or write somewhere else")
    with lock.open("ab") as file:
        try:
            # Unlike flock, this reaches other nodes on GPFS, and no child process inherits it.
            os.lockf(file.fileno(), os.F_TLOCK, 0)
        except OSError as failure:
            if failure.errno in (errno.EACCES, errno.EAGAIN):
                raise busy from None
            message = f"{place} cannot be locked ({failure.strerror}): let no other run write to it"
            warnings.warn(message, stacklevel=1)
        if not (lock.exists() and os.path.samestat(lock.stat(), os.fstat(file.fileno()))):
            raise busy  # its last holder removed the file just after we opened it
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
