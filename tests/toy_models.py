"""Models with known answers, in a module that worker processes can import."""

import functools

import numpy as np
from scipy import stats

from cytobayes import abc

# Ten draws from N(mean, 1) under the prior N(0, 2^2).
DRAWS = np.array([1.9, 0.4, 1.1, 2.6, 0.2, 1.4, 1.0, 2.2, 0.9, 1.3])
PRIORS = {"mean": stats.norm(0, 2)}
POSTERIOR = stats.norm(DRAWS.sum() / (10 + 1 / 4), (10 + 1 / 4) ** -0.5)


def plain(rng, mean):
    return rng.normal(mean, 1, 10)


def vectorised(rng, mean):
    return rng.normal(mean[:, None], 1, (mean.size, 10))


@functools.cache
def compiled():
    import numba

    @numba.cfunc(abc.NUMBA_SIGNATURE)
    def simulate(parameters, data, seed, out):
        np.random.seed(seed)  # noqa: NPY002
        for i in range(10):
            out[i] = parameters[0] + np.random.standard_normal()  # noqa: NPY002
        return 1

    return simulate


def gaussian(kind):
    simulators = {"plain": lambda: plain, "vectorised": lambda: abc.Vectorised(vectorised, 128)}
    return abc.Model("gaussian", simulators.get(kind, compiled)(), PRIORS)
