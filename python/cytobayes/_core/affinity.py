"""Undoes what OMP_PROC_BIND and OMP_PLACES do to the thread that loads an OpenMP library.

Each such library pins that thread to one core, and every thread and process that it then starts
inherits the one core.
"""

import os
from contextlib import suppress
from pathlib import Path


def _cores_of_process() -> set[int]:
    """Another library may have pinned this thread already, but not those that were running."""
    asked = {"OMP_PLACES", "GOMP_CPU_AFFINITY"} & os.environ.keys()
    binding = os.environ.get("OMP_PROC_BIND", str(bool(asked))).strip().lower()
    if binding == "false" or not hasattr(os, "sched_getaffinity"):
        return set()
    cores = os.sched_getaffinity(0)
    for thread in Path("/proc/self/task").glob("*"):
        with suppress(ProcessLookupError):
            cores |= os.sched_getaffinity(int(thread.name))
    return cores


_CORES = _cores_of_process()


def unpin() -> None:
    """Let this thread run on every core of the process, if OpenMP was told to bind threads."""
    if _CORES:
        os.sched_setaffinity(0, _CORES)
