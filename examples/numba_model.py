"""A numba simulator, run on every thread: a particle in a trap, watched through noise."""

import numba
import numpy as np

from cytobayes import abc

FRAMES, LAGS = 400, 5


@numba.njit
def autocovariances(stiffness, noise, seed):
    np.random.seed(seed)  # noqa: NPY002 - numba keeps one generator for each thread
    seen, position = np.empty(FRAMES), 0.0
    for frame in range(FRAMES):
        position += -stiffness * position + np.random.standard_normal()  # noqa: NPY002
        seen[frame] = position + noise * np.random.standard_normal()  # noqa: NPY002
    return np.array([np.mean(seen[lag:] * seen[: FRAMES - lag]) for lag in range(LAGS)])


@numba.cfunc(abc.NUMBA_SIGNATURE)
def simulate(parameters, data, seed, out):
    numba.carray(out, LAGS)[:] = autocovariances(parameters[0], parameters[1], seed)
    return 1  # a cfunc that raises returns 0


if __name__ == "__main__":
    observed = autocovariances(0.2, 1.0, seed=0)  # simulated
    model = abc.Model("trap", simulate, {"stiffness": (0.02, 0.8), "noise": (0, 3)})
    print(abc.fit(model, observed, particles=1000, seed=1))
