"""How many threads a call may use."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from cytobayes import _core
from cytobayes._core.affinity import unpin
from cytobayes._runtime.arguments import whole_number

MOST_THREADS = 1024

_blas = threading.Lock()  # BLAS has one thread count for the whole process
os.register_at_fork(after_in_child=lambda: globals().update(_blas=threading.Lock()))


def resolve_threads(threads: int | None) -> int:
    """The count given, or the least that OpenMP's settings, CPU affinity and cgroups allow.

    Call it where the work runs: a cluster's workers differ from the process that drives them.
    """
    unpin()
    if threads is not None:
        return whole_number("threads", threads, least=1, most=MOST_THREADS)
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return min(_core.machine.openmp_threads(), _usable_cores(affinity), MOST_THREADS)


@functools.cache
def _usable_cores(affinity: int | None) -> int:
    """Reading the quota would slow small calls, so it is read once for each affinity."""
    import joblib

    return int(joblib.cpu_count())


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """More would ignore `threads=`, and change sums. It reaches only libraries already loaded."""
    from threadpoolctl import threadpool_limits

    with _blas, threadpool_limits(1, user_api="blas"):
        yield
