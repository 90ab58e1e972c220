import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cytobayes

EXAMPLES = Path(__file__).parents[1] / "examples"


def python(*arguments, extra_path=""):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [extra_path, os.environ.get("PYTHONPATH")])),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "cytobayes_DIR": cytobayes.get_cmake_dir(),
    }
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def number_after(label, text):
    return float(re.search(rf"^{label} +(?:\S+ +)??([\d.]+)", text, re.MULTILINE)[1])


def test_the_numba_model_recovers_its_parameters():
    printed = python(EXAMPLES / "numba_model.py")
    assert number_after("stiffness", printed) == pytest.approx(0.2, abs=0.1)
    assert number_after("noise", printed) == pytest.approx(1, abs=0.25)


def test_the_kernels_run_inside_pyabc():
    assert number_after("b_in", python(EXAMPLES / "inside_pyabc.py")) == pytest.approx(2, abs=0.8)


USES_THE_PACKAGE = """
import pickle, birth_death, cytobayes.abc as abc
model = birth_death.model("m", 20, 1, division=(-1, 0), death=0)
model = pickle.loads(pickle.dumps(model))
try:
    abc.fit(model, [20], distance="euclidean")
except abc.SimulationError as error:
    print(error)
"""


def test_a_package_builds_against_the_installed_headers(tmp_path):
    assert Path(cytobayes.get_include(), "cytobayes/simulator.hpp").is_file()
    install = [
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--no-deps",
        "--no-index",
        "--target",
    ]
    python(*install, tmp_path, EXAMPLES / "cpp_package")
    printed = python("-m", "birth_death", extra_path=str(tmp_path))
    assert re.search("^mortal against immortal.*evidence for mortal", printed, re.MULTILINE)
    assert "a rate is negative" in python("-c", USES_THE_PACKAGE, extra_path=str(tmp_path))
