"""The library leaves its host process as it found it."""

import ctypes
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module, resources

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from cytobayes import _core, kernels, migration
from cytobayes._runtime import threads as _threads

CELLS = migration.simulate_experiment(20, 6, seed=1)


def weights(threads=2):
    fit = migration.fit(CELLS, method="paper", particles=200, seed=1, threads=threads)
    return fit.posterior().weights


AT_START = dict(os.environ)  # a Dask cluster leaves its own thread counts there


def printed(code, **environment):
    return subprocess.check_output(
        [sys.executable, "-c", code], env=AT_START | environment, text=True
    )


def test_importing_the_kernels_loads_only_numpy():
    code = (
        "import sys; old = {*sys.modules}; import cytobayes.kernels; print(*{*sys.modules} - old)"
    )
    loaded = {name.split(".")[0] for name in printed(code).split()}
    assert {n for n in loaded - sys.stdlib_module_names if n[0] != "_"} == {"cytobayes", "numpy"}


FIRST_AND_SECOND = """
from cytobayes import migration
cells = migration.simulate_experiment(9, seed=1)
for _ in range(2):
    print(migration.fit(cells, models=["inward"], priors={"diffusivity": 80, "b_in": 2}, dt=40,
                        particles=20, seed=1).generations)
"""


def test_the_first_fit_of_a_process_is_like_the_second_however_many_threads_blas_has():
    first, second = printed(FIRST_AND_SECOND, OPENBLAS_NUM_THREADS="2").splitlines()
    assert first == second


def test_the_package_is_typed():
    assert resources.files("cytobayes").joinpath("py.typed").is_file()


def test_nothing_prints_unless_asked(capfd):
    weights()
    assert capfd.readouterr() == ("", "")
    migration.fit(CELLS, method="paper", particles=50, progress=True)
    assert "generation" in capfd.readouterr().err


def test_calls_from_several_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(weights, [2] * 8):
            np.testing.assert_array_equal(found, weights())


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_after_a_threaded_call_can_use_threads():
    expected = weights()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(weights).get(timeout=60), expected)
    np.testing.assert_array_equal(weights(), expected)


def test_the_floating_point_state_is_left_as_found(target):
    weights()
    assert np.float32(1e-38) / np.float32(100) > 0  # subnormal numbers are not flushed
    libc, towards_zero = ctypes.CDLL(None), 0xC00
    if os.uname().machine == "x86_64":
        one, three = np.float32(1), np.float32(3)
        nearest = one / three
        libc.fesetround(towards_zero)
        try:
            kernels.normals(20, 20, threads=1)
            assert one / three < nearest
        finally:
            libc.fesetround(0)


def test_default_threads_obey_openmp_threadpoolctl_and_affinity():
    count = (
        "from cytobayes._runtime.threads import resolve_threads; {}; print(resolve_threads(None))"
    )
    assert printed(count.format("pass"), OMP_NUM_THREADS="1") == "1\n"
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert printed(count.format(pin), OMP_NUM_THREADS="8") == "1\n"
    with threadpool_limits(1):
        assert _threads.resolve_threads(None) == 1


def test_default_threads_obey_the_quota_that_joblib_finds():
    code = "from cytobayes._runtime.threads import resolve_threads; print(resolve_threads(None))"
    assert printed(code, LOKY_MAX_CPU_COUNT="1") == "1\n"


CORES_OF_EVERY_THREAD = """
import os
cores = os.sched_getaffinity(0)
{imports}
from concurrent.futures import ThreadPoolExecutor
from cytobayes._runtime.threads import resolve_threads
with ThreadPoolExecutor(1) as chain:
    kernels.normals(1000, 1000, threads=2)
    chain.submit(kernels.normals, 1000, 1000, threads=2).result()
    threads = map(int, os.listdir("/proc/self/task"))
    print(resolve_threads(None), all(os.sched_getaffinity(each) == cores for each in threads))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("binding", "imports"),
    [
        ({"OMP_PROC_BIND": "true"}, "from cytobayes import kernels"),
        ({"OMP_PLACES": "threads"}, "from cytobayes import kernels; import sklearn"),
        ({"OMP_PROC_BIND": "spread"}, "import numpy, sklearn; from cytobayes import kernels"),
    ],
)
def test_openmps_binding_pins_no_thread(binding, imports):
    found = printed(CORES_OF_EVERY_THREAD.format(imports=imports), **binding)
    assert found == f"{_threads.resolve_threads(None)} True\n"


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("objdump"), reason="needs binutils")
def test_a_build_holds_no_instruction_wider_than_its_target_and_shares_no_symbol(target):
    path = import_module(f"cytobayes._core._{_core.target}").__file__
    exported = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    assert exported.split()[2:] == [f"PyInit__{_core.target}"]
    code = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", path], text=True)
    expected = {"baseline": set(), "avx2": {"y"}, "avx512": {"y", "z"}}[_core.target]
    assert set(re.findall("%([yz])mm", code)) == expected


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float16, ">f8", np.longdouble, bool])
def test_kernels_take_any_real_dtype_and_strides(dtype):
    values = (np.arange(120).reshape(10, 12) % 7).astype(dtype)[::-2, 1::3].T
    values.flags.writeable = False
    expected = kernels.histogram(np.array(values, float), [0, 1, 4, 9])
    np.testing.assert_array_equal(kernels.histogram(values, [0, 1, 4, 9]), expected)


def test_out_is_filled_whatever_its_layout_and_even_if_it_is_the_input():
    values = np.random.default_rng(0).random((4, 3))
    expected = kernels.histogram(values, [0, 0.3, 0.6, 1])
    for out in (np.empty((4, 3)), np.empty((3, 8), np.float32).T[::2], values):
        assert kernels.histogram(values, [0, 0.3, 0.6, 1], out=out) is out
        np.testing.assert_allclose(out, expected, rtol=1e-6)
