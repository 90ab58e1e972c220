"""Refuse work that cannot fit in memory, before any is taken for it."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_TRIFLING_BYTES = 50_000_000  # asking the system would slow small calls


class TooLargeError(ValueError):
    """A request needs more memory than this process can have."""


def check_memory(what: str, needed: float, remedy: str = "work on a part at a time") -> None:
    """Raise unless `needed` more bytes can be had."""
    if needed > _TRIFLING_BYTES and needed > (room := memory_left()):
        raise TooLargeError(
            f"{what} needs about {needed / 1e9:,.2f} GB of memory, "
            f"and there is room for {room / 1e9:,.2f}: {remedy}"
        )


def memory_left(root: Path = Path("/")) -> int:
    """The bytes that the machine, cgroups and ulimits allow, less what this process holds."""
    page = os.sysconf("SC_PAGE_SIZE")
    mapped = resident = data = 0
    with suppress(OSError):
        pages = map(int, (root / "proc/self/statm").read_text().split())
        mapped, resident, _, _, _, data, _ = (count * page for count in pages)
    rooms = [limit - resident for limit in (os.sysconf("SC_PHYS_PAGES") * page, *_quotas(root))]
    for kind, held in ((resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, data)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            rooms.append(limit - held)
    return max(0, min(rooms))


def _quotas(root: Path) -> Iterator[int]:
    """What a container or a scheduler allows this process's cgroup, and those above it."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            group, file = (
                Path(name.lstrip("/")),
                "memory.limit_in_bytes" if controllers else "memory.max",
            )
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # no quota reads "max"
                    yield int((root / "sys/fs/cgroup" / controllers / level / file).read_text())
