"""The random numbers that the other kernels draw."""

import numpy as np

from cytobayes import _core
from cytobayes._runtime.arguments import Floats, output, resolve_seed, whole_number
from cytobayes._runtime.threads import resolve_threads


def normals(
    streams: int,
    draws: int,
    *,
    seed: int | None = None,
    threads: int | None = None,
    out: Floats | None = None,
) -> Floats:
    """Standard normals, (streams, draws), in float32. A row depends on its index and the seed."""
    shape = whole_number("streams", streams), whole_number("draws", draws)
    with output(out, shape, np.float32) as (buffer, result):
        _core.random.normals(resolve_seed(seed), buffer, resolve_threads(threads))
    return result
