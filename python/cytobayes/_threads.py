"""How many threads a call may use."""

import functools
import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cytobayes import _core
from cytobayes._arguments import whole_number

MOST_THREADS = 1024


def resolve_threads(threads: int | None) -> int:
    """The count given, or the least that OpenMP's settings, CPU affinity and cgroups allow.

    Call it where the work runs: a cluster's workers differ from the process that drives them.
    """
    if threads is not None:
        return whole_number("threads", threads, least=1, most=MOST_THREADS)
    limits = [_core.machine.openmp_threads(), cgroup_cores(), MOST_THREADS]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    return min(limits)


@functools.cache
def cgroup_cores(root: Path = Path("/")) -> int:
    """The tightest CPU quota on this process, rounded up. OpenMP itself ignores quotas."""
    cores = MOST_THREADS
    for folder in _cgroups(root):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError):
                quota, period = " ".join((folder / name).read_text() for name in files).split()
                if quota.isdigit():  # no quota reads "max" or "-1"
                    cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


def _cgroups(root: Path) -> Iterator[Path]:
    """This process's CPU control group, and those above it, whose quotas bind it too."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(name.lstrip("/"))
                for level in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / level
