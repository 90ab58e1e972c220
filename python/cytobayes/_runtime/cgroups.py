"""The quotas that a container or a cluster's scheduler puts on this process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def quotas(controller: str, *layouts: list[str], root: Path = Path("/")) -> Iterator[list[int]]:
    """The numbers in each layout's files, for this process's group and those above it."""
    for folder in _groups(controller, root):
        for files in layouts:
            with suppress(OSError):
                words = " ".join((folder / name).read_text() for name in files).split()
                if words[0].isdigit():  # no quota reads "max" or "-1"
                    yield [int(word) for word in words]


def _groups(controller: str, root: Path) -> Iterator[Path]:
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(name.lstrip("/"))
                for level in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / level
