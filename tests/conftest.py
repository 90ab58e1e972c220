import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # the tests share their cores
os.environ.setdefault("MPLBACKEND", "agg")

from cytobayes import _core
from cytobayes._runtime import checkpoints

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

# A background shell starts the suite with Ctrl-C ignored, and subprocesses would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def use_target():
    """Switches the CPU target until the test ends; skips if this machine cannot run it."""

    def use(name):
        if name not in _core.targets():
            pytest.skip(f"this machine does not run {name}")
        _core.use(name)

    default = _core.target
    yield use
    _core.use(default)


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def target(request, use_target):
    """Runs the test once on each CPU target."""
    use_target(request.param)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture
def stop_after(monkeypatch):
    """Makes the next run stop as if by Ctrl-C after some steps; returns the steps that it takes."""
    put, taken = checkpoints.Checkpoint.put, []

    def arrange(steps):
        def put_then_stop(self, name, value):
            put(self, name, value)
            taken.append(name)
            if len(taken) == steps:
                raise KeyboardInterrupt

        monkeypatch.setattr(checkpoints.Checkpoint, "put", put_then_stop)
        return taken

    return arrange
