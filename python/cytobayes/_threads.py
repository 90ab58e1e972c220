"""How many threads a call may use."""

import functools
import math
import os
from pathlib import Path

from cytobayes import _core
from cytobayes._arguments import whole_number
from cytobayes._cgroups import quotas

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
    found = quotas("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"], root=root)
    return min((math.ceil(quota / period) for quota, period in found), default=MOST_THREADS)
