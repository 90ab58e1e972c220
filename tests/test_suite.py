"""The suite ends, however it is started and whatever a test does."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

CTRL_C = """
import signal, subprocess, sys, pytest

def test_here():
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)

def test_in_a_subprocess():
    done = subprocess.run([sys.executable, "-c", "import signal; signal.raise_signal(2)"])
    assert done.returncode == -signal.SIGINT
"""
# Locking a mutex twice waits for ever, and no signal ends the wait.
STUCK = """
import ctypes

def test_stuck():
    mutex = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.{library}(None).pthread_mutex_lock(mutex)
"""


def run_suite(folder, source, *options):
    """Runs `source` under our settings, with Ctrl-C ignored as in a background shell."""
    shutil.copy(ROOT / "pyproject.toml", folder)
    shutil.copy(ROOT / "tests/conftest.py", folder)
    (folder / "test_it.py").write_text(source)
    shell = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    command = [*shell, sys.executable, "-m", "pytest", "test_it.py", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200)


def test_ctrl_c_reaches_the_tests_of_a_suite_that_began_with_it_ignored(tmp_path):
    done = run_suite(tmp_path, CTRL_C)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="a mutex of zeros is Linux's")
@pytest.mark.parametrize(
    ("library", "limit"), [("CDLL", "timeout"), ("PyDLL", "faulthandler_timeout")]
)
def test_a_test_stuck_in_compiled_code_is_ended_with_or_without_the_gil(
    tmp_path, pytestconfig, library, limit
):
    assert float(pytestconfig.getini(limit)) > 0
    done = run_suite(tmp_path, STUCK.format(library=library), "-o", f"{limit}=1")
    assert done.returncode == 1
    assert "in test_stuck" in done.stdout + done.stderr
