"""What the speed benchmarks share: timing in turns, fresh processes, and a Markdown table."""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SHOWN = {}  # every table so far, by its title


def fastest(*jobs, repeats=5):
    """The least seconds of each job. They take turns, so that noise falls on all alike."""
    times = [[] for _ in jobs]
    for _ in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            taken.append(time.perf_counter() - began)
    return [min(taken) for taken in times]


def timed(job, *arguments, **options):
    """The seconds of one call, and its result."""
    began = time.perf_counter()
    result = job(*arguments, **options)
    return time.perf_counter() - began, result


def afresh(function, *arguments):
    """Calls a function in a new process, so that peak memory and imports are its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def command(*arguments):
    subprocess.run([sys.executable, "-m", "cytobayes", *arguments], check=True, capture_output=True)


def one_core():
    """For peers that take every core that they can see."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def peak_mb():
    """Of this process since it started its program; ru_maxrss would count its parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def show(title, header, rows):
    SHOWN[title] = []
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        SHOWN[title].append(dict(zip(header, row, strict=True)))
        cells = (f"{c:,.0f}" if isinstance(c, float) and c >= 100 else c for c in row)
        print(
            "|",
            " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
            "|",
            flush=True,
        )
