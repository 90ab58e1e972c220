"""How many threads a call may use."""

import functools
import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cytobayes import _core
from cytobayes._runtime.arguments import whole_number
from cytobayes._runtime.cgroups import quotas

MOST_THREADS = 1024

_blas = threading.Lock()  # BLAS has one thread count for the whole process
os.register_at_fork(after_in_child=lambda: globals().update(_blas=threading.Lock()))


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


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More would ignore `threads=`, and change sums. It reaches only libraries already loaded."""
    from threadpoolctl import threadpool_limits

    with _blas, threadpool_limits(1, user_api="blas"):
        yield


@functools.cache
def cgroup_cores(root: Path = Path("/")) -> int:
    """The tightest CPU quota on this process, rounded up. OpenMP itself ignores quotas."""
    found = quotas("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"], root=root)
    return min((math.ceil(quota / period) for quota, period in found), default=MOST_THREADS)
