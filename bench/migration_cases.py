"""One measurement of a fit, in an interpreter that has imported nothing else.

A benchmark's own imports, such as numba's, would otherwise count towards the peak memory.
"""

import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import cytobayes
from cytobayes import _core, migration
from timing import command, fastest, peak_mb

PAPER = {"method": "paper", "dt": 4, "field_range": 300, "bins": np.arange(17) * 50, "seed": 1}


def alone(measure, *arguments):
    """Calls one of this file's functions in a new interpreter."""
    call = [sys.executable, __file__, measure.__name__, json.dumps(arguments)]
    return json.loads(subprocess.run(call, check=True, stdout=subprocess.PIPE).stdout)


def on_each_target(job, repeats=12):
    """Seconds with AVX-512 and with AVX2; NaN where this machine lacks one."""
    seconds, usual = dict.fromkeys(("avx512", "avx2"), np.nan), _core.target
    for target in [name for name in seconds if name in _core.targets()]:
        _core.use(target)
        (seconds[target],) = fastest(job, repeats=repeats)
    _core.use(usual)
    return list(seconds.values())


def paper_data(cells):
    return migration.simulate_experiment(cells, dt=PAPER["dt"], seed=2)


def paper_run(cells, particles):
    """The tolerances, and then our seconds on each target, speed-up on two threads and memory."""
    seen, repeats = paper_data(cells), 5 if cells < 100 else 2
    tolerances = [g.tolerance for g in migration.fit(seen, **PAPER).generations]
    run = functools.partial(
        migration.fit, seen, particles=particles, tolerances=tolerances, **PAPER
    )
    seconds = on_each_target(lambda: run(threads=1), repeats)
    one, two = fastest(lambda: run(threads=1), lambda: run(threads=2), repeats=repeats)
    return tolerances, seconds, one / two, peak_mb()


def experiment(feature, cells, dt):
    make = functools.partial(migration.simulate_experiment, dt=dt, seed=2)
    if feature == "four animals":
        return [make(cells // 4, 25 - k, 40 - k, seed=k) for k in range(4)]
    if feature == "tracked":
        return [make(cells, 60, 0.5, start=(20, 300), tracked=True)]
    return [make(cells, wound=(0, 0) if feature == "point wound" else None)]


def feature_run(feature, cells, dt, particles):
    """Seconds in Python, by the command and for the report; ms to save and load; and memory."""
    animals, fits = experiment(feature, cells, dt), []
    options = {"method": "paper" if feature == "paper's method" else "learned", "seed": 1}
    options |= {"dt": dt, "particles": particles}
    (python,) = fastest(lambda: fits.append(migration.fit(animals, **options)), repeats=1)
    memory = peak_mb()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (report,) = fastest(lambda: fits[0].report().write(folder / "report"), repeats=1)
        save, load = fastest(
            lambda: fits[0].save(folder / "fit"), lambda: cytobayes.load(folder / "fit")
        )
        files = [folder / f"{index}.csv" for index in range(len(animals))]
        for animal, file in zip(animals, files, strict=True):
            animal.to_pandas().to_csv(file, index=False)
        flags = [f"--{key}={value}" for key, value in (options | {"out": folder / "out"}).items()]
        flags += ["--wound=0,0"] * (feature == "point wound")
        (whole,) = fastest(lambda: command("migration", "fit", *files, *flags), repeats=1)
    return python, whole, report, 1e3 * save, 1e3 * load, memory


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
