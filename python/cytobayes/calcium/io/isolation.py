"""Run a reader in a process of its own.

On a damaged file, SciPy's MATLAB reader can crash the interpreter and the HDF5 library can loop
for ever. Neither can be caught from within the process.
"""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from cytobayes._io.errors import explain
from cytobayes.calcium.io.contents import Contents

PATIENCE_SECONDS = 60  # and one more for each megabyte


def isolated(reader: Callable[..., Contents], path: Path, *options: object) -> Contents:
    """`reader(path, *options)`, with its warnings and errors."""
    seconds = PATIENCE_SECONDS + path.stat().st_size / 1e6
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            input=pickle.dumps((reader, path, options)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"its library gave no answer in {seconds:.0f} s") from None
    if child.returncode:
        last_words = child.stderr.decode(errors="replace").splitlines()[-1:]
        raise RuntimeError(" ".join(["its library crashed on it", *last_words]))
    answer: tuple[Contents | Exception, list[str]] = pickle.loads(child.stdout)
    outcome, cautions = answer
    for message in cautions:
        warnings.warn(message, stacklevel=2)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _serve() -> None:
    reader, path, options = pickle.load(sys.stdin.buffer)
    answer, sys.stdout = sys.stdout.buffer, sys.stderr  # libraries may print
    with warnings.catch_warnings(record=True) as caught:
        try:
            outcome = reader(path, *options)
        except Exception as error:
            outcome = error if isinstance(error, ImportError) else explain(error)
    pickle.dump((outcome, [str(warning.message) for warning in caught]), answer, protocol=5)
