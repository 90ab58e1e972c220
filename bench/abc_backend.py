"""cytobayes.abc as a backend: a user's numba model, workers, the serial share, and Ctrl-C."""

import _thread
import collections
import functools
import pickle
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor

import numba
import numpy as np
from distributed import Client

import cytobayes
import migration_peers as peers
from cytobayes import abc, migration
from timing import fastest, show

PRIORS = {"pull": (0.02, 0.8), "kick": (0.2, 3)}
TOLERANCES = 4.0, 2.0, 1.0, 0.5, 0.25


@numba.njit
def trapped(pull, kick, steps):
    """The spread of an autoregression, and of its steps."""
    x = squares = jumps = 0.0
    for _ in range(steps):
        jump = kick * np.random.standard_normal() - pull * x  # noqa: NPY002
        x += jump
        squares, jumps = squares + x * x, jumps + jump * jump
    return np.sqrt(np.array([squares, jumps]) / steps)


@numba.cfunc(abc.NUMBA_SIGNATURE)
def compiled(parameters, data, seed, out):
    np.random.seed(seed)  # noqa: NPY002
    out[0], out[1] = trapped(parameters[0], parameters[1], int(data[0]))
    return 1


def user_model_rows():
    observed = np.array([2.0, 1.2])
    (thousand,) = fastest(lambda: trapped(0.2, 1.0, 1000), repeats=200)
    steps = round(1000 * 10e-6 / thousand)  # for a simulation of 10 µs
    options = {"distance": "euclidean", "tolerances": TOLERANCES, "particles": 1000, "threads": 1}
    simulators = {
        "numba cfunc": abc.Compiled(compiled, [steps]),
        "Python function": lambda rng, pull, kick: trapped(pull, kick, steps),
    }
    theirs = peers.pyabc_seconds(
        {"trap": lambda p: trapped(p["pull"], p["kick"], steps)},
        {"trap": PRIORS},
        lambda a, b: float(np.linalg.norm(a - b)),
        observed,
        options["particles"],
        TOLERANCES,
    )
    for name, simulator in simulators.items():
        run = functools.partial(abc.fit, abc.Model("trap", simulator, PRIORS), observed, **options)
        (ours,) = fastest(run, repeats=3)
        yield name, ours, theirs, theirs / ours


def paper_fit(particles, **options):
    cells = migration.simulate_experiment(seed=2)
    return migration.fit(cells, method="paper", particles=particles, seed=1, threads=1, **options)


def worker_rows():
    def dask(workers):
        return Client(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        )

    for name, start in (("processes", ProcessPoolExecutor), ("Dask", dask)):
        seconds = []
        for workers in (1, 2):
            with start(workers) as started:
                executor = started.get_executor(pure=False) if name == "Dask" else started
                paper_fit(1000, executor=executor)  # so that every worker has imported
                seconds += fastest(lambda e=executor: paper_fit(10_000, executor=e), repeats=1)
        yield name, *seconds, seconds[0] / seconds[1]


class Recorder:
    """An executor that runs each task at once, and notes its stage, time and bytes."""

    def __init__(self):
        self.seconds, self.sent, self.returned = collections.defaultdict(list), [], []

    def submit(self, function, *arguments):
        future, sent = Future(), pickle.dumps(arguments)  # sending is the driver's work
        began = time.perf_counter()
        returned = pickle.dumps(function(*pickle.loads(sent)))
        self.seconds[arguments[1]].append(time.perf_counter() - began)
        self.sent.append(len(sent))
        self.returned.append(len(returned))
        future.set_result(pickle.loads(returned))
        return future


def large_run(particles):
    recorder = Recorder()
    (whole,) = fastest(lambda: paper_fit(particles, executor=recorder), repeats=1)
    stages = recorder.seconds.values()
    serial = whole - sum(map(sum, stages))

    def ideal(cores):
        return whole / (serial + (whole - serial) / cores)

    def waiting(cores):
        """Each stage waits for its last task, and then for a second round of them."""
        return whole / (serial + sum(sum(tasks) / cores + 2 * max(tasks) for tasks in stages))

    sizes = (np.median(each) / 1024 for each in (recorder.sent, recorder.returned))
    measured = f"{particles:,}", whole, f"{serial / whole:.2%}", len(recorder.sent), *sizes
    projected = [
        ("the serial share alone", ideal(64), ideal(1024)),
        ("also two rounds of each generation's longest task", waiting(64), waiting(1024)),
    ]
    return measured, projected


def interrupt_row():
    cells, delays = migration.simulate_experiment(seed=2), []
    migration.fit(cells, models=["diffusion"], particles=10, dt=40)  # imports
    for moment in np.arange(0.2, 1.8, 0.2):
        threading.Timer(moment, _thread.interrupt_main).start()
        began = time.perf_counter()
        try:
            migration.fit(cells, particles=10**5, seed=1)
        except cytobayes.Interrupted:
            delays.append(time.perf_counter() - began - moment)
    return len(delays), float(np.median(delays)), max(delays)


def main():
    rows = list(user_model_rows())
    show("A 10 µs model on one core, s", ("given as", "cytobayes", "pyABC", "× pyABC"), rows)
    show("Single-thread workers, s", ("executor", "one", "two", "speed-up"), worker_rows())
    header = "particles", "core seconds", "serial share", "tasks", "KB sent", "KB returned"
    measured, projected = large_run(100_000)
    show("A large run", header, [measured])
    show(
        "Its speed-up, projected and not measured",
        ("allowing for", "64 cores", "1024 cores"),
        projected,
    )
    show("From Ctrl-C to the stop, s", ("tries", "median", "longest"), [interrupt_row()])


if __name__ == "__main__":
    main()
