"""What cannot fit is refused before memory is taken, and fits give back what they take."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cytobayes import calcium, migration
from cytobayes._runtime import memory, storage

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PAST_A_LIMIT = [
    "migration.simulate(np.zeros(10**5), np.arange(10**5))",
    "migration.simulate_experiment(2 * 10**9, 10**6)",
    "migration.fit(cells, particles=10**10)",
    "migration.fit(cells, bins=10**9)",
    "migration.fit(cells, total_cells=10**10)",
    "migration.fit(cells, total_cells=10**6, dt=0.01)",
    "migration.calibrate(cells, datasets=10**9)",
    "kernels.normals(10**9, 10**9)",
    "kernels.histogram(np.zeros((10**6, 1)), np.arange(10**6))",
]
PAST_THE_MEMORY = [
    "calcium.fit(zeros(4000, 100_000), rate_hz=30)",
    "calcium.fit(zeros(100, 20_000), rate_hz=30, chains=64)",
    "calcium.fit(zeros(19_000, 4), proximity=zeros(19_000, 19_000), rate_hz=30)",
    "calcium.deconvolve(zeros(2000, 20_000), rate_hz=30)",
    "calcium.simulate(10**4, 10**5)",
    "migration.simulate(np.zeros(10**5), np.arange(10**4))",
    "migration.Observations(zeros(10**9), zeros(10**9))",
    "migration.simulate_experiment(10**6, 50)",
    "migration.fit(cells, particles=10**7)",
    "kernels.normals(10**5, 10**4)",
    "kernels.histogram(zeros(10**5, 10**4), [0, 1, 2])",
    "kernels.similarity(zeros(2, 40_000))",
    "calcium.read('large.npy')",
    "migration.read('large.csv')",
    "cytobayes.load('large.cytobayes')",
]
UNDER_A_CAP = """
import json, resource, sys
import numpy as np, scipy.ndimage, scipy.signal
import cytobayes, cytobayes.migration.io.observations
from cytobayes import calcium, kernels, migration

def zeros(*shape):
    return np.broadcast_to(np.float32(0), shape)

def kilobytes(name):
    return int(open("/proc/self/status").read().split(name + ":")[1].split()[0])

cells, refusals, before = migration.simulate_experiment(4, 3), {}, kilobytes("VmHWM")
resource.setrlimit(resource.RLIMIT_AS, (1024 * kilobytes("VmSize") + 10**9,) * 2)
for call in sys.argv[1:]:
    try:
        eval(call)
    except ValueError as refusal:
        refusals[call] = str(refusal)
print(json.dumps([refusals, (kilobytes("VmHWM") - before) / 1000]))
"""


def test_requests_past_a_limit_or_a_memory_cap_are_refused_before_memory_is_taken(tmp_path):
    for suffix in ("npy", "csv"):
        with (tmp_path / f"large.{suffix}").open("wb") as sparse:
            sparse.truncate(2**31)
    storage.save(tmp_path / "large.cytobayes", np.zeros(2**20))
    with (tmp_path / "large.cytobayes").open("r+b") as sparse:  # a zip file may follow anything
        saved = sparse.read()
        sparse.seek(2**31)
        sparse.write(saved)
    command = [sys.executable, "-c", UNDER_A_CAP, *PAST_A_LIMIT, *PAST_THE_MEMORY]
    refusals, taken_mb = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert list(refusals) == PAST_A_LIMIT + PAST_THE_MEMORY
    assert [call for call in refusals if "GB of memory" in refusals[call]] == PAST_THE_MEMORY
    assert taken_mb < 100


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_a_cgroups_quota_bounds_the_memory(tmp_path, membership, file):
    for name, text in {"proc/self/cgroup": membership, f"sys/fs/cgroup/{file}": "5000"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory.memory_left(tmp_path) == 5000


CELLS = migration.Observations(np.repeat([0, 2, 5], 3), [30, 50, 70, 25, 55, 60, 20, 41, 66])
SCENE = calcium.simulate(4, 20, seed=1)
TINY_FITS = {
    "migration": lambda seed: migration.fit(
        CELLS, method="paper", particles=20, tolerances=[9, 5], bins=3, seed=seed
    ),
    "calcium": lambda seed: (calcium.deconvolve, calcium.fit)[seed % 2](
        SCENE, chains=1, warmup=0, max_sweeps=20, seed=seed, threads=1
    ),
}


@pytest.mark.parametrize("name", TINY_FITS)
def test_a_thousand_fits_do_not_grow_memory(name):
    def resident_mb_after(fits):
        for seed in range(fits):
            TINY_FITS[name](seed)
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20

    settled = resident_mb_after(100)
    assert resident_mb_after(1000) - settled < 2
